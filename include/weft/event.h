/**
 * @file
 * Events: a task waits until other code on the same thread says so.
 */
#ifndef WEFT_EVENT_H
#define WEFT_EVENT_H

#include <stdbool.h>
#include <weft/loop.h>

/**
 * A flag that tasks can wait for. It starts zeroed (`weft_event done = {0};`), needs no freeing,
 * and must not move or go away while a task waits for it.
 */
typedef struct weft_event {
    void *weft__private[4];
} weft_event;

/**
 * Waits until `event` is set. Returns at once if it is.
 *
 * @return 0; -ECANCELED.
 */
WEFT__API weft_async int weft_event_wait(weft_event *event);

/** Sets `event` and queues its waiters, in the order in which they came. It stays set. */
WEFT__API void weft_event_set(weft_event *event);

/** Makes later waits wait again. Waiters that were already woken stay woken. */
WEFT__API void weft_event_clear(weft_event *event);

/** @return whether a wait would end at once. */
WEFT__API bool weft_event_is_set(const weft_event *event);

/**
 * Waits for the next `weft_notify` of `key` on this loop.
 *
 * @return 0; -ECANCELED; -ENOTSUP in a coroutine.
 */
WEFT__API weft_async int weft_wait(uint64_t key);

/**
 * Queues every task of `loop` that waits for `key`, in the order in which they came. A notification
 * that finds no waiter is not remembered.
 *
 * @return how many tasks it woke; 0 if `loop` is NULL.
 */
WEFT__API size_t weft_notify(weft_loop *loop, uint64_t key);

#endif
