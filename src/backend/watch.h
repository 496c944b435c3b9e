/*
 * Waiting until a descriptor is ready, with no buffer in the kernel's hands. Any number may watch,
 * and a cancel takes effect at once. What is ready already is reported by the next poll. A report
 * is only a hint: the system call decides.
 */
#ifndef WEFT_BACKEND_WATCH_H
#define WEFT_BACKEND_WATCH_H

#include "backend/backend.h"
#include "core/wait.h"

/* Asks the kernel, without waiting. A hang-up, an error and a closed descriptor count as ready. */
bool weft__is_ready(int fd, weft__direction direction);

/*
 * Parks the task until `handle` is ready: return the result at once, or await it. That is 0;
 * -ECANCELED; -EBADF if the handle is released meanwhile; -EBUSY if it is in use on another loop;
 * or an error of `weft__reactor_open` or the system.
 */
int weft__handle_wait(weft__handle *handle, weft__direction direction);

/* The same for a descriptor that has no handle. It must stay open until the wait has ended. */
int weft__descriptor_wait(int fd, weft__direction direction);

/* For a waiter that is not a task's own, such as an arm of a select. These queue it, to be woken
 * with 0 or -EBADF, and return 0 or an error as above. */
int weft__handle_watch(weft_loop *loop, weft__handle *handle, weft__direction direction,
                       weft__waiter *waiter);
int weft__descriptor_watch(weft_loop *loop, int fd, weft__direction direction,
                           weft__waiter *waiter);

/* Must follow once such a waiter has been taken off its queue by other means than a wake. A call
 * too many does no harm. */
void weft__watcher_left(weft_loop *loop, int fd);

#endif
