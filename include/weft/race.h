/**
 * @file
 * Races: several calls at once, of which the first to end wins.
 */
#ifndef WEFT_RACE_H
#define WEFT_RACE_H

#include <stdbool.h>
#include <weft/keywords.h>

/**
 * `long result = await weft_race(&winner, CALL, CALL...)` runs from two to eight calls, each as a
 * task. When the first ends, the others are cancelled and waited for. Its index goes to the
 * `size_t` that `winner` points to, unless that is NULL.
 *
 * A loser takes nothing with the operation that it waits in, even if that was ready in the same
 * turn: its item, bytes, datagram, signal, permit or connection stays where it was, and its send on
 * a channel is not made. So receives and reads may share one buffer, and accepts and connects one
 * pointer. What cannot be held back, such as a running job, a request to a server or part of a
 * write, `weft_race_into` reports. Being a task, a call cannot lock a mutex for the caller.
 *
 * @return the winner's result as the nearest `long`, 0 if it is `void`. -EBADF if a handle that a
 *         call was using is closed before the race returns; the index is that call's, unless
 *         another has succeeded beyond recall, such as a send that was taken. -ECANCELED if the
 *         caller was cancelled and all the calls ended so; the index is then the number of calls.
 */
#define weft_race(winner, ...) weft_race_into(winner, NULL, __VA_ARGS__)

/**
 * `long result = await weft_race_into(&winner, results, CALL, CALL...)` is `weft_race`, and also
 * stores the result of every call, in order, in the array of `long` at `results`. For a `void` call
 * that is 0, or -ECANCELED if it was cancelled before it ended.
 */
#define weft_race_into(winner, results, ...)                                                       \
    WEFT__HAND_TO(weft__race)                                                                      \
    (winner, results,                                                                              \
     WEFT__CALLS(WEFT__NINTH(__VA_ARGS__, WEFT__RACE8, WEFT__RACE7, WEFT__RACE6, WEFT__RACE5,      \
                             WEFT__RACE4, WEFT__RACE3, WEFT__RACE2,                                \
                             weft_race_needs_two_calls, )(__VA_ARGS__)))

/**
 * For an async function that gives a pointer through `output`, and starts it off as NULL:
 * `if (weft_race_may_clear(out)) *out = NULL;`. The calls of a race can then share that variable.
 *
 * @return false if the caller has lost a race to a call with the same `output`.
 */
WEFT__API bool weft_race_may_clear(const void *output);

/* By value, so that a race can itself be captured. Places after the last call are NULL. */
typedef struct weft__calls {
    weft__frame *each[8];
} weft__calls;

WEFT__API weft_async long weft__race(size_t *winner, long *results, weft__calls calls);

#ifdef __cplusplus
template <> struct weft__argument<weft__calls> {
    struct held {
        weft__captured *each[8];
    };
    static weft__calls give(const held &owners) {
        weft__calls calls = {};
        for (size_t i = 0; i < 8 && owners.each[i]; i++)
            calls.each[i] = weft__argument<weft__frame *>::give(owners.each[i]);
        return calls;
    }
};
#define WEFT__CALLS(...) (weft__argument<weft__calls>::held{{__VA_ARGS__}})
#else
#define WEFT__CALLS(...) ((weft__calls){{__VA_ARGS__}})
#endif
#define WEFT__NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define WEFT__RACE2(a, b) WEFT__CAPTURE(#a, a), WEFT__CAPTURE(#b, b)
#define WEFT__RACE3(a, ...) WEFT__CAPTURE(#a, a), WEFT__RACE2(__VA_ARGS__)
#define WEFT__RACE4(a, ...) WEFT__CAPTURE(#a, a), WEFT__RACE3(__VA_ARGS__)
#define WEFT__RACE5(a, ...) WEFT__CAPTURE(#a, a), WEFT__RACE4(__VA_ARGS__)
#define WEFT__RACE6(a, ...) WEFT__CAPTURE(#a, a), WEFT__RACE5(__VA_ARGS__)
#define WEFT__RACE7(a, ...) WEFT__CAPTURE(#a, a), WEFT__RACE6(__VA_ARGS__)
#define WEFT__RACE8(a, ...) WEFT__CAPTURE(#a, a), WEFT__RACE7(__VA_ARGS__)

#endif
