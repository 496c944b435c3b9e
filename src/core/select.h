/* What something needs in order to be an arm of a select. */
#ifndef WEFT_CORE_SELECT_H
#define WEFT_CORE_SELECT_H

#include "core/wait.h"
#include <weft/select.h>

typedef struct weft__arm weft__arm;

typedef struct weft__arm_kind {
    /* Whether the operation takes no waiting. An arm that has `enlist` may guess. */
    bool (*is_ready)(const weft__arm *arm);
    /* Does an operation that is ready, and returns its result. NULL if there is nothing to do.
     * An arm that has `enlist` gives -EAGAIN, with nothing done, if it was not ready after all. */
    int (*perform)(const weft__arm *arm);
    /* Where the arm waits. Whoever serves the queue does the operation and wakes the waiter, just
     * as for a task that waits alone. NULL if it has no queue. */
    weft__list *(*queue)(const weft__arm *arm);
    /* Instead of `queue`, for an arm that only gets hints: puts its waiter in a list, and returns 0
     * or an error, with which the arm is chosen. A wake with an error chooses it too. A wake with 0
     * leads to `perform`, and perhaps to `enlist` again, outside any task. */
    int (*enlist)(weft__arm *arm, weft_loop *loop);
    /* Follows once, when the select is decided and the waiter is off its list, if `enlist` was ever
     * called, with whatever result. It may be NULL. */
    void (*withdraw)(weft__arm *arm, weft_loop *loop);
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
        int fd;
    };
    /* The kind's own, such as where a second result goes. */
    void *extra;
    /* The select that is waiting with it, or NULL. */
    struct weft__selection *selection;
    bool enlisted;
    /* Its guess was wrong in this select. */
    bool tried;
};

/* The arm is never chosen if `object` is NULL. */
weft_arm weft__arm_new(const weft__arm_kind *kind, void *object, void *item, size_t item_size);

/* Takes the members that a kind sets: `kind`, `object`, `waiter.data`, the union and `extra`. */
weft_arm weft__arm_wrap(weft__arm arm);

#endif
