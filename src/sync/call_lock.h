/* The call lock gives tasks one side of a stream or socket, or a listener or folder, in order. */
#ifndef WEFT_SYNC_CALL_LOCK_H
#define WEFT_SYNC_CALL_LOCK_H

#include "sync/select.h"

/* Starts zeroed. */
typedef struct weft__call_lock {
    weft__list waiters;
    bool taken;
    /* Calls of `weft__lock_pass` that are not done yet. */
    unsigned char passes;
} weft__call_lock;

/* Gives 0 with the lock taken, or an error without. Await it: it spends the budget, so a call gives
 * way here, before it has done anything, and need not do so again. */
static inline int weft__lock_take(weft__call_lock *lock, const weft__wait_kind *kind) {
    if (weft__cancelled())
        return weft__finish(-ECANCELED);
    if (lock->taken)
        return weft__park(&lock->waiters, kind, NULL);
    lock->taken = true;
    return weft__pace();
}

/* Hands the lock straight to the longest waiter, so that no newcomer gets in between. An arm of a
 * select may pass it on from inside its wake, which must not nest once for each arm in the queue.
 */
static inline void weft__lock_pass(weft__call_lock *lock) {
    if (lock->passes++ > 0)
        return;
    do {
        weft__waiter *next = weft__first_waiter(&lock->waiters);
        if (next)
            weft__wake(next, 0);
        else
            lock->taken = false;
    } while (--lock->passes > 0);
}

/* For an arm that watches a handle only while it holds the lock, so that an event wakes one select
 * and not all. Returns true if the arm holds the lock, and otherwise queues the arm. */
static inline bool weft__lock_enlist(weft__call_lock *lock, weft__arm *arm) {
    if (lock->taken && !arm->has_lock) {
        weft__list_append(&lock->waiters, &arm->waiter.node);
        return false;
    }
    lock->taken = arm->has_lock = true;
    return true;
}

static inline void weft__lock_withdraw(weft__call_lock *lock, const weft__arm *arm) {
    if (arm->has_lock)
        weft__lock_pass(lock);
}

/* Queues `waiter` ahead of the others, to get the lock straight from its present holder. */
static inline void weft__lock_queue_first(weft__call_lock *lock, weft__waiter *waiter) {
    weft__node *first = weft__list_first(&lock->waiters);
    if (!first) {
        weft__list_append(&lock->waiters, &waiter->node);
        return;
    }
    waiter->node = (weft__node){.next = first, .previous = first->previous};
    first->previous->next = &waiter->node;
    first->previous = &waiter->node;
}

/* Whether `weft__lock_take` would succeed without suspending. A call that then suspends nowhere
 * else may skip it, and spend the budget with `weft__lock_skip`. */
static inline bool weft__lock_is_free(const weft__call_lock *lock) {
    return !lock->taken && !weft__cancelled() && !weft__running()->is_racer && weft__has_budget();
}

static inline void weft__lock_skip(void) {
    weft__this_thread.budget--;
}

#endif
