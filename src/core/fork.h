/* Keeps a loop usable in the child of a fork. Its wake-up descriptor and its reactor are shared
 * with the parent, so the child drops them at once, and makes new ones when it next needs them. */
#ifndef WEFT_CORE_FORK_H
#define WEFT_CORE_FORK_H

#include "core/runtime.h"

#ifdef WEFT_FREESTANDING
static inline int weft__loop_open_wakeup(weft_loop *loop) {
    (void)loop;
    weft__time_turn();
    return 0;
}

static inline void weft__loop_close_wakeup(weft_loop *loop) {
    (void)loop;
}

static inline void weft__check_fork(weft_loop *loop) {
    (void)loop;
}
#else
/* Differs between a process and its child, and is never 0. */
extern unsigned weft__generation;

/* Starts counting generations. Returns 0 or -ENOMEM. */
int weft__follow_forks(void);

/* Returns 0, also if the wake-up descriptor is open already, or an error. */
int weft__loop_open_wakeup(weft_loop *loop);
void weft__loop_close_wakeup(weft_loop *loop);

void weft__renew_after_fork(weft_loop *loop);

/* Must come before any use of the wake-up descriptor, the reactor or the inbox. Stops the program
 * if a task still waits for something that stayed with the parent. */
static inline void weft__check_fork(weft_loop *loop) {
    if (WEFT__RARELY(loop->is_forked))
        weft__renew_after_fork(loop);
}
#endif

#endif
