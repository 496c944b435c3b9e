/*
 * The one way to wait. A primitive parks the task; whoever decides the wait, be it the primitive or
 * a cancel, wakes it with a result. That takes it off its queue, so nothing can decide it again.
 *
 * `weft__park` and `weft__finish` may suspend: return their result at once, or await them.
 */
#ifndef WEFT_CORE_WAIT_H
#define WEFT_CORE_WAIT_H

#include "core/runtime.h"
#include <weft/macros.h>

struct weft__wait_kind {
    /* The public call that waits, for messages. */
    const char *name;
    /* Called when the parked task is cancelled, and must wake it, now or later. It must not change
     * the tree of scopes. NULL for a wait that cannot be cancelled. */
    void (*cancel)(weft__waiter *waiter);
    /* Only for a waiter that is not a task's own, such as an arm of a select: is given the result
     * once the waiter is off its queue. */
    void (*wake)(weft__waiter *waiter, int result);
    /* Gives the task behind a waiter that has `wake`. NULL if there is no such task. */
    weft__task *(*task)(const weft__waiter *waiter);
    /* Takes back the success of a wait, whose task has lost its race before it could run. The wait
     * then gives -ECANCELED. NULL if the success stands. */
    void (*undo)(weft__task *task);
};

static inline bool weft__cancelled(void) {
    return weft__running()->scope->cancelled;
}

/* Why the task cannot start a wait that only a running loop can end, or 0. */
WEFT__SHARED int weft__loop_wait_error(void) {
    if (weft__cancelled())
        return -ECANCELED;
    return weft__current.loop->by_hand ? -ENOTSUP : 0;
}

/* Sends the task to the back of the ready queue, to go on with `result`. */
int weft__give_way(int result);

int weft__finish_slowly(int result);

/* Ends an operation that did not have to wait. If the task has used up its budget of operations or
 * its slice of time, others run first. */
WEFT__SHARED int weft__finish(int result) {
    if (__builtin_expect(--weft__this_thread.budget > weft__this_thread.budget_floor, 1))
        return result;
    return weft__finish_slowly(result);
}

int weft__finish_directly_slowly(void);

/* `weft__finish(0)` for a direct entry. */
static inline int weft__finish_directly(void) {
    if (__builtin_expect(--weft__this_thread.budget > weft__this_thread.budget_floor, 1))
        return 0;
    return weft__finish_directly_slowly();
}

bool weft__slice_is_over(void);

/* Whether `weft__finish` would not suspend. */
static inline bool weft__has_budget(void) {
    return weft__this_thread.budget > 1 &&
           !(weft__this_thread.budget_floor && weft__slice_is_over());
}

/* `weft__park` for a direct entry, which then gives `weft__waits`. */
static inline void weft__join_queue(weft__list *queue, const weft__wait_kind *kind, void *data) {
    weft__task *task = weft__running();
    task->waiter.kind = kind;
    task->waiter.data = data;
    if (queue)
        weft__list_append(queue, &task->waiter.node);
    else
        task->waiter.node.next = NULL;
}

/* Parks the task at the end of `queue`, or in no queue if that is NULL, until it is woken. Check
 * `weft__cancelled` first: a cancel that came before the park does not reach it. */
WEFT__SHARED int weft__park(weft__list *queue, const weft__wait_kind *kind, void *data) {
    weft__join_queue(queue, kind, data);
    weft__suspend(weft__this_thread.task);
    return 0;
}

/* Parks the task if an attempt gave -EAGAIN, and otherwise ends the operation with its result. */
static inline int weft__finish_or_park(int result, weft__list *queue, const weft__wait_kind *kind,
                                       void *data) {
    return result == -EAGAIN ? weft__park(queue, kind, data) : weft__finish(result);
}

static inline void weft__end_wait(weft__waiter *waiter, int result) {
    weft__task *task = weft__task_of(waiter);
    waiter->kind = NULL;
    task->result = result;
    weft__make_ready(task->scope->loop, task);
}

/* `weft__wake`, for the own waiter of a task of the running `loop`, which is in a queue. */
static inline void weft__wake_in(weft_loop *loop, weft__waiter *waiter, int result) {
    weft__list_remove(&waiter->node);
    waiter->kind = NULL;
    weft__task_of(waiter)->result = result;
    weft__enqueue(loop, weft__task_of(waiter));
}

/* Decides a wait and queues its task. */
WEFT__SHARED void weft__wake(weft__waiter *waiter, int result) {
    if (waiter->node.next)
        weft__list_remove(&waiter->node);
    const weft__wait_kind *kind = waiter->kind;
    /* The analyzer cannot see that a woken waiter has left its queue, and wakes it twice. */
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
    if (WEFT__RARELY(kind->wake != NULL)) {
        waiter->kind = NULL;
        kind->wake(waiter, result);
    } else {
        weft__end_wait(waiter, result);
    }
}

/* The longest waiter of `queue`, or NULL. */
static inline weft__waiter *weft__first_waiter(const weft__list *queue) {
    return (weft__waiter *)weft__list_first(queue);
}

/* Copies an item to or from a waiter. Most are an integer or a pointer, and need no call. */
static inline void weft__copy_item(void *to, const void *from, size_t size) {
    if (size == sizeof(uint64_t))
        __builtin_memmove(to, from, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        __builtin_memmove(to, from, sizeof(uint32_t));
    else
        __builtin_memmove(to, from, size);
}

void weft__wake_all(weft__list *queue, int result);

/* The `cancel` of a wait that has nothing to undo. */
void weft__wake_cancelled(weft__waiter *waiter);

/* The `undo` of a wait that takes nothing itself, but lets its caller go on to take something. */
void weft__undo_nothing(weft__task *task);

/*
 * A primitive that needs no frame of its own still has to store its arguments when it must stop.
 * This defines the body of such a frame, `f`: once started, it makes the call again.
 */
#define WEFT__RETRY(name, call)                                                                    \
    WEFT_BEGIN(name, f)                                                                            \
        weft__result_##name result;                                                                \
        WEFT_AWAIT_TO(result, call);                                                               \
        WEFT_RETURN(result);                                                                       \
    WEFT_END

/*
 * `WEFT__RETRY` for a primitive that tasks call in their inner loops, given its parameters and
 * their names in parentheses. It also defines `name_stopped`, for the primitive to return when it
 * must stop. Being out of line, that costs the usual path no registers.
 */
#define WEFT__HOT_RETRY(name, call, parameters, arguments)                                         \
    WEFT__RETRY(name, call)                                                                        \
    static __attribute__((noinline)) int name##_stopped parameters {                               \
        return WEFT_START(name, WEFT__LIST arguments);                                             \
    }
#define WEFT__LIST(...) __VA_ARGS__

#endif
