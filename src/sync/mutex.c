/* Mutexes, and the conditions that go with them. */
#include <weft/lock.h>

#include "core/wait.h"

typedef struct mutex {
    weft__list waiters;
    weft__task *holder;
} mutex;

_Static_assert(sizeof(mutex) <= sizeof(weft_mutex), "the public type must hold the private one");
_Static_assert(sizeof(weft__list) <= sizeof(weft_condition), "a condition is a list of waiters");

static void grant(mutex *self, weft__task *task) {
    self->holder = task;
    task->mutexes_held++;
}

int weft_mutex_try_lock(weft_mutex *handle) {
    mutex *self = (mutex *)handle;
    if (!weft__running())
        return -EPERM;
    if (self->holder)
        return self->holder == weft__running() ? -EDEADLK : -EAGAIN;
    grant(self, weft__running());
    return 0;
}

/* The mutex goes straight to the next waiter, so that no newcomer can take it first. */
static void pass_on(mutex *self) {
    self->holder->mutexes_held--;
    self->holder = NULL;
    weft__waiter *next = weft__first_waiter(&self->waiters);
    if (next) {
        grant(self, weft__task_of(next));
        weft__wake(next, 0);
    }
}

int weft_mutex_unlock(weft_mutex *handle) {
    mutex *self = (mutex *)handle;
    if (!self->holder || self->holder != weft__running())
        return -EPERM;
    pass_on(self);
    return 0;
}

static void undo_lock(weft__task *task) {
    pass_on(task->waiter.data);
}

/* After a broadcast this wakes a later waiter for nothing, which a condition may do. */
static void undo_signal(weft__task *task) {
    weft_condition_signal(task->waiter.data);
}

WEFT_FRAME(int, weft_mutex_lock) {
    weft_mutex *mutex;
};

int weft_mutex_lock(weft_mutex *handle) {
    static const weft__wait_kind locking = {
        .name = "weft_mutex_lock", .cancel = weft__wake_cancelled, .undo = undo_lock};
    if (weft__must_stop())
        return WEFT_START(weft_mutex_lock, handle);
    int result = weft__cancelled() ? -ECANCELED : weft_mutex_try_lock(handle);
    return weft__finish_or_park(result, &((mutex *)handle)->waiters, &locking, handle);
}

WEFT__RETRY(weft_mutex_lock, weft_mutex_lock(f->mutex))

WEFT_FRAME(int, weft_condition_wait) {
    weft__list *waiters;
    weft_mutex *mutex;
    int result;
};

int weft_condition_wait(weft_condition *condition, weft_mutex *handle) {
    return WEFT_START(weft_condition_wait, (weft__list *)condition, handle);
}

WEFT_BEGIN(weft_condition_wait, f)
    static const weft__wait_kind waiting = {
        .name = "weft_condition_wait", .cancel = weft__wake_cancelled, .undo = undo_signal};
    static const weft__wait_kind relocking = {.name = "weft_condition_wait"};
    if (weft__cancelled())
        f->result = -ECANCELED;
    else if (f->mutex)
        f->result = weft_mutex_unlock(f->mutex);
    if (f->result < 0) {
        WEFT_AWAIT(weft__finish(0));
        WEFT_RETURN(f->result);
    }
    WEFT_AWAIT_TO(f->result, weft__park(f->waiters, &waiting, f->waiters));
    /* The caller's cleanup unlocks the mutex whatever the result, so this cannot be cancelled. */
    if (f->mutex && weft_mutex_try_lock(f->mutex) < 0)
        WEFT_AWAIT(weft__park(&((mutex *)f->mutex)->waiters, &relocking, NULL));
    WEFT_RETURN(f->result);
WEFT_END

void weft_condition_signal(weft_condition *condition) {
    weft__waiter *first = weft__first_waiter((weft__list *)condition);
    if (first)
        weft__wake(first, 0);
}

void weft_condition_broadcast(weft_condition *condition) {
    weft__wake_all((weft__list *)condition, 0);
}
