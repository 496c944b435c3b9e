/* The loop, for the parts of the core that keep one of their own. */
#ifndef WEFT_CORE_LOOP_H
#define WEFT_CORE_LOOP_H

#include "core/runtime.h"

/* Each `caller` is the public function to name in a message. */

void weft__loop_open(weft_loop *loop, const weft_loop_options *options);

/* Cancels the groups and generators that objects own. */
void weft__loop_cancel_owned(weft_loop *loop);

/* Cancels the tasks, runs them to their ends and releases what the loop holds. */
void weft__loop_close(weft_loop *loop, const char *caller);

/* Runs until `*count` is zero. Returns 0, or else calls `on_deadlock` and returns -EDEADLK. */
int weft__loop_finish(weft_loop *loop, const size_t *count, const char *caller);

void weft__loop_run_ready(weft_loop *loop, const char *caller);

/* Stops the program, whose `async int main` can never end. */
_Noreturn void weft__main_deadlocked(void);

#endif
