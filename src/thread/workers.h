/* The threads of a pool, and its queue. */
#ifndef WEFT_THREAD_WORKERS_H
#define WEFT_THREAD_WORKERS_H

#include "thread/inbox.h"
#include <weft/pool.h>

typedef enum weft__job_state {
    WEFT__JOB_QUEUED,
    WEFT__JOB_RUNNING,
    WEFT__JOB_FINISHED
} weft__job_state;

typedef struct weft__job {
    weft__node node;
    /* Is posted once `result` is set. */
    weft__message finished;
    weft_blocking_function *function;
    void *argument;
    /* If set, a cancel abandons the running job, and its thread calls this instead of posting. */
    void (*discard)(struct weft__job *job);
    long result;
    weft__job_state state;
    _Atomic bool cancelled;
} weft__job;

/* Queues a job whose message is expected. Returns 0, or why no thread could be started for it. */
int weft__job_submit(weft_pool *pool, weft__job *job);

/* Returns the state in which it found the job. A queued one is out of the queue, and an abandoned
 * one is no longer the caller's; the message of either has been withdrawn. */
weft__job_state weft__job_cancel(weft_pool *pool, weft__job *job);

/* Counts the calls that may still cancel a job, which the pool must outlive. */
void weft__workers_count_calls(weft_pool *pool, int change);

#endif
