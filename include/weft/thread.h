/**
 * @file
 * A loop on each of several threads.
 */
#ifndef WEFT_THREAD_H
#define WEFT_THREAD_H

#include <weft/loop.h>

/** Runs on the loop of one thread. The threads' indexes count from 0. */
typedef weft_async int weft_thread_function(size_t index, void *argument);

/** Zero means the default for each member. */
typedef struct weft_threads_options {
    /** The options of each thread's loop. */
    const weft_loop_options *loop;
    /** Ties each thread to one of the process's cores, in turn. The threads and processes that it
     *  starts inherit that, its pools' too. Linux only. */
    bool pin;
} weft_threads_options;

/**
 * Starts `count` threads, or `weft_core_count()` if that is 0, runs `function` on a loop in each as
 * `weft_run` would, and waits until all have ended. The threads have the caller's signal mask.
 * `options` may be NULL.
 *
 * Cancelling the caller cancels every `function`, and so does the first negative result. The call
 * still waits for them, so they may borrow the caller's variables. A thread that nothing else can
 * wake waits for such a cancel. Once all that remain do, they no longer keep the caller's loop from
 * reporting a deadlock.
 *
 * A `function` that forks must end the child with `exec` or `_exit`: returning there stops it with
 * a message.
 *
 * @return the first negative result of a `function` other than -ECANCELED, or the -ENOMEM, -EMFILE
 *         or -ENFILE of a thread that could not set its loop up; otherwise -ECANCELED if a
 *         `function` gave that or the caller was cancelled; otherwise 0. With no `function` run:
 *         -EAGAIN if a thread could not be started; -EINVAL for more than 8192; -ENOTSUP in a
 *         coroutine, or for `pin` on a system without it; the system's error if it refuses `pin`;
 *         -ENOMEM, -EMFILE or -ENFILE; -ECANCELED.
 */
WEFT__API weft_async int weft_run_threads(size_t count, weft_thread_function *function,
                                          void *argument, const weft_threads_options *options);

/**
 * @return how many cores the process may use, at least 1. On Linux that follows its affinity, and
 *         the CPU quotas of its cgroup and those above it, rounded up; elsewhere it is all that are
 *         online.
 */
WEFT__API size_t weft_core_count(void);

#endif
