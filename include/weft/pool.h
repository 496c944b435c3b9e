/**
 * @file
 * Pools of threads, on which a task runs a function that blocks or computes for long.
 *
 * Threads start when jobs need them, and end after a time without work. A job runs with the signal
 * mask that its caller's thread had at the call; between jobs, a thread has signals blocked.
 *
 * In the child of a `fork`, every pool starts afresh, with no threads and no jobs. A job that forks
 * must end the child with `exec` or `_exit`: returning there stops it with a message.
 */
#ifndef WEFT_POOL_H
#define WEFT_POOL_H

#include <stdbool.h>
#include <weft/keywords.h>

/**
 * A plain function that runs on a pool's thread, where it must not touch any loop's tasks or
 * handles, except through `weft_blocking_await`. It reports a failure as Weft does, with a negative
 * errno value.
 */
typedef long weft_blocking_function(void *argument);

/**
 * Runs `function(argument)` on the loop's own pool, which `blocking_threads` in `weft_loop_options`
 * bounds. Jobs start in the order in which they came. A job that has started is always waited for,
 * so it may borrow the caller's variables, and its result stands even if the caller is cancelled.
 *
 * @return the result of `function`. Otherwise it never ran: -ECANCELED; -EAGAIN if the pool has no
 *         thread and cannot start one; -ENOMEM, -EMFILE or -ENFILE; -ENOTSUP in a coroutine.
 */
WEFT__API weft_async long weft_blocking(weft_blocking_function *function, void *argument);

/**
 * For a `weft_blocking_function` that can stop early. It should then return -ECANCELED, which
 * `weft_timeout` turns into -ETIMEDOUT as usual.
 *
 * @return whether the task that waits for this thread's job is cancelled. False outside a job.
 */
WEFT__API bool weft_blocking_cancelled(void);

/** An async function that a job has its task run. */
typedef weft_async long weft_blocking_callback(void *argument);

/**
 * A plain function for a job, at any depth: has the task that waits for the job run
 * `callback(argument)`, and blocks until that has returned. The callback runs as if it were awaited
 * in place of `weft_blocking`, so it may use the task's handles, and the task's deadlines and
 * cancels apply. It always runs to its end, also in a task that is cancelled already.
 *
 * The job keeps its place in the pool meanwhile. Its thread runs any job that the callback starts
 * on the same pool and no other thread takes, so a full pool does not hold the callback up.
 *
 * @return the result of `callback`. Otherwise it never ran: -EPERM if the thread is not running a
 *         job; -ENOTSUP in a simulation, where a job has no thread to block.
 */
WEFT__API long weft_blocking_await(weft_blocking_callback *callback, void *argument);

/** Threads for one kind of job, which then neither waits for other kinds nor holds them up. */
typedef struct weft_pool weft_pool;

/** Zero means the default for each member. */
typedef struct weft_pool_options {
    /** The most jobs that run at once. Default: 16. */
    size_t threads;
    /** How long a thread waits for a job before it ends. Default: 10 s; negative for not at all. */
    int64_t idle_time;
} weft_pool_options;

/**
 * Makes a pool, which any number of loops on any threads may share. `options` may be NULL.
 *
 * @return the pool, or NULL for lack of memory.
 */
WEFT__API weft_pool *weft_pool_new(const weft_pool_options *options);

/** `weft_blocking` on `pool`, with the same results and the same answer to a cancel. */
WEFT__API weft_async long weft_pool_run(weft_pool *pool, weft_blocking_function *function,
                                        void *argument);

/**
 * Ends the threads of `pool`, joins them and frees it. NULL does nothing. Every `weft_pool_run` on
 * it must have returned: one that has not stops the program.
 */
WEFT__API void weft_pool_free(weft_pool *pool);

#endif
