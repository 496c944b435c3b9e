/* The async functions that jobs have their tasks run. */
#ifndef WEFT_THREAD_CALLBACK_H
#define WEFT_THREAD_CALLBACK_H

#include "thread/workers.h"

/* An async call, for the task of `job`: runs the job's callback and stores its result there. */
void weft__callback_run(const weft__job *job);

/* The innermost callback of a job on `pool` that cannot end before the running task has left its
 * present scope, or NULL. */
weft__callback *weft__callback_around(const weft_pool *pool);

#endif
