/*
 * Waiting by number. The waiters of a key form a ring with no head node, and an open-addressed
 * table points to the first of each ring, so a key costs its slot and nothing more.
 */
#include <weft/event.h>

#include "core/allocator.h"
#include "core/wait.h"
#include "sync/keys.h"

enum {
    SMALLEST_TABLE = 16
};

static size_t home_of(const weft__key_table *table, uint64_t key) {
    /* Keys are often counters or addresses, so every bit has to reach the low ones. */
    key = (key ^ (key >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    key = (key ^ (key >> 29)) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(key ^ (key >> 32)) & (table->capacity - 1);
}

/* The slot that holds `key`, or the empty one where it would go. */
static size_t slot_of(const weft__key_table *table, uint64_t key) {
    size_t slot = home_of(table, key);
    while (table->slots[slot] && table->slots[slot]->key != key)
        slot = (slot + 1) & (table->capacity - 1);
    return slot;
}

static void release(weft__key_table *table) {
    if (table->capacity > 0)
        weft__free(table->slots, table->capacity * sizeof(void *));
    *table = (weft__key_table){0};
}

static void grow(weft__key_table *table) {
    size_t capacity = table->capacity > 0 ? table->capacity * 2 : SMALLEST_TABLE;
    weft__key_table larger = {weft__alloc(capacity * sizeof(void *), _Alignof(void *)), capacity,
                              table->count};
    __builtin_memset(larger.slots, 0, capacity * sizeof(void *));
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i])
            larger.slots[slot_of(&larger, table->slots[i]->key)] = table->slots[i];
    }
    release(table);
    *table = larger;
}

static void remove_key(weft__key_table *table, size_t hole) {
    size_t mask = table->capacity - 1;
    for (size_t slot = (hole + 1) & mask; table->slots[slot]; slot = (slot + 1) & mask) {
        size_t home = home_of(table, table->slots[slot]->key);
        if (((slot - home) & mask) >= ((slot - hole) & mask)) {
            table->slots[hole] = table->slots[slot];
            hole = slot;
        }
    }
    table->slots[hole] = NULL;
    if (--table->count == 0)
        release(table);
}

/* A key's ring is not a `weft__list`, so `weft__wake` must find the waiter in no queue. */
static void wake(weft__waiter *waiter, int result) {
    waiter->node.next = NULL;
    weft__wake(waiter, result);
}

void weft__key_remove(weft__key_table *table, weft__waiter *waiter) {
    size_t slot = slot_of(table, waiter->key);
    weft__node *node = &waiter->node;
    if (node->next == node) {
        remove_key(table, slot);
    } else {
        node->previous->next = node->next;
        node->next->previous = node->previous;
        if (table->slots[slot] == waiter)
            table->slots[slot] = (weft__waiter *)node->next;
    }
}

static void cancel_wait(weft__waiter *waiter) {
    weft__key_remove(&weft__task_of(waiter)->scope->loop->keys, waiter);
    wake(waiter, -ECANCELED);
}

void weft__key_add(weft__key_table *table, weft__waiter *waiter) {
    if (table->count >= table->capacity / 4 * 3)
        grow(table);
    weft__waiter **first = &table->slots[slot_of(table, waiter->key)];
    weft__node *node = &waiter->node;
    if (!*first) {
        *first = waiter;
        node->previous = node;
        table->count++;
    }
    *node = (weft__node){.next = &(*first)->node, .previous = (*first)->node.previous};
    node->previous->next = node;
    node->next->previous = node;
}

WEFT_FRAME(int, weft_wait) {
    uint64_t key;
};

int weft_wait(uint64_t key) {
    static const weft__wait_kind waiting = {
        .name = "weft_wait", .cancel = cancel_wait, .undo = weft__undo_nothing};
    if (weft__must_stop())
        return WEFT_START(weft_wait, key);
    int error = weft__loop_wait_error();
    if (error < 0)
        return weft__finish(error);
    int placeholder = weft__park(NULL, &waiting, NULL);
    weft__running()->waiter.key = key;
    weft__key_add(&weft__current.loop->keys, &weft__running()->waiter);
    return placeholder;
}

WEFT__RETRY(weft_wait, weft_wait(f->key))

size_t weft__key_wake(weft__key_table *table, uint64_t key) {
    if (table->count == 0)
        return 0;
    size_t slot = slot_of(table, key);
    if (!table->slots[slot])
        return 0;
    weft__node *node = &table->slots[slot]->node;
    remove_key(table, slot);
    node->previous->next = NULL;
    size_t woken = 0;
    for (weft__node *next; node; node = next, woken++) {
        next = node->next;
        wake((weft__waiter *)node, 0);
    }
    return woken;
}

size_t weft_notify(weft_loop *loop, uint64_t key) {
    if (!loop)
        return 0;
    weft__check_thread(loop, "weft_notify");
    return weft__key_wake(&loop->keys, key);
}
