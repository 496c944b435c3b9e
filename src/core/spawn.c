#include "core/frame.h"
#include "core/group.h"
#include "core/scheduler.h"
#include "core/task.h"
#include "core/wait.h"

void weft__spawn(weft_group *handle, weft__frame *call) {
    weft__group *group = weft__group_tasks(handle, "weft_spawn");
    weft_loop *loop = group->scope.loop;
    weft__task *task =
        WEFT__RARELY(loop != weft__current.loop) ? NULL : weft__alloc_quickly(sizeof *task);
    if (!task) {
        weft__task_start(group, call);
        return;
    }
    weft__task_set_up(task, loop, group, call);
    weft__enqueue(loop, task);
}

bool weft__has_room(weft_group *handle) {
    size_t limit = weft__group_tasks(handle, "weft_try_spawn")->scope.loop->options.memory_limit;
    return weft__thread_memory.used < limit || weft__allocator_used() < limit;
}

WEFT_FRAME(void, weft_spawn_now) {
    weft__frame *call;
    weft_group *handle;
};

WEFT_BEGIN(weft_spawn_now, f)
    WEFT_AWAIT(weft__spawn_now(f->handle, f->call));
WEFT_END

static __attribute__((noinline)) void spawn_now_stopped(weft_group *handle, weft__frame *call) {
    WEFT_START(weft_spawn_now, call, handle);
}

void weft__spawn_now(weft_group *handle, weft__frame *call) {
    if (weft__must_stop()) {
        spawn_now_stopped(handle, call);
        return;
    }
    weft__group *group = weft__group_tasks(handle, "weft_spawn_now");
    /* Hooks time each task by itself, and another loop's task cannot run here. */
    if (WEFT__RARELY(group->scope.loop != weft__current.loop || group->scope.loop->observers)) {
        weft__task_start(group, call);
        weft__give_way(0);
        return;
    }
    weft__task *child = WEFT__NEW(weft__task);
    weft__task_set_up(child, group->scope.loop, group, call);
    weft__nesting outer = weft__nest(child, 0);
    int why = weft__follow_nested(child, call, weft__resume(call, 0));
    weft__unnest(outer);
    if (WEFT__RARELY(weft__has_to_follow(why)))
        weft__give_way(0);
    else
        weft__finish(0);
}
