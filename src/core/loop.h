/* Running and ending a loop, for the parts of the library that keep one of their own. */
#ifndef WEFT_CORE_LOOP_H
#define WEFT_CORE_LOOP_H

#include "core/runtime.h"

/* Each `caller` is the public function to name in a message. */

void weft__loop_open(weft_loop *loop, const weft_loop_options *options);

/* Cancels the groups and generators that objects own. */
void weft__loop_cancel_owned(weft_loop *loop);

/* Cancels the tasks, runs them to their ends and releases what the loop holds. */
void weft__loop_close(weft_loop *loop, const char *caller);

/* Runs until `*count` is zero, and returns 0; or -EDEADLK if nothing can wake a task. */
int weft__loop_run_while(weft_loop *loop, const size_t *count, const char *caller);

/* As `weft__loop_run_while`, but a deadlock first calls `on_deadlock`. */
int weft__loop_finish(weft_loop *loop, const size_t *count, const char *caller);

void weft__loop_run_ready(weft_loop *loop, const char *caller);

/* Runs `call` on a loop of its own, and stores its result. Returns 0 or -EDEADLK. */
int weft__run_alone(const weft_loop_options *options, weft__frame *call, int *result);

#endif
