#include <weft/time.h>

#include "core/wait.h"

int64_t weft_now(void) {
    return weft__port_now();
}

WEFT_FRAME(int, weft_yield) {
    char unused;
};

int weft_yield(void) {
    if (weft__must_stop())
        return WEFT_START(weft_yield);
    return weft__requeue(weft__cancelled() ? -ECANCELED : 0);
}

WEFT__RETRY(weft_yield, weft_yield())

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

static int sleep_in(sleeper *self, int64_t duration) {
    static const weft__wait_kind sleeping = {"weft_sleep", cancel_sleep};
    if (weft__cancelled())
        return weft__finish(-ECANCELED);
    self->waiter = &weft__current.task->waiter;
    weft__timer_start(&weft__current.loop->timers, &self->timer,
                      weft__time_after(weft_now(), duration), end_sleep);
    return weft__park(NULL, &sleeping, self);
}

WEFT_FRAME(int, weft_sleep) {
    int64_t duration;
    sleeper sleeper;
};

int weft_sleep(int64_t duration) {
    return WEFT_START(weft_sleep, duration);
}

WEFT__RETRY(weft_sleep, sleep_in(&f->sleeper, f->duration))
