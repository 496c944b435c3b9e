/**
 * @file
 * Wakers: the way into a loop from a signal handler or another thread.
 */
#ifndef WEFT_WAKER_H
#define WEFT_WAKER_H

#include <weft/keywords.h>

/** It starts zeroed, needs no freeing, and must not move or go away while it is in use. */
typedef struct weft_waker {
    void *weft__private[4];
} weft_waker;

/**
 * Sets `waker`. Safe from any thread and from a signal handler; it keeps `errno`. Sets that come
 * before a wait takes them count as one. Writes made before the set are visible after that wait.
 */
WEFT__API void weft_waker_set(weft_waker *waker);

/**
 * Waits until `waker` is set, and clears it. While a task waits here, its loop idles instead of
 * reporting a deadlock.
 *
 * @return 0; -ECANCELED, with the waker left as it is; -EBUSY if another task is waiting for it;
 *         -EMFILE, -ENFILE or -ENOMEM if the loop cannot get the descriptor that wakes it;
 *         -ENOTSUP in a coroutine.
 */
WEFT__API weft_async int weft_waker_wait(weft_waker *waker);

#endif
