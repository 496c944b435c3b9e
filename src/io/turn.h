/* Gives tasks one side of a stream, or a listener, one at a time and in the order they came. */
#ifndef WEFT_IO_TURN_H
#define WEFT_IO_TURN_H

#include "core/wait.h"

/* It starts zeroed. */
typedef struct weft__turn {
    weft__list waiters;
    bool taken;
} weft__turn;

/* Gives 0 with the turn taken, or an error without. Await it: it spends the budget, so the call
 * that takes a turn gives way before it has done anything, and need not again. */
static inline int weft__turn_take(weft__turn *turn, const weft__wait_kind *kind) {
    if (weft__cancelled())
        return weft__finish(-ECANCELED);
    if (turn->taken)
        return weft__park(&turn->waiters, kind, NULL);
    turn->taken = true;
    return weft__finish(0);
}

/* Hands the turn straight to the longest waiter, so that no newcomer gets in between. */
static inline void weft__turn_pass(weft__turn *turn) {
    weft__waiter *next = weft__first_waiter(&turn->waiters);
    if (next)
        weft__wake(next, 0);
    else
        turn->taken = false;
}

/* Whether `weft__turn_take` would succeed without suspending. A call that then suspends nowhere
 * else may skip it, and spend the budget with `weft__turn_skip`. */
static inline bool weft__turn_is_free(const weft__turn *turn) {
    return !turn->taken && !weft__cancelled() && weft__current.budget > 1;
}

static inline void weft__turn_skip(void) {
    weft__current.budget--;
}

#endif
