/*
 * Waiting by number. The waiters of a key form a ring with no head node, and an open-addressed
 * table points to the first of each ring, so a key costs its slot and nothing more.
 */
#include <weft/event.h>

#include "core/pool.h"
#include "core/wait.h"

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

static void resize(weft__key_table *table, size_t capacity) {
    weft__key_table old = *table;
    table->capacity = capacity;
    table->slots = NULL;
    if (capacity > 0) {
        table->slots = weft__alloc(capacity * sizeof(void *), _Alignof(void *));
        __builtin_memset(table->slots, 0, capacity * sizeof(void *));
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.slots[i])
                table->slots[slot_of(table, old.slots[i]->key)] = old.slots[i];
        }
    }
    if (old.slots)
        weft__free(old.slots, old.capacity * sizeof(void *), _Alignof(void *));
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
        resize(table, 0);
}

static void wake(weft__key_table *table, size_t slot, weft__waiter *waiter, int result) {
    weft__node *node = &waiter->node;
    if (node->next == node) {
        remove_key(table, slot);
    } else {
        node->previous->next = node->next;
        node->next->previous = node->previous;
        if (table->slots[slot] == waiter)
            table->slots[slot] = (weft__waiter *)node->next;
    }
    node->next = NULL;
    weft__wake(waiter, result);
}

static void cancel_wait(weft__waiter *waiter) {
    weft__key_table *table = &weft__task_of(waiter)->scope->loop->keys;
    wake(table, slot_of(table, waiter->key), waiter, -ECANCELED);
}

static void add_waiter(weft__key_table *table, weft__waiter *waiter) {
    if (table->count >= table->capacity / 4 * 3)
        resize(table, table->capacity ? table->capacity * 2 : SMALLEST_TABLE);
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
    static const weft__wait_kind waiting = {"weft_wait", cancel_wait};
    if (weft__must_stop())
        return WEFT_START(weft_wait, key);
    if (weft__cancelled())
        return weft__finish(-ECANCELED);
    int placeholder = weft__park(NULL, &waiting, NULL);
    weft__current.task->waiter.key = key;
    add_waiter(&weft__current.loop->keys, &weft__current.task->waiter);
    return placeholder;
}

WEFT__RETRY(weft_wait, weft_wait(f->key))

size_t weft_notify(weft_loop *loop, uint64_t key) {
    weft__key_table *table = &loop->keys;
    if (table->count == 0)
        return 0;
    size_t slot = slot_of(table, key);
    size_t woken = 0;
    for (bool more = table->slots[slot] != NULL; more; woken++) {
        weft__waiter *first = table->slots[slot];
        more = first->node.next != &first->node;
        wake(table, slot, first, 0);
    }
    return woken;
}
