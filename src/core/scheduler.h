/* One turn of a loop's ready tasks. */
#ifndef WEFT_CORE_SCHEDULER_H
#define WEFT_CORE_SCHEDULER_H

#include "core/runtime.h"

/* Runs the loop's ready tasks until there is none, or it is time to check timers and I/O. */
void weft__run_tasks(weft_loop *loop);

/* What a task saves while it runs another on its own stack. */
typedef struct weft__nesting {
    weft__frame **task;
    size_t wanted;
} weft__nesting;

/* Makes `task` the running one. `wanted` is 0 unless its emits are to return to the caller. */
static inline weft__nesting weft__nest(weft__task *task, size_t wanted) {
    weft__nesting outer = {weft__this_thread.task, weft__this_thread.wanted};
    weft__this_thread.task = &task->frame;
    weft__this_thread.wanted = wanted;
    return outer;
}

static inline void weft__unnest(weft__nesting outer) {
    weft__this_thread.task = outer.task;
    weft__this_thread.wanted = outer.wanted;
}

/* The running task has been resumed by another, on that one's stack, and its `frame` has returned
 * `why`. Goes on with it until it suspends or ends, and returns which. Queues it if it is ready. */
int weft__follow_nested(weft__task *task, weft__frame *frame, int why);

/* Whether a task that has run another, with that outcome, must give way: the stack is deep, the
 * other's time is up, or it has started a race, whose calls go first. */
static inline bool weft__has_to_follow(int why) {
    return why == weft__gives_way || why == weft__bounces ||
           !weft__list_empty(&weft__current.loop->pressing);
}

_Noreturn void weft__stop_for_longjmp(void);

/* Whether the running task has finished an operation since it was resumed. */
bool weft__has_spent_budget(void);

/* Makes the running task the last of its turn. */
void weft__end_turn(void);

#endif
