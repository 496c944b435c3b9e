/*
 * A broadcast is a ring of numbered items, which each subscriber reads at its own cursor. A send
 * overwrites the oldest and only hints to those who wait, so a receive that is cancelled has taken
 * nothing. A watch is a ring of one, whose cursors start before that item and skip without a word.
 */
#include "thread/broadcast.h"

#include "core/fork.h"
#include "core/wait.h"
#include "os/thread.h"
#include <stdlib.h>

struct weft_broadcast {
    weft__os_lock lock;
    weft__list listeners;
    /* The open cursors, and the owner until it frees the broadcast. */
    size_t users;
    size_t item_size;
    size_t capacity;
    /* The number of the next item, and its index in `items`. */
    uint64_t sent;
    size_t next_index;
    unsigned generation;
    bool is_watch;
    bool closed;
    char items[];
};

weft_broadcast *weft_broadcast_new(size_t item_size, size_t capacity) {
    size_t size;
    if (capacity == 0 || __builtin_mul_overflow(item_size, capacity, &size) ||
        size > PTRDIFF_MAX - sizeof(weft_broadcast))
        return NULL;
    weft_broadcast *self = weft__follow_forks() == 0 ? malloc(sizeof *self + size) : NULL;
    if (self)
        *self = (weft_broadcast){.lock = WEFT__LOCK_INITIALIZER,
                                 .users = 1,
                                 .item_size = item_size,
                                 .capacity = capacity,
                                 .generation = weft__generation};
    return self;
}

static bool is_inherited(const weft_broadcast *self) {
    return self->generation != weft__generation;
}

/* A forked child has none of the threads at the other end, and one of them may hold the lock. */
static void lock(weft_broadcast *self) {
    if (is_inherited(self))
        weft__fatal(self->is_watch ? "weft_watch" : "weft_broadcast",
                    "the channel was made before a fork", ": make another in the child");
    weft__os_lock_take(&self->lock);
}

static void unlock(weft_broadcast *self) {
    weft__os_lock_drop(&self->lock);
}

static void release(weft_broadcast *self) {
    if (is_inherited(self))
        return;
    lock(self);
    bool is_unused = --self->users == 0;
    unlock(self);
    if (!is_unused)
        return;
    weft__os_lock_destroy(&self->lock);
    free(self);
}

static weft__cursor *take_first(weft__list *cursors) {
    weft__node *node = weft__list_first(cursors);
    if (!node)
        return NULL;
    weft__list_remove(node);
    node->next = NULL;
    return WEFT__CONTAINER(node, weft__cursor, node);
}

/* The running loop's own listeners need no message. They are told after the unlock, since a select
 * that is decided withdraws its other arms, which takes their locks. */
static void unlock_and_tell(weft_broadcast *self) {
    weft__list own = {0};
    weft_loop *unaware = NULL;
    for (weft__cursor *cursor; (cursor = take_first(&self->listeners));) {
        if (cursor->loop == weft__current.loop) {
            weft__list_append(&own, &cursor->node);
            continue;
        }
        weft_loop *posted = weft__message_post_quietly(&cursor->news);
        if (posted && unaware)
            weft__inbox_signal(unaware);
        unaware = posted ? posted : unaware;
    }
    unlock(self);
    if (unaware)
        weft__inbox_signal(unaware);
    for (weft__cursor *cursor; (cursor = take_first(&own));)
        cursor->news.deliver(&cursor->news);
}

int weft__broadcast_send(weft_broadcast *broadcast, const void *item, size_t size) {
    if (size != broadcast->item_size)
        return -EINVAL;
    lock(broadcast);
    if (broadcast->closed) {
        unlock(broadcast);
        return -EPIPE;
    }
    weft__copy_item(broadcast->items + broadcast->next_index * size, item, size);
    broadcast->sent++;
    if (++broadcast->next_index == broadcast->capacity)
        broadcast->next_index = 0;
    unlock_and_tell(broadcast);
    return 0;
}

void weft_broadcast_close(weft_broadcast *broadcast) {
    if (is_inherited(broadcast))
        return;
    lock(broadcast);
    broadcast->closed = true;
    unlock_and_tell(broadcast);
}

void weft_broadcast_free(weft_broadcast *broadcast) {
    if (!broadcast)
        return;
    weft_broadcast_close(broadcast);
    release(broadcast);
}

weft_watch *weft__watch_new(const void *value, size_t size) {
    weft_broadcast *self = weft_broadcast_new(size, 1);
    if (self) {
        self->is_watch = true;
        weft__broadcast_send(self, value, size);
    }
    return (weft_watch *)(void *)self;
}

int weft__watch_set(weft_watch *watch, const void *value, size_t size) {
    return weft__broadcast_send(weft__broadcast_of(watch), value, size);
}

int weft__watch_get(weft_watch *watch, void *value, size_t size) {
    weft_broadcast *self = weft__broadcast_of(watch);
    if (size != self->item_size)
        return -EINVAL;
    lock(self);
    weft__copy_item(value, self->items, size);
    unlock(self);
    return 0;
}

void weft_watch_close(weft_watch *watch) {
    weft_broadcast_close(weft__broadcast_of(watch));
}

void weft_watch_free(weft_watch *watch) {
    weft_broadcast_free(weft__broadcast_of(watch));
}

void weft__cursor_open(weft__cursor *cursor, weft_broadcast *broadcast) {
    lock(broadcast);
    broadcast->users++;
    *cursor = (weft__cursor){.broadcast = broadcast, .next = broadcast->sent - broadcast->is_watch};
    unlock(broadcast);
}

void weft__cursor_close(weft__cursor *cursor) {
    release(cursor->broadcast);
}

static int read_locked(weft__cursor *cursor, void *item) {
    const weft_broadcast *self = cursor->broadcast;
    if (cursor->next == self->sent)
        return self->closed ? -EPIPE : -EAGAIN;
    if (self->sent - cursor->next > self->capacity) {
        uint64_t oldest = self->sent - self->capacity;
        cursor->missed += oldest - cursor->next;
        cursor->next = oldest;
        if (!self->is_watch)
            return -EOVERFLOW;
    }
    size_t behind = (size_t)(self->sent - cursor->next++);
    size_t index = self->next_index + (behind > self->next_index ? self->capacity : 0) - behind;
    weft__copy_item(item, self->items + index * self->item_size, self->item_size);
    return 0;
}

int weft__cursor_read(weft__cursor *cursor, void *item, size_t size) {
    if (size != cursor->broadcast->item_size)
        return -EINVAL;
    lock(cursor->broadcast);
    int result = read_locked(cursor, item);
    unlock(cursor->broadcast);
    return result;
}

int weft__cursor_listen(weft__cursor *cursor, weft_loop *loop, weft__delivery *deliver) {
    int error = weft__message_expect(&cursor->news, loop, deliver);
    if (error < 0)
        return error;
    cursor->loop = loop;
    weft_broadcast *self = cursor->broadcast;
    lock(self);
    bool has_news = cursor->next != self->sent || self->closed;
    if (!has_news)
        weft__list_append(&self->listeners, &cursor->node);
    unlock(self);
    if (has_news)
        weft__message_post(&cursor->news);
    return 0;
}

void weft__cursor_stop_listening(weft__cursor *cursor) {
    if (!cursor->loop)
        return;
    lock(cursor->broadcast);
    if (cursor->node.next)
        weft__list_remove(&cursor->node);
    cursor->node.next = NULL;
    unlock(cursor->broadcast);
    weft__message_withdraw(&cursor->news);
    cursor->loop = NULL;
}
