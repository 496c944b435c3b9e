/* Timers, in an intrusive pairing heap: starting one allocates nothing and takes constant time. */
#ifndef WEFT_CORE_TIMER_H
#define WEFT_CORE_TIMER_H

#include "os/os.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed timer is stopped. */
typedef struct weft__timer {
    int64_t deadline;
    /* Equal deadlines fire in the order in which they were started. Zero while stopped. */
    uint64_t order;
    struct weft__timer *child;
    struct weft__timer *next;
    /* The previous sibling, or the parent of a first child. */
    struct weft__timer *previous;
    void (*fire)(struct weft__timer *timer);
} weft__timer;

typedef struct weft__timers {
    weft__timer *earliest;
    uint64_t started;
    size_t running;
    /* How late the last timers to fire were, and the most that any have been. */
    int64_t lag;
    int64_t worst_lag;
    /* When the last timers fired, and the latest deadline that a short timer has had. */
    int64_t last_fired;
    int64_t exact_until;
    /* The last reading of the loop's clock that started a timer or looked for due ones. */
    int64_t last_seen;
} weft__timers;

enum {
    /* With this many running, timers wake the loop at most once in a span of this many nanoseconds.
     * A wake costs far more than the timers that it fires. */
    WEFT__MANY_TIMERS = 32,
    WEFT__SHARED_SPAN = 1000 * 1000,
};

/* When an idle loop is to wake for its timers, of which it must have one. */
static inline int64_t weft__timers_wake_time(const weft__timers *timers) {
    int64_t first = timers->earliest->deadline;
    if (!WEFT__HOSTED || timers->running < WEFT__MANY_TIMERS || first <= timers->exact_until)
        return first;
    int64_t shared = timers->last_fired + WEFT__SHARED_SPAN;
    return first > shared ? first : shared;
}

static inline bool weft__timer_running(const weft__timer *timer) {
    return timer->order != 0;
}

/* `time` plus `duration`, which counts as zero if it is negative. It saturates. */
WEFT__SHARED int64_t weft__time_after(int64_t time, int64_t duration) {
    if (duration <= 0)
        return time;
    return duration > INT64_MAX - time ? INT64_MAX : time + duration;
}

/* The timer must be stopped. */
void weft__timer_start(weft__timers *timers, weft__timer *timer, int64_t deadline,
                       void (*fire)(weft__timer *));

/* As `weft__timer_start`, for a timer that cancels. It fires after the others that are due at the
 * same moment, so that what they complete wins the tie. */
void weft__timer_start_last(weft__timers *timers, weft__timer *timer, int64_t deadline,
                            void (*fire)(weft__timer *));

/* Leaves a stopped timer alone. */
void weft__timer_stop(weft__timers *timers, weft__timer *timer);

/* Stops and fires the timers that are due at `now`, earliest first. */
void weft__timers_expire(weft__timers *timers, int64_t now);

/* As `weft__timers_expire`, up to the first timer that cancels. Returns whether one is due. */
bool weft__timers_expire_until_cancel(weft__timers *timers, int64_t now);

#endif
