/* The life of a task: its start, the trampoline that resumes it, and its end. */
#ifndef WEFT_CORE_TASK_H
#define WEFT_CORE_TASK_H

#include "core/runtime.h"

/* Sets up a group with no tasks, which a cancel of `parent` reaches. */
void weft__group_attach(weft__group *group, weft__scope *parent);

/* Queues a captured call as a task of `group`. */
void weft__task_start(weft__group *group, weft__frame *call);

/* Runs the thread's current task until it suspends or ends. */
void weft__task_run(weft__task *task);

/* The mark of a scope that is a `weft__group`. It holds nothing off. */
bool weft__is_group(weft__scope *scope);

#endif
