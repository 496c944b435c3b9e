#include "core/task.h"

#include "core/frame.h"
#include "core/scope.h"
#include "core/wait.h"

bool weft__is_group(weft__scope *scope) {
    (void)scope;
    return false;
}

void weft__group_attach(weft__group *group, weft__scope *parent) {
    *group = (weft__group){0};
    weft__scope_attach(&group->scope, parent);
    group->scope.holds_off = weft__is_group;
    if (!parent->outermost)
        group->scope.outermost = group;
}

void weft__task_start(weft__group *group, weft__frame *call) {
    weft__task *task = WEFT__NEW(weft__task);
    task->waiter.kind = NULL;
    task->scope = &group->scope;
    task->frame = call;
    task->grace_used = 0;
    task->result = 0;
    task->mutexes_held = 0;
    weft__list_append(&group->scope.tasks, &task->member);
    group->running++;
    group->scope.loop->task_count++;
    weft__make_ready(task);
}

static void end_task(weft__task *task, const char *function, long result) {
    if (task->scope->holds_off != weft__is_group)
        weft__port_fatal(function, "ended its task with a scope or group still open", "");
    if (task->mutexes_held > 0)
        weft__port_fatal(function, "ended its task with a mutex still locked", "");
    weft__group *group = WEFT__CONTAINER(task->scope, weft__group, scope);
    weft__list_remove(&task->member);
    WEFT__DELETE(weft__task, task);
    group->scope.loop->task_count--;
    if (result < 0 && group->result == 0) {
        group->result = weft__nearest_int(result);
        if (group->failfast)
            weft__scope_cancel(&group->scope);
    }
    if (--group->running == 0)
        weft__wake_all(&group->joiners, 0);
}

void weft__task_run(weft__task *task) {
    /* A result that fits here lets its frame go before the parent runs, which keeps the pool's
     * memory warm and shows a checker any use of the dead frame. */
    union {
        int narrow;
        long wide;
    } small = {.narrow = task->result};
    const void *awaited = &small;
    weft__frame *frame = task->frame;
    weft__frame *holds_result = NULL;
    for (;;) {
        const weft__function *function = frame->site->function;
        const void *result = function->resume(frame, awaited);
        if (holds_result)
            weft__frame_release(holds_result);
        if (!result)
            return;

        weft__frame *parent = frame->parent;
        holds_result = NULL;
        awaited = &small;
        if (function->result_size == sizeof small.narrow) {
            __builtin_memcpy(&small.narrow, result, sizeof small.narrow);
        } else if (function->result_size == sizeof small.wide) {
            __builtin_memcpy(&small.wide, result, sizeof small.wide);
        } else if (function->result_size != 0 && parent) {
            holds_result = frame;
            awaited = result;
        }
        if (!holds_result)
            weft__frame_release(frame);
        if (!parent) {
            end_task(task, function->name, weft__result_value(&small, function->result_size));
            return;
        }
        frame = parent;
    }
}
