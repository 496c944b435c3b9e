/* A nursery's begin and end. scheduler.c cancels its block when a task fails. */
#include <weft/nursery.h>

#include "core/group.h"

void weft_nursery_begin(weft_group *handle) {
    weft_group_begin(handle);
    handle->weft__tasks->is_nursery = true;
}

WEFT_FRAME(int, weft_nursery_end) {
    weft_group *handle;
};

int weft__nursery_end(weft_group *handle) {
    return WEFT_START(weft_nursery_end, handle);
}

WEFT_BEGIN(weft_nursery_end, f)
    if (!f->handle->weft__tasks)
        WEFT_RETURN(0);
    if (!f->handle->weft__tasks->is_nursery)
        weft__fatal("WEFT_NURSERY_END", "the group is not from weft_nursery_begin", "");
    WEFT_AWAIT(weft__group_drain(f->handle->weft__tasks, "WEFT_NURSERY_END"));
    int failure = f->handle->weft__tasks->result;
    weft__group_release(f->handle, "WEFT_NURSERY_END");
    WEFT_RETURN(failure == -ECANCELED ? 0 : failure);
WEFT_END
