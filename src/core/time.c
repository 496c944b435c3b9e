#define WEFT__YIELD_LINKAGE
#include <weft/time.h>

#include "core/wait.h"

int64_t weft_now(void) {
    return weft__loop_now(weft__current.loop);
}

WEFT_FRAME(int, weft_yield) {
    char unused;
};

WEFT__RETRY(weft_yield, weft_yield())

int weft__yield_stopped(void) {
    return WEFT_START(weft_yield);
}

typedef struct sleeper {
    weft__timer timer;
    weft__waiter *waiter;
} sleeper;

static void end_sleep(weft__timer *timer) {
    weft__wake(WEFT__CONTAINER(timer, sleeper, timer)->waiter, 0);
}

static void cancel_sleep(weft__waiter *waiter) {
    sleeper *self = waiter->data;
    weft__timer_stop(&weft__task_of(waiter)->scope->loop->timers, &self->timer);
    weft__wake(waiter, -ECANCELED);
}

static const weft__wait_kind sleeping = {.name = "weft_sleep", .cancel = cancel_sleep};

/* Being inlined, it leaves the absolute form out of a program that does not use it. */
static inline __attribute__((always_inline)) int sleep_in(sleeper *self, int64_t time,
                                                          bool is_absolute) {
    int error = weft__loop_wait_error();
    if (error < 0)
        return weft__finish(error);
    self->waiter = &weft__running()->waiter;
    weft_loop *loop = weft__current.loop;
    /* In a race a sleep is a timeout, so input that came in time must beat it. */
    bool cancels = WEFT__HOSTED && weft__running()->is_racer && loop->wakeup.open && !loop->clock;
    int64_t deadline =
        is_absolute ? weft__deadline_at(loop, time) : weft__deadline_after(loop, time);
    (cancels ? weft__timer_start_last : weft__timer_start)(&loop->timers, &self->timer, deadline,
                                                           end_sleep);
    return weft__park(NULL, &sleeping, self);
}

WEFT_FRAME(int, weft_sleep) {
    int64_t duration;
    sleeper sleeper;
};

int weft_sleep(int64_t duration) {
    return WEFT_START(weft_sleep, duration);
}

WEFT__RETRY(weft_sleep, sleep_in(&f->sleeper, f->duration, false))

WEFT_FRAME(int, weft_sleep_until) {
    int64_t time;
    sleeper sleeper;
};

int weft_sleep_until(int64_t time) {
    return WEFT_START(weft_sleep_until, time);
}

WEFT__RETRY(weft_sleep_until, sleep_in(&f->sleeper, f->time, true))
