/* The parts of a turn that are the same whether a loop runs by itself or a host steps it. */
#ifndef WEFT_CORE_TURN_H
#define WEFT_CORE_TURN_H

#include "core/runtime.h"
#include "core/waker.h"
#include <weft/time.h>

/* What a loop hides while it runs: the state of a task or a capture that called it. */
typedef struct weft__outer_state {
    weft__thread thread;
    weft__context context;
} weft__outer_state;

static inline weft__outer_state weft__loop_enter(weft_loop *loop, const char *caller) {
    weft__check_thread(loop, caller);
    if (loop->running)
        weft__fatal(caller, "was called from inside the same loop", "");
    loop->running = true;
    if (WEFT__HOSTED)
        loop->driver = weft__current.loop;
    weft__outer_state outer = {weft__this_thread, weft__current};
    weft__this_thread = (weft__thread){.gate = UINTPTR_MAX, .open_gate = UINTPTR_MAX};
    weft__current = (weft__context){.loop = loop};
    return outer;
}

static inline void weft__loop_leave(weft_loop *loop, const weft__outer_state *outer) {
    weft__this_thread = outer->thread;
    weft__current = outer->context;
    loop->running = false;
}

static inline bool weft__owns_clock(const weft_loop *loop) {
    return loop->clock == &loop->virtual_now;
}

/* A virtual clock does not jump to the end of time. */
static inline bool weft__has_timer(const weft_loop *loop) {
    const weft__timer *next = loop->timers.earliest;
    return next && !(weft__owns_clock(loop) && next->deadline == WEFT_FOREVER);
}

static inline bool weft__expects_mail(const weft_loop *loop) {
    return WEFT__HOSTED && loop->mail && loop->mail->expected > 0;
}

/* Takes what the bell rings for, and says whether there was anything. */
static inline bool weft__answer_bell(weft_loop *loop) {
    bool was_set = loop->waker_waiters > 0 && weft__wakers_collect(loop);
    bool had_mail = weft__expects_mail(loop) && loop->mail->deliver(loop->mail);
    return was_set || had_mail;
}

/* Wakes the tasks whose I/O, messages and timers have come, waiting up to `timeout` for one. */
void weft__look(weft_loop *loop, int64_t timeout);

static inline bool weft__clock_is_held(const weft_loop *loop) {
    return WEFT__HOSTED && loop->mail && loop->mail->holding_clock > 0;
}

static inline void weft__jump_to_timer(weft_loop *loop) {
    loop->virtual_now = loop->timers.earliest->deadline;
    weft__timers_expire(&loop->timers, loop->virtual_now);
}

#endif
