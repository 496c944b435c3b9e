/**
 * @file
 * A trace of a loop's tasks, their waits and who woke whom, in Chrome's trace event format, which
 * Perfetto opens. Call these on the loop's thread, from a task or from plain code.
 */
#ifndef WEFT_TRACE_H
#define WEFT_TRACE_H

#include <stdio.h>
#include <weft/loop.h>

/** Zero means the default for each member. */
typedef struct weft_trace_options {
    /** The bytes that hold events. Once they are full, each new event replaces the oldest. A task
     *  switch takes about 100. Default: 16 MiB; at least 1 KiB. */
    size_t memory_limit;
} weft_trace_options;

/**
 * Records what the tasks of `loop` do, from the next task switch on. `options` may be NULL. The
 * trace points to the names of functions, so unload no library of async functions while it is on.
 *
 * @return 0; -EALREADY if `loop` is being traced; -EINVAL for bad options; -ENOMEM.
 */
WEFT__API int weft_trace_start(weft_loop *loop, const weft_trace_options *options);

/**
 * Writes the events so far to `out`, as one JSON document whose times count from the start of the
 * trace, and goes on recording. It blocks while it writes, needs up to as much memory again as the
 * events take, and flushes `out`.
 *
 * @return 0; -EINVAL if `loop` is not being traced; -ENOMEM, with nothing written; -EIO if `out`
 *         has an error.
 */
WEFT__API int weft_trace_write(const weft_loop *loop, FILE *out);

/** Ends the trace of `loop`, if there is one, and drops its events. So does the loop's end. */
WEFT__API void weft_trace_stop(weft_loop *loop);

#endif
