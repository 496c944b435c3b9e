#include "core/frame.h"
#include "core/group.h"
#include "core/task.h"
#include <weft/macros.h>

void weft__spawn(weft_group *handle, weft__frame *call) {
    weft__group *group = weft__group_tasks(handle, "weft_spawn");
    weft__task *task = weft__alloc_quickly(sizeof *task);
    if (task)
        weft__task_start_in(task, group, call);
    else
        weft__task_start(group, call);
}

bool weft__has_room(weft_group *handle) {
    return weft__allocator_used() <
           weft__group_tasks(handle, "weft_try_spawn")->scope.loop->options.memory_limit;
}

WEFT_FRAME(long, weft_spawn_into) {
    weft__frame *call;
    void *result;
    size_t size;
};

WEFT_BEGIN(weft_spawn_into, f)
    WEFT_AWAIT(weft__call(f->call));
    long result = weft__call_result();
    if (f->size == sizeof(int))
        *(int *)f->result = weft__nearest_int(result);
    else
        *(long *)f->result = result;
    WEFT_RETURN(result);
WEFT_END

void weft__spawn_into(weft_group *handle, void *result, size_t size, weft__frame *call) {
    weft__task_start(weft__group_tasks(handle, "weft_spawn_into"),
                     WEFT__CAPTURE_ANY(WEFT_START(weft_spawn_into, call, result, size), ""));
}
