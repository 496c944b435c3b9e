/*
 * The library's own blocking work, on the running loop's threads for each `weft__job_class`. All
 * three are async calls, to be awaited, and spend the task's budget.
 */
#ifndef WEFT_THREAD_POOL_H
#define WEFT_THREAD_POOL_H

#include "core/runtime.h"
#include <weft/pool.h>

/* The kinds of blocking work. Each has threads of its own, so that one cannot stall another. */
typedef enum weft__job_class {
    WEFT__USER_JOBS,
    WEFT__FILE_JOBS,
    WEFT__LOOKUP_JOBS,
    WEFT__JOB_CLASSES
} weft__job_class;

/* `weft_blocking` for any class, with the same results. */
long weft__offload(weft__job_class job_class, weft_blocking_function *function, void *argument);

/* Always runs `function`, once, and gives its result: also in a cancelled task, and on the calling
 * thread if no other can be had, as in a coroutine. */
long weft__offload_uncancellable(weft__job_class job_class, weft_blocking_function *function,
                                 void *argument);

/*
 * `weft__offload` for a job that borrows nothing, so that a cancel need not wait for it. After
 * -ECANCELED, which `function` itself must not return, `argument` is no longer the caller's:
 * `release` gets it, on any thread, whether or not `function` ran. After any other result it is
 * still the caller's. Nothing waits for an abandoned job: its thread no longer counts towards the
 * class's limit, and may outlive the loop.
 */
long weft__offload_abandonable(weft__job_class job_class, weft_blocking_function *function,
                               void *argument, void (*release)(void *argument));

#endif
