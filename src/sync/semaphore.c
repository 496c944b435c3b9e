#include <weft/lock.h>

#include "core/wait.h"

/* A released permit goes straight to a waiter, so there are never both permits and waiters. */
typedef struct semaphore {
    weft__list waiters;
    size_t permits;
} semaphore;

_Static_assert(sizeof(semaphore) <= sizeof(weft_semaphore),
               "the public type must hold the private one");

int weft_semaphore_try_acquire(weft_semaphore *handle) {
    semaphore *self = (semaphore *)handle;
    if (self->permits == 0)
        return -EAGAIN;
    self->permits--;
    return 0;
}

static void give_back(weft__task *task) {
    weft_semaphore_release(task->waiter.data, 1);
}

WEFT_FRAME(int, weft_semaphore_acquire) {
    weft_semaphore *semaphore;
};

int weft_semaphore_acquire(weft_semaphore *handle) {
    static const weft__wait_kind acquiring = {
        .name = "weft_semaphore_acquire", .cancel = weft__wake_cancelled, .undo = give_back};
    if (weft__must_stop())
        return WEFT_START(weft_semaphore_acquire, handle);
    int result = weft__cancelled() ? -ECANCELED : weft_semaphore_try_acquire(handle);
    return weft__finish_or_park(result, &((semaphore *)handle)->waiters, &acquiring, handle);
}

WEFT__RETRY(weft_semaphore_acquire, weft_semaphore_acquire(f->semaphore))

int weft_semaphore_release(weft_semaphore *handle, size_t count) {
    semaphore *self = (semaphore *)handle;
    if (count > SIZE_MAX - self->permits)
        return -EOVERFLOW;
    for (; count > 0 && !weft__list_empty(&self->waiters); count--)
        weft__wake(weft__first_waiter(&self->waiters), 0);
    self->permits += count;
    return 0;
}

size_t weft_semaphore_available(const weft_semaphore *handle) {
    return ((const semaphore *)handle)->permits;
}
