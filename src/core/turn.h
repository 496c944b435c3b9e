/* What runs round a turn, whether a loop runs by itself or a host loop steps it. */
#ifndef WEFT_CORE_TURN_H
#define WEFT_CORE_TURN_H

#include "core/attachment.h"
#include "core/copies.h"
#include "core/scheduler.h"
#include "core/waker.h"
#include <weft/time.h>

/* What a loop saves while it runs: the state of the task or capture that called it. */
typedef struct weft__outer_state {
    weft__thread thread;
    weft__context context;
#ifndef WEFT_FREESTANDING
    weft__outer_copy other;
#endif
} weft__outer_state;

static inline void weft__loop_enter(weft_loop *loop, weft__outer_state *outer, const char *caller) {
    weft__check_thread(loop, caller);
    if (WEFT__HOSTED && weft__running() && weft__os_has_left(weft__current.stack_top))
        weft__stop_for_longjmp();
    if (loop->running)
        weft__fatal(caller, "was called from inside the same loop", "");
    loop->running = true;
    outer->thread = weft__this_thread;
    outer->context = weft__current;
#ifndef WEFT_FREESTANDING
    outer->other.copy = NULL;
    if (WEFT__RARELY(weft__has_company()))
        weft__displace_copy(&outer->other);
#endif
    weft__this_thread = (weft__thread){.gate = UINTPTR_MAX, .open_gate = UINTPTR_MAX};
    weft__current = (weft__context){.loop = loop};
}

static inline void weft__loop_leave(weft_loop *loop, const weft__outer_state *outer) {
    weft__this_thread = outer->thread;
    weft__current = outer->context;
    loop->running = false;
#ifndef WEFT_FREESTANDING
    if (WEFT__RARELY(outer->other.copy))
        outer->other.copy->come_back(&outer->other.saved);
#endif
}

static inline bool weft__owns_clock(const weft_loop *loop) {
    return loop->clock == &loop->virtual_now;
}

/* Whether a timer will fire with no help. A virtual clock does not jump to the end of time. */
static inline bool weft__has_timer(const weft_loop *loop) {
    const weft__timer *next = loop->timers.earliest;
    if (!next || !weft__owns_clock(loop))
        return next != NULL;
    return WEFT__HOSTED && loop->clock_is_paused ? next->deadline <= loop->virtual_now
                                                 : next->deadline != WEFT_FOREVER;
}

/* Takes set wakers and posted messages, and returns whether there were any. */
static inline bool weft__collect(weft_loop *loop) {
    bool has_any = loop->waker_waiters > 0 && weft__wakers_collect(loop);
    WEFT__EACH_ATTACHMENT(each, loop)
        if (each->expected > 0 && each->kind->collect)
            has_any |= each->kind->collect(each);
    return has_any;
}

/* Wakes the tasks whose I/O, messages and timers have come, waiting up to `timeout` for one. */
void weft__look(weft_loop *loop, int64_t timeout);

static inline bool weft__clock_is_held(const weft_loop *loop) {
    WEFT__EACH_ATTACHMENT(each, loop)
        if (each->holding_clock > 0)
            return true;
    return false;
}

static inline void weft__jump_to_timer(weft_loop *loop) {
    if (loop->virtual_now < loop->timers.earliest->deadline)
        loop->virtual_now = loop->timers.earliest->deadline;
    weft__timers_expire(&loop->timers, loop->virtual_now);
}

#endif
