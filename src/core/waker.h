#ifndef WEFT_CORE_WAKER_H
#define WEFT_CORE_WAKER_H

#include "core/runtime.h"
#include <stdatomic.h>

/* Wakes the tasks of `loop` whose wakers have been set. Returns false if none has. */
bool weft__wakers_collect(weft_loop *loop);

/* Brackets a ring from another thread. In firmware the bell is no part of the loop, and waiting for
 * a ringer of lower priority could take for ever. */
static inline void weft__count_signaller(weft_loop *loop, int change) {
    if (WEFT__HOSTED)
        atomic_fetch_add(&loop->signallers, (unsigned)change);
}

/* Has `loop` collect soon. From any thread, or a signal handler. */
static inline void weft__loop_signal(weft_loop *loop) {
    if (!WEFT__HOSTED || loop->wakeup.open)
        weft__wakeup_signal(&loop->wakeup);
    else if (loop->thread == WEFT__DORMANT)
        weft__rouse(loop, "");
}

/* Waits until no thread is still ringing the bell of `loop`. */
void weft__wakers_close(weft_loop *loop);

#endif
