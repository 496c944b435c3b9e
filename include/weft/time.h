/**
 * @file
 * The clock, sleeping and yielding.
 */
#ifndef WEFT_TIME_H
#define WEFT_TIME_H

#include <weft/detail/duration.h>
#include <weft/keywords.h>

/**
 * Durations, in nanoseconds. `n` has any arithmetic type, as in `WEFT_SEC(0.5)`, and is evaluated
 * once; a constant gives a constant expression. One that is too large, infinite or NaN gives
 * `WEFT_FOREVER`, and one too far below zero `INT64_MIN`.
 */
#define WEFT_US(n) WEFT__DURATION(n, 1000, 54)
#define WEFT_MS(n) WEFT__DURATION(n, 1000000, 44)
#define WEFT_SEC(n) WEFT__DURATION(n, 1000000000, 34)

/** A duration that never ends. */
#define WEFT_FOREVER INT64_MAX

/**
 * @return a fresh reading of the monotonic clock, in nanoseconds from an arbitrary start; or the
 *         running loop's virtual clock, if it has one.
 */
WEFT__API int64_t weft_now(void);

/**
 * Lets every other ready task run first, and the loop look at its timers and I/O. In a coroutine,
 * it waits for the next step.
 *
 * @return 0; -ECANCELED.
 */
WEFT__API weft_async int weft_yield(void);

/**
 * Waits for at least `duration`. Zero or less waits until the loop next looks at its timers.
 * A loop with 32 or more timers wakes for them at most once a millisecond, so one can be up to that
 * much later. Their order holds, and a timer of under a millisecond stays exact.
 *
 * @return 0; -ECANCELED; -ENOTSUP in a coroutine.
 */
WEFT__API weft_async int weft_sleep(int64_t duration);

/**
 * `weft_sleep`, until `weft_now` has reached `time`. One that has passed is like a duration of
 * zero.
 *
 * @return 0; -ECANCELED; -ENOTSUP in a coroutine.
 */
WEFT__API weft_async int weft_sleep_until(int64_t time);

WEFT__API int weft__yield_stopped(void);

WEFT__INLINE int weft__direct_yield(void) {
    return weft__yields;
}

/* Optimised programs inline the definition. The library compiles it too, for its address. */
#if defined(__OPTIMIZE__) && !defined(WEFT__YIELD_LINKAGE) && !defined(WEFT__COUNTS_BRANCHES)
#define WEFT__YIELD_LINKAGE extern __inline__ __attribute__((__gnu_inline__, __always_inline__))
#endif
#ifdef WEFT__YIELD_LINKAGE
WEFT__YIELD_LINKAGE int weft_yield(void) {
    if (__builtin_expect((uintptr_t)__builtin_dwarf_cfa() < weft__this_thread.gate, 0))
        return weft__yield_stopped();
    if (!weft__this_thread.task)
        __builtin_unreachable();
    weft__this_thread.link = weft__this_thread.task;
    weft__this_thread.gate = UINTPTR_MAX;
    return 0;
}
#endif

#endif
