/**
 * @file
 * Coroutines: plain code runs an async function step by step, with no loop to set up.
 *
 * A step runs the function, and any tasks that it has spawned, until each has emitted an item with
 * `weft_emit`, called `weft_yield`, begun to wait, or ended. It may wait for events, channels and
 * locks that the driver serves between steps. Its deadlines are looked at once in each step. A wait
 * that needs a loop gives -ENOTSUP: sleeping, `weft_wait`, wakers and I/O.
 */
#ifndef WEFT_COROUTINE_H
#define WEFT_COROUTINE_H

#include <stdbool.h>
#include <weft/generator.h>

typedef struct weft_coroutine weft_coroutine;

/**
 * `weft_coroutine *weft_coroutine_new(item_size, CALL)` evaluates the arguments of CALL now. The
 * call starts at the first step. `item_size` is 0 if it emits nothing. Never NULL: its memory is a
 * frame's.
 */
#define weft_coroutine_new(...)                                                                    \
    WEFT__HAND_TO(weft__coroutine_new)(WEFT__CAPTURE_LAST(#__VA_ARGS__, __VA_ARGS__))

/**
 * `int weft_coroutine_next(coroutine, &item)` takes a step, and the item that it emits.
 *
 * @return 0; -EAGAIN if it stopped without an item; -EPIPE once CALL has ended; -EINVAL if the item
 * has the wrong size.
 */
#define weft_coroutine_next(coroutine, ...)                                                        \
    weft__coroutine_next(coroutine, WEFT__SIZED(__VA_ARGS__))

/** Takes a step, and drops any item. @return whether there is more to run. */
WEFT__API bool weft_coroutine_resume(weft_coroutine *coroutine);

/** @return whether CALL has ended. */
WEFT__API bool weft_coroutine_done(const weft_coroutine *coroutine);

/** @return the result of CALL as the nearest `long`; 0 if it is `void` or has not ended. */
WEFT__API long weft_coroutine_result(const weft_coroutine *coroutine);

/**
 * Cancels the coroutine, runs it to its end and frees it. A call that had not started runs too, so
 * its defers always do. It never blocks: a grace that would have to be waited out ends at once.
 * NULL does nothing.
 */
WEFT__API void weft_coroutine_free(weft_coroutine *coroutine);

WEFT__API weft_coroutine *weft__coroutine_new(size_t item_size, weft__frame *call);
WEFT__API int weft__coroutine_next(weft_coroutine *coroutine, void *item, size_t size);

#endif
