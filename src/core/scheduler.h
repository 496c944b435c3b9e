/* One turn of a loop's ready tasks. */
#ifndef WEFT_CORE_SCHEDULER_H
#define WEFT_CORE_SCHEDULER_H

#include "core/runtime.h"

/* Runs the loop's ready tasks until there is none, or it is time to check timers and I/O. */
void weft__run_tasks(weft_loop *loop);

/* Whether the running task has finished an operation since it was resumed. */
bool weft__has_spent_budget(void);

/* Makes the running task the last of its turn. */
void weft__end_turn(void);

#endif
