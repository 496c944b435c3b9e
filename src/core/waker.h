#ifndef WEFT_CORE_WAKER_H
#define WEFT_CORE_WAKER_H

#include "core/runtime.h"
#include <stdatomic.h>

/* Wakes the tasks of `loop` whose wakers have been set. Returns false if none has. */
bool weft__wakers_collect(weft_loop *loop);

/* Brackets another thread's use of the wake-up descriptor. Firmware does not count: its wake-up
 * flag outlives the loop, and waiting for a thread of lower priority could take for ever. */
static inline void weft__count_signaller(weft_loop *loop, int change) {
    if (WEFT__HOSTED)
        atomic_fetch_add(&loop->signallers, (unsigned)change);
}

/* Makes `loop` call `weft__collect` soon. Safe from any thread, or a signal handler. */
static inline void weft__loop_signal(weft_loop *loop) {
    if (!WEFT__HOSTED || loop->wakeup.open)
        weft__wakeup_signal(&loop->wakeup);
    else if (loop->thread == WEFT__DORMANT)
        weft__check_thread(loop, "");
}

/* Waits until no thread is still signalling the wake-up descriptor of `loop`. */
void weft__wakers_close(weft_loop *loop);

#endif
