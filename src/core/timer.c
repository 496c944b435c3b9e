#include "core/timer.h"

#include "core/runtime.h"

#define CANCELS (UINT64_C(1) << 63)

static bool is_earlier(const weft__timer *a, const weft__timer *b) {
    return a->deadline != b->deadline ? a->deadline < b->deadline : a->order < b->order;
}

/* Joins two heaps. The sibling links of the root that it returns mean nothing. */
static inline weft__timer *join(weft__timer *a, weft__timer *b) {
    weft__timer *parent = is_earlier(a, b) ? a : b;
    weft__timer *child = parent == a ? b : a;
    child->previous = parent;
    child->next = parent->child;
    if (parent->child)
        parent->child->previous = child;
    parent->child = child;
    return parent;
}

/* As `join`, where either may be empty. */
static inline weft__timer *meld(weft__timer *a, weft__timer *b) {
    if (!a || !b)
        return a ? a : b;
    return join(a, b);
}

/* In pairs from the left, then from the right: this order gives the heap its logarithmic cost. */
static weft__timer *meld_siblings(weft__timer *first) {
    weft__timer *pairs = NULL;
    while (first) {
        weft__timer *second = first->next;
        weft__timer *rest = second ? second->next : NULL;
        weft__timer *pair = meld(first, second);
        pair->next = pairs;
        pairs = pair;
        first = rest;
    }
    weft__timer *root = NULL;
    while (pairs) {
        weft__timer *rest = pairs->next;
        root = meld(root, pairs);
        pairs = rest;
    }
    return root;
}

WEFT__SHARED void weft__timer_insert(weft__timers *timers, weft__timer *timer, int64_t deadline,
                                     void (*fire)(weft__timer *), uint64_t handicap) {
    *timer =
        (weft__timer){.deadline = deadline, .order = ++timers->started + handicap, .fire = fire};
    timers->earliest = timers->earliest ? join(timers->earliest, timer) : timer;
    timers->running++;
    weft__time_turn();
}

void weft__timer_start(weft__timers *timers, weft__timer *timer, int64_t deadline,
                       void (*fire)(weft__timer *)) {
    weft__timer_insert(timers, timer, deadline, fire, 0);
}

void weft__timer_start_last(weft__timers *timers, weft__timer *timer, int64_t deadline,
                            void (*fire)(weft__timer *)) {
    weft__timer_insert(timers, timer, deadline, fire, CANCELS);
}

void weft__timer_stop(weft__timers *timers, weft__timer *timer) {
    if (!weft__timer_running(timer))
        return;
    timer->order = 0;
    timers->running--;
    weft__timer *children = meld_siblings(timer->child);
    if (timer == timers->earliest) {
        timers->earliest = children;
        return;
    }
    if (timer->previous->child == timer)
        timer->previous->child = timer->next;
    else
        timer->previous->next = timer->next;
    if (timer->next)
        timer->next->previous = timer->previous;
    timers->earliest = meld(timers->earliest, children);
}

static bool is_due(const weft__timers *timers, int64_t now, uint64_t excluded) {
    const weft__timer *next = timers->earliest;
    return next && next->deadline <= now && !(next->order & excluded);
}

static void expire(weft__timers *timers, int64_t now, uint64_t excluded) {
    if (WEFT__HOSTED)
        timers->last_seen = now;
    if (!is_due(timers, now, excluded))
        return;
    if (WEFT__HOSTED)
        timers->last_fired = now;
    timers->lag = now - timers->earliest->deadline;
    if (timers->lag > timers->worst_lag)
        timers->worst_lag = timers->lag;
    while (is_due(timers, now, excluded)) {
        weft__timer *due = timers->earliest;
        weft__timer_stop(timers, due);
        due->fire(due);
    }
}

void weft__timers_expire(weft__timers *timers, int64_t now) {
    expire(timers, now, 0);
}

bool weft__timers_expire_until_cancel(weft__timers *timers, int64_t now) {
    expire(timers, now, CANCELS);
    return is_due(timers, now, 0);
}
