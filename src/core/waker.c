/*
 * A waker's state is CLEAR, SET, or the loop of the task that waits for it. A setter that finds a
 * loop holds the state at RINGING while it uses that loop. The wait cannot end meanwhile, so the
 * loop cannot be freed under the setter, whose last access is the store of SET.
 */
#include <weft/waker.h>

#include "core/wait.h"
#include "core/waker.h"
#include <stdatomic.h>

typedef struct waker {
    _Atomic(void *) state;
} waker;

_Static_assert(sizeof(waker) <= sizeof(weft_waker), "the public type must hold the private one");

static char marks[2];
#define CLEAR NULL
#define SET ((void *)&marks[0])
#define RINGING ((void *)&marks[1])

void weft_waker_set(weft_waker *handle) {
    waker *self = (waker *)handle;
    void *state = atomic_load(&self->state);
    bool finds_loop;
    /* Even a state that stays the same is written, to publish this thread's earlier writes. */
    do
        finds_loop = state != CLEAR && state != SET && state != RINGING;
    while (!atomic_compare_exchange_weak(&self->state, &state,
                                         finds_loop || state == RINGING ? RINGING : SET));
    if (!finds_loop)
        return;
    weft_loop *loop = state;
    atomic_store(&loop->waker_was_set, true);
    weft__port_bell_ring(&loop->bell);
    atomic_exchange(&self->state, SET);
}

/* Changes the state from `from` to `to` if it can, and returns what it was. */
static void *change(waker *self, void *from, void *to) {
    atomic_compare_exchange_strong(&self->state, &from, to);
    return from;
}

void weft__wakers_collect(weft_loop *loop) {
    if (!atomic_exchange(&loop->waker_was_set, false))
        return;
    for (weft__node *node = weft__list_first(&loop->waker_waiters), *next; node; node = next) {
        next = weft__list_next(&loop->waker_waiters, node);
        weft__waiter *waiter = (weft__waiter *)node;
        void *state = change(waiter->data, SET, CLEAR);
        if (state == SET) {
            weft__wake(waiter, 0);
        } else if (state == RINGING) {
            atomic_store(&loop->waker_was_set, true);
            weft__port_bell_ring(&loop->bell);
        }
    }
}

/* If a setter came first, the wait is won, and `weft__wakers_collect` ends it. */
static void cancel_wait(weft__waiter *waiter) {
    weft_loop *loop = weft__task_of(waiter)->scope->loop;
    if (change(waiter->data, loop, CLEAR) == loop)
        weft__wake(waiter, -ECANCELED);
}

static bool is_awaited(const weft_loop *loop, const waker *self) {
    const weft__list *waiters = &loop->waker_waiters;
    for (weft__node *node = weft__list_first(waiters); node; node = weft__list_next(waiters, node))
        if (((weft__waiter *)node)->data == self)
            return true;
    return false;
}

WEFT_FRAME(int, weft_waker_wait) {
    weft_waker *waker;
};

int weft_waker_wait(weft_waker *handle) {
    static const weft__wait_kind waiting = {"weft_waker_wait", cancel_wait};
    waker *self = (waker *)handle;
    if (weft__must_stop())
        return WEFT_START(weft_waker_wait, handle);
    if (weft__cancelled())
        return weft__finish(-ECANCELED);
    weft_loop *loop = weft__current.loop;
    int error = weft__port_bell_open(&loop->bell);
    if (error < 0)
        return weft__finish(error);

    void *state = change(self, CLEAR, loop);
    if (state == CLEAR)
        return weft__park(&loop->waker_waiters, &waiting, self);
    if (state != SET || is_awaited(loop, self) || change(self, SET, CLEAR) != SET)
        return weft__finish(-EBUSY);
    return weft__finish(0);
}

WEFT__RETRY(weft_waker_wait, weft_waker_wait(f->waker))
