#ifndef WEFT_CORE_GROUP_H
#define WEFT_CORE_GROUP_H

#include "core/allocator.h"
#include "core/cleanup.h"
#include "core/runtime.h"
#include <weft/group.h>

/* The wait of `weft_join`. Its data is the group's scope. */
extern const weft__wait_kind weft__joining;

/* The tasks of a group. Stops the program, naming `caller`, unless the group is in use. */
static inline weft__group *weft__group_tasks(weft_group *handle, const char *caller) {
    weft__group *tasks = handle->weft__tasks;
    if (!tasks || !tasks->scope.parent)
        weft__fatal(caller, "the group has not begun, or has ended", "");
    return tasks;
}

/* Cancels `tasks`, waits until they and their joiners are gone, and detaches them. It may suspend,
 * cannot be cancelled, and uses up none of the caller's grace. */
void weft__group_drain(weft__group *tasks, const char *caller);

/* Takes the running task out of the block of a group that has been drained, and frees the state. */
static inline void weft__group_release(weft_group *handle, const char *caller) {
    weft__held_group *self = (weft__held_group *)handle->weft__tasks;
    weft__cleanup_leave(&self->block, caller);
    handle->weft__tasks = NULL;
    WEFT__DELETE(weft__held_group, self);
}

#endif
