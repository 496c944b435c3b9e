/*
 * A waker's state is CLEAR, SET, or the loop of the task that waits for it. A setter that finds a
 * loop holds the state at CLAIMED, in which the wait cannot end, until it has counted itself among
 * that loop's ringers. It then stores WON, a set that belongs to the task already waiting, and does
 * not touch the waker again. The loop outlives its ringers.
 */
#include <weft/waker.h>

#include "core/wait.h"
#include "core/waker.h"
#include <stdatomic.h>
#include <weft/time.h>

typedef struct waker {
    _Atomic(void *) state;
} waker;

_Static_assert(sizeof(waker) <= sizeof(weft_waker), "the public type must hold the private one");

static char marks[3];
#define CLEAR NULL
#define SET ((void *)&marks[0])
#define CLAIMED ((void *)&marks[1])
#define WON ((void *)&marks[2])

static bool is_loop(const void *state) {
    return state != CLEAR && state != SET && state != CLAIMED && state != WON;
}

void weft_waker_set(weft_waker *handle) {
    waker *self = (waker *)handle;
    void *state = atomic_load(&self->state);
    void *next;
    /* Even a state that stays the same is written, to publish this thread's earlier writes. */
    do
        next = is_loop(state) ? CLAIMED : state == CLEAR ? SET : state;
    while (!atomic_compare_exchange_weak(&self->state, &state, next));
    if (!is_loop(state))
        return;
    weft_loop *loop = state;
    atomic_fetch_add(&loop->ringers, 1);
    atomic_exchange(&self->state, WON);
    /* The ring often hands the processor to the loop, which must find the wait ready to end. */
    atomic_store(&loop->waker_was_set, true);
    weft__port_bell_ring(&loop->bell);
    atomic_fetch_sub(&loop->ringers, 1);
}

/* Changes the state from `from` to `to` if it can, and returns what it was. */
static void *change(waker *self, void *from, void *to) {
    atomic_compare_exchange_strong(&self->state, &from, to);
    return from;
}

bool weft__wakers_collect(weft_loop *loop) {
    if (!atomic_exchange(&loop->waker_was_set, false))
        return false;
    for (weft__node *node = weft__list_first(&loop->waker_waiters), *next; node; node = next) {
        next = weft__list_next(&loop->waker_waiters, node);
        weft__waiter *waiter = (weft__waiter *)node;
        if (change(waiter->data, WON, CLEAR) == WON)
            weft__wake(waiter, 0);
    }
    return true;
}

void weft__wakers_close(weft_loop *loop) {
    static const weft__bell no_bell;
    while (atomic_load(&loop->ringers) > 0)
        weft__port_idle(&no_bell, WEFT_US(1));
    weft__port_bell_close(&loop->bell);
}

/* If a setter came first, the wait is won, and `weft__wakers_collect` ends it. */
static void cancel_wait(weft__waiter *waiter) {
    weft_loop *loop = weft__task_of(waiter)->scope->loop;
    if (change(waiter->data, loop, CLEAR) == loop)
        weft__wake(waiter, -ECANCELED);
}

WEFT_FRAME(int, weft_waker_wait) {
    weft_waker *waker;
};

int weft_waker_wait(weft_waker *handle) {
    static const weft__wait_kind waiting = {.name = "weft_waker_wait", .cancel = cancel_wait};
    waker *self = (waker *)handle;
    if (weft__must_stop())
        return WEFT_START(weft_waker_wait, handle);
    weft_loop *loop = weft__current.loop;
    int error = weft__loop_wait_error();
    if (error == 0)
        error = weft__port_bell_open(&loop->bell);
    if (error < 0)
        return weft__finish(error);

    if (change(self, CLEAR, loop) == CLEAR)
        return weft__park(&loop->waker_waiters, &waiting, self);
    return weft__finish(change(self, SET, CLEAR) == SET ? 0 : -EBUSY);
}

WEFT__RETRY(weft_waker_wait, weft_waker_wait(f->waker))
