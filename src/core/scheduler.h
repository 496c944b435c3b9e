/* One turn of a loop's ready tasks. */
#ifndef WEFT_CORE_SCHEDULER_H
#define WEFT_CORE_SCHEDULER_H

#include "core/runtime.h"

/* Runs ready tasks of the thread's loop until there is none, or timers and I/O are due a look. */
void weft__run_tasks(weft_loop *loop);

/* Whether the running task has finished an operation since it was resumed. */
bool weft__has_spent_budget(void);

/* Makes the running task the last of its turn. */
void weft__end_turn(void);

#endif
