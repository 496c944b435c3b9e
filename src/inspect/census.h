/* The tasks of some groups, sorted into runs of those that look alike. */
#ifndef WEFT_INSPECT_CENSUS_H
#define WEFT_INSPECT_CENSUS_H

#include "core/runtime.h"

/* A group, and what the scopes round it mean for its tasks. */
typedef struct weft__census_group {
    const weft__scope *scope;
    /* WEFT_FOREVER for none. */
    int64_t deadline;
    /* The function in whose frame the group lies, or NULL. */
    const char *holder;
} weft__census_group;

typedef struct weft__census_task {
    const weft__task *task;
    /* The outermost scope that the task has begun, or NULL. */
    const weft__scope *first_scope;
    /* When the task's group will be cancelled, and when the task itself will. */
    int64_t group_deadline;
    int64_t deadline;
    size_t open_groups;
    bool is_shielded;
    /* The task's place in the groups' lists, and the place of the first task that is like it. */
    size_t order;
    size_t kind;
} weft__census_task;

/* Lists the tasks, with those of a kind side by side. The caller frees `*out`. Returns their
 * number or -ENOMEM. */
ptrdiff_t weft__census_take(weft__census_task **out, const weft__census_group *groups,
                            size_t count);

/* Stores the `open_groups` of the task, outermost first, `stride` apart. */
void weft__census_groups(const weft__census_task *entry, weft__census_group *out, size_t stride);

#endif
