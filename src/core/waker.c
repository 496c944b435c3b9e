/*
 * A waker's state is CLEAR, SET, or the loop of the task that waits for it. A setter that finds a
 * loop changes the state to WON, a set that belongs to the task already waiting. That wait then
 * ends only when the loop finds the waker on its stack, so the setter has time to count itself
 * among the loop's signallers, which the loop outlives. It does not touch the waker after the push.
 */
#include <weft/waker.h>

#include "core/fork.h"
#include "core/wait.h"
#include "core/waker.h"
#include <stdatomic.h>
#include <weft/time.h>

typedef struct weft__waker {
    _Atomic(void *) state;
    struct weft__waker *next;
    weft__waiter *waiter;
} waker;

_Static_assert(sizeof(waker) <= sizeof(weft_waker), "the public type must hold the private one");

static char marks[2];
#define CLEAR NULL
#define SET ((void *)&marks[0])
#define WON ((void *)&marks[1])

static bool is_loop(const void *state) {
    return state != CLEAR && state != SET && state != WON;
}

void weft_waker_set(weft_waker *handle) {
    waker *self = (waker *)handle;
    void *state = atomic_load(&self->state);
    void *next;
    /* Even a state that stays the same is written, to publish this thread's earlier writes. */
    do
        next = is_loop(state) ? WON : state == CLEAR ? SET : state;
    while (!atomic_compare_exchange_weak(&self->state, &state, next));
    if (!is_loop(state))
        return;
    weft_loop *loop = state;
    weft__count_signaller(loop, 1);
    waker *top = atomic_load(&loop->set_wakers);
    do
        self->next = top;
    while (!atomic_compare_exchange_weak(&loop->set_wakers, &top, self));
    weft__loop_signal(loop);
    weft__count_signaller(loop, -1);
}

/* Changes the state from `from` to `to` if it can, and returns what it was. */
static void *change(waker *self, void *from, void *to) {
    atomic_compare_exchange_strong(&self->state, &from, to);
    return from;
}

static void end_wait(weft_loop *loop, weft__waiter *waiter, int result) {
    loop->waker_waiters--;
    weft__wake(waiter, result);
}

bool weft__wakers_collect(weft_loop *loop) {
    waker *oldest = NULL;
    for (waker *newest = atomic_exchange(&loop->set_wakers, NULL), *next; newest; newest = next) {
        next = newest->next;
        newest->next = oldest;
        oldest = newest;
    }
    for (waker *self = oldest, *next; self; self = next) {
        next = self->next;
        end_wait(loop, self->waiter, 0);
        change(self, WON, CLEAR);
    }
    return oldest != NULL;
}

void weft__wakers_close(weft_loop *loop) {
    static const weft__wakeup no_wakeup;
    while (WEFT__HOSTED && atomic_load(&loop->signallers) > 0)
        weft__os_idle(&no_wakeup, WEFT_US(1));
}

static void set_again(weft__task *task) {
    weft_waker_set(task->waiter.data);
}

/* If a setter came first, the wait is won, and `weft__wakers_collect` ends it. */
static void cancel_wait(weft__waiter *waiter) {
    weft_loop *loop = weft__task_of(waiter)->scope->loop;
    if (change(waiter->data, loop, CLEAR) == loop)
        end_wait(loop, waiter, -ECANCELED);
}

WEFT_FRAME(int, weft_waker_wait) {
    weft_waker *waker;
};

int weft_waker_wait(weft_waker *handle) {
    static const weft__wait_kind waiting = {
        .name = "weft_waker_wait", .cancel = cancel_wait, .undo = set_again};
    waker *self = (waker *)handle;
    if (weft__must_stop())
        return WEFT_START(weft_waker_wait, handle);
    weft_loop *loop = weft__current.loop;
    int error = weft__loop_wait_error();
    if (error == 0)
        error = weft__loop_open_wakeup(loop);
    if (error < 0)
        return weft__finish(error);

    if (change(self, CLEAR, loop) == CLEAR) {
        self->waiter = &weft__running()->waiter;
        loop->waker_waiters++;
        return weft__park(NULL, &waiting, self);
    }
    return weft__finish(change(self, SET, CLEAR) == SET ? 0 : -EBUSY);
}

WEFT__RETRY(weft_waker_wait, weft_waker_wait(f->waker))
