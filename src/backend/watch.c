#include "backend/watch.h"

#include "backend/reactor.h"
#include <poll.h>
#include <stdlib.h>

bool weft__is_ready(int fd, weft__direction direction) {
    struct pollfd question = {.fd = fd, .events = direction == WEFT__INPUT ? POLLIN : POLLOUT};
    return poll(&question, 1, 0) > 0;
}

static int watch_attached(weft__handle *handle, weft__direction direction, weft__waiter *waiter) {
    int error = handle->reactor->backend->watch(handle, direction);
    if (error == 0)
        weft__list_append(&handle->watchers[direction], &waiter->node);
    weft__handle_review(handle);
    return error;
}

int weft__handle_watch(weft_loop *loop, weft__handle *handle, weft__direction direction,
                       weft__waiter *waiter) {
    int error = weft__reactor_open(loop);
    if (error == 0)
        error = weft__handle_attach(handle, weft__reactor_of(loop));
    return error < 0 ? error : watch_attached(handle, direction, waiter);
}

int weft__descriptor_watch(weft_loop *loop, int fd, weft__direction direction,
                           weft__waiter *waiter) {
    int error = fd < 0 ? -EBADF : weft__reactor_open(loop);
    if (error < 0)
        return error;
    weft__handle *handle = weft__handle_at(weft__reactor_of(loop), fd);
    if (handle)
        return watch_attached(handle, direction, waiter);

    handle = malloc(sizeof *handle);
    if (!handle)
        return -ENOMEM;
    *handle = (weft__handle){.fd = fd, .foreign = true};
    error = weft__handle_attach(handle, weft__reactor_of(loop));
    if (error == 0)
        return watch_attached(handle, direction, waiter);
    free(handle);
    return error;
}

void weft__watcher_left(weft_loop *loop, int fd) {
    weft__handle *handle = loop->poller ? weft__handle_at(weft__reactor_of(loop), fd) : NULL;
    if (handle)
        weft__handle_review(handle);
}

static void cancel_wait(weft__waiter *waiter) {
    int fd = (int)waiter->key;
    weft__wake(waiter, -ECANCELED);
    weft__watcher_left(weft__task_of(waiter)->scope->loop, fd);
}

/* The task's waiter is in its queue already. */
static int park(int fd, weft__direction direction) {
    static const weft__wait_kind watching[] = {
        [WEFT__INPUT] = {.name = "input", .cancel = cancel_wait, .undo = weft__undo_nothing},
        [WEFT__OUTPUT] = {.name = "room to write",
                          .cancel = cancel_wait,
                          .undo = weft__undo_nothing},
    };
    weft__task *task = weft__running();
    task->waiter.kind = &watching[direction];
    task->waiter.key = (uint64_t)fd;
    weft__suspend(&task->frame);
    return 0;
}

int weft__handle_wait(weft__handle *handle, weft__direction direction) {
    if (weft__cancelled())
        return -ECANCELED;
    int error = weft__handle_watch(weft__current.loop, handle, direction, &weft__running()->waiter);
    return error < 0 ? error : park(handle->fd, direction);
}

int weft__descriptor_wait(int fd, weft__direction direction) {
    if (weft__cancelled())
        return -ECANCELED;
    int error = weft__descriptor_watch(weft__current.loop, fd, direction, &weft__running()->waiter);
    return error < 0 ? error : park(fd, direction);
}
