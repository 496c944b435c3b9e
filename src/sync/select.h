/* What something needs in order to be an arm of a select. */
#ifndef WEFT_SYNC_SELECT_H
#define WEFT_SYNC_SELECT_H

#include "core/lifetime.h"
#include <weft/select.h>

typedef struct weft__arm weft__arm;

typedef struct weft__arm_kind {
    /* Called when a select begins. It may be NULL. */
    void (*begin)(weft__arm *arm);
    /* Whether the operation takes no waiting. It may guess. */
    bool (*is_ready)(const weft__arm *arm);
    /* Does an operation that is ready, in the selecting task, and returns its result: -EAGAIN, with
     * nothing done, if it was not ready after all. NULL if there is nothing to do. */
    int (*perform)(const weft__arm *arm);
    /* Where the arm waits. Whoever serves the queue does the operation and wakes the waiter, just
     * as for a task that waits alone. NULL if it has no queue. */
    weft__list *(*queue)(const weft__arm *arm);
    /* Puts back what the queue's server handed the arm, and says whether it could. May be NULL. */
    bool (*undo)(const weft__arm *arm);
    /* Instead of `queue`, for an arm that only gets hints: puts its waiter in a list, and returns 0
     * or an error, with which the arm is chosen. A wake with an error chooses it too. A wake with 0
     * leads to `perform`, and perhaps to `enlist` again. */
    int (*enlist)(weft__arm *arm, weft_loop *loop);
    /* Follows once, when the select is decided and the waiter is off its list, if `enlist` was ever
     * called, with whatever result. It may be NULL. */
    void (*withdraw)(weft__arm *arm, weft_loop *loop);
    /* The object's lifetime. A close ends the select with -EBADF; for a kind that has `undo`, it
     * only rules the undo out. It may be NULL. */
    weft__lifetime *(*lifetime)(const weft__arm *arm);
} weft__arm_kind;

struct weft__arm {
    /* The waiter's `data` is the item. */
    weft__waiter waiter;
    /* NULL for an arm that is never chosen. */
    const weft__arm_kind *kind;
    void *object;
    union {
        size_t item_size;
        int64_t deadline;
        int fd;
        size_t times_set;
    };
    /* For the kind's own use, such as where a second result goes. */
    void *extra;
    weft__guard guard;
    /* The select that is using the arm, or NULL. */
    struct weft__selection *selection;
    /* The select tries its arms in a random order, of which each arm stores one place. */
    uint32_t order;
    bool enlisted;
    /* The arm's deadline has passed, and a select has let any other ready arm go first once. */
    bool has_yielded;
    /* The arm has had a hint. For a kind that queues for a call lock, it then holds that lock. */
    bool has_lock;
};

/* Takes the members that a kind sets: `kind`, `object`, `waiter.data`, the union and `extra`. */
static inline weft_arm weft__arm_wrap(weft__arm arm) {
    weft_arm handle = {{0}};
    __builtin_memcpy(&handle, &arm, sizeof arm);
    return handle;
}

/* The arm is never chosen if `object` is NULL. */
static inline weft_arm weft__arm_new(const weft__arm_kind *kind, void *object, void *item,
                                     size_t item_size) {
    return weft__arm_wrap((weft__arm){.waiter.data = item,
                                      .kind = object ? kind : NULL,
                                      .object = object,
                                      .item_size = item_size});
}

/* Does `arm` for the running task, which is a racer. Return the result at once. */
static inline int weft__select_as_racer(weft_arm arm) {
    return weft__running_racer()->rivalry->select(arm);
}

#endif
