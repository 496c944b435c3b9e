#ifndef WEFT_CORE_GROUP_H
#define WEFT_CORE_GROUP_H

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

#endif
