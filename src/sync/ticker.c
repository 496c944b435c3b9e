/* The timer only gives the longest waiter a hint. Its own task takes the tick, so one that has lost
 * a race by then leaves it for the next. */
#include <weft/ticker.h>

#include "sync/select.h"
#include <weft/time.h>

typedef struct ticker {
    int64_t next;
    int64_t period;
    uint64_t missed;
    weft__list waiters;
    weft__timer timer;
    /* The loop of the waiters, or NULL while there is none. */
    weft_loop *loop;
} ticker;

_Static_assert(sizeof(ticker) <= sizeof(weft_ticker), "the public type must hold the private one");

weft_ticker weft_ticker_from(int64_t first, int64_t period) {
    weft_ticker handle = {{0}};
    ticker *self = (ticker *)&handle;
    self->next = period > 0 ? first : 0;
    self->period = period;
    return handle;
}

weft_ticker weft_ticker_every(int64_t period) {
    return weft_ticker_from(weft__time_after(weft_now(), period), period);
}

static void hint(weft__timer *timer) {
    weft__wake(weft__first_waiter(&WEFT__CONTAINER(timer, ticker, timer)->waiters), 0);
}

/* Follows each change of the waiters or of the next tick. */
static void update_timer(ticker *self) {
    if (!self->loop)
        return;
    weft__timer_stop(&self->loop->timers, &self->timer);
    if (weft__list_empty(&self->waiters))
        self->loop = NULL;
    else
        weft__timer_start(&self->loop->timers, &self->timer,
                          weft__deadline_at(self->loop, self->next), hint);
}

void weft_ticker_reset(weft_ticker *handle, int64_t period) {
    ticker *self = (ticker *)handle;
    self->next =
        weft__time_after(weft__loop_now(self->loop ? self->loop : weft__current.loop), period);
    self->period = period;
    update_timer(self);
}

uint64_t weft_ticker_missed(const weft_ticker *handle) {
    return ((const ticker *)handle)->missed;
}

static bool may_be_due(const weft__arm *arm) {
    (void)arm;
    return true;
}

static int take(const weft__arm *arm) {
    ticker *self = arm->object;
    if (self->period <= 0)
        return -EINVAL;
    int64_t now = weft_now();
    if (now < self->next)
        return -EAGAIN;
    uint64_t late = (uint64_t)now - (uint64_t)self->next;
    self->missed = late / (uint64_t)self->period;
    self->next = weft__time_after(now, self->period - (int64_t)(late % (uint64_t)self->period));
    update_timer(self);
    return 0;
}

static int enlist(weft__arm *arm, weft_loop *loop) {
    ticker *self = arm->object;
    if (loop->by_hand)
        return -ENOTSUP;
    weft__list_append(&self->waiters, &arm->waiter.node);
    self->loop = loop;
    update_timer(self);
    return 0;
}

static void withdraw(weft__arm *arm, weft_loop *loop) {
    (void)loop;
    update_timer(arm->object);
}

weft_arm weft_on_tick(weft_ticker *handle) {
    static const weft__arm_kind kind = {
        .is_ready = may_be_due, .perform = take, .enlist = enlist, .withdraw = withdraw};
    return weft__arm_new(&kind, handle, NULL, 0);
}

WEFT_FRAME(int, weft_ticker_wait) {
    weft_arm arm;
};

int weft_ticker_wait(weft_ticker *handle) {
    return WEFT_START(weft_ticker_wait, weft_on_tick(handle));
}

WEFT__RETRY(weft_ticker_wait, weft_select(NULL, &f->arm, 1))
