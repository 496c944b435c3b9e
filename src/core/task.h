/* Starting tasks, and the groups that they start in. scheduler.c runs and ends them. */
#ifndef WEFT_CORE_TASK_H
#define WEFT_CORE_TASK_H

#include "core/allocator.h"
#include "core/runtime.h"

/* Sets up a group with no tasks, which a cancel of `parent` reaches. */
void weft__group_attach(weft__group *group, weft__scope *parent);

/* Queues a captured call as a task of `group`. */
void weft__task_start(weft__group *group, weft__frame *call);

/* Makes `task` a task of `group`, on its `loop`, that is in no queue. */
static inline void weft__task_set_up(weft__task *task, weft_loop *loop, weft__group *group,
                                     weft__frame *call) {
    task->waiter.kind = NULL;
    task->scope = &group->scope;
    task->frame = call;
    task->grace_used = 0;
    task->result = 0;
    task->mutexes_held = task->is_racer = task->is_followed = 0;
    weft__list_append(&group->scope.tasks, &task->member);
    group->running++;
    loop->task_count++;
}

/* As `weft__task_start`, in a `task` that the caller has allocated. */
static inline void weft__task_start_in(weft__task *task, weft__group *group, weft__frame *call) {
    weft_loop *loop = group->scope.loop;
    weft__task_set_up(task, loop, group, call);
    weft__make_ready(loop, task);
}

#endif
