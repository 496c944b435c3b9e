/* What something needs in order to be an arm of a select. */
#ifndef WEFT_CORE_SELECT_H
#define WEFT_CORE_SELECT_H

#include "core/wait.h"
#include <weft/select.h>

typedef struct weft__arm weft__arm;

typedef struct weft__arm_kind {
    /* Whether the operation takes no waiting. */
    bool (*is_ready)(const weft__arm *arm);
    /* Does an operation that is ready, and returns its result. NULL if there is nothing to do. */
    int (*perform)(const weft__arm *arm);
    /* Where the arm waits. Whoever serves the queue does the operation and wakes the waiter, just
     * as for a task that waits alone. NULL if it has no queue. */
    weft__list *(*queue)(const weft__arm *arm);
} weft__arm_kind;

struct weft__arm {
    /* Its `data` is the item. */
    weft__waiter waiter;
    /* NULL for an arm that is never chosen. */
    const weft__arm_kind *kind;
    void *object;
    union {
        size_t item_size;
        int64_t deadline;
    };
    /* The select that is waiting with it, or NULL. */
    struct weft__selection *selection;
};

/* The arm is never chosen if `object` is NULL. */
weft_arm weft__arm_new(const weft__arm_kind *kind, void *object, void *item, size_t item_size);

#endif
