/**
 * @file
 * Mutexes, semaphores and conditions, for the tasks of one thread.
 *
 * Code without an await is never interrupted, so only what spans an await needs a lock. Each of
 * these starts zeroed, needs no freeing, and must not move or go away while it is in use. Waiters
 * are served in the order in which they came, and no newcomer overtakes them.
 */
#ifndef WEFT_LOCK_H
#define WEFT_LOCK_H

#include <weft/keywords.h>

/** It belongs to the task that locked it, which must unlock it before it ends. */
typedef struct weft_mutex {
    void *weft__private[4];
} weft_mutex;

/**
 * Locks `mutex`, waiting until it is free.
 *
 * @return 0; -ECANCELED, with the mutex not locked; -EDEADLK if the caller holds it already.
 */
WEFT__API weft_async int weft_mutex_lock(weft_mutex *mutex);

/**
 * Locks `mutex` if it is free. It takes no notice of cancellation.
 *
 * @return 0; -EAGAIN if another task holds it; -EDEADLK if the caller does; -EPERM outside a task.
 */
WEFT__API int weft_mutex_try_lock(weft_mutex *mutex);

/** @return 0; -EPERM, with nothing changed, if the caller does not hold it. */
WEFT__API int weft_mutex_unlock(weft_mutex *mutex);

/** A count of permits, which starts at zero. */
typedef struct weft_semaphore {
    void *weft__private[4];
} weft_semaphore;

/**
 * Takes a permit, waiting until there is one.
 *
 * @return 0; -ECANCELED, with none taken.
 */
WEFT__API weft_async int weft_semaphore_acquire(weft_semaphore *semaphore);

/** Takes a permit if there is one. Needs no task. @return 0; -EAGAIN if there is no permit. */
WEFT__API int weft_semaphore_try_acquire(weft_semaphore *semaphore);

/**
 * Adds `count` permits: the first ones, or those that were taken. Needs no task.
 *
 * @return 0; -EOVERFLOW, with nothing changed, if there would be more than `SIZE_MAX`.
 */
WEFT__API int weft_semaphore_release(weft_semaphore *semaphore, size_t count);

/** @return how many permits could be taken now. */
WEFT__API size_t weft_semaphore_available(const weft_semaphore *semaphore);

/** A queue of tasks that wait for some state to change. */
typedef struct weft_condition {
    void *weft__private[4];
} weft_condition;

/**
 * Unlocks `mutex`, waits for a signal, and locks `mutex` again, also if it was cancelled. Other
 * tasks may run between the signal and the return, so test the state in a loop. `mutex` may be
 * NULL.
 *
 * @return 0; -ECANCELED, with no signal used up; -EPERM if the caller does not hold `mutex`.
 */
WEFT__API weft_async int weft_condition_wait(weft_condition *condition, weft_mutex *mutex);

/** These wake the longest waiter, or all of them. With none, the signal is not remembered. */
WEFT__API void weft_condition_signal(weft_condition *condition);
WEFT__API void weft_condition_broadcast(weft_condition *condition);

#endif
