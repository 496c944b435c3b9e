/* The part of the reactor that is the same on every back end. */
#include "reactor/reactor.h"

#include "core/wait.h"
#include "reactor/backend.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In order of preference. */
static const weft__backend *const backends[] = {&weft__epoll, NULL};

static weft__reactor *current_reactor(void) {
    return (weft__reactor *)weft__current.loop->poller;
}

static int attach(weft__handle *handle, weft__reactor *reactor) {
    int error = reactor->backend->attach(reactor, handle);
    if (error < 0)
        return error;
    handle->reactor = reactor;
    weft__list_append(&reactor->handles, &handle->member);
    return 0;
}

static void detach(weft__handle *handle, weft__reactor *reactor) {
    reactor->backend->detach(reactor, handle);
    weft__list_remove(&handle->member);
    handle->reactor = NULL;
    handle->blocked[WEFT__INPUT] = false;
    handle->blocked[WEFT__OUTPUT] = false;
}

static void free_reactor(weft__poller *poller) {
    weft__reactor *reactor = (weft__reactor *)poller;
    for (weft__node *node; (node = weft__list_first(&reactor->handles));)
        detach(WEFT__CONTAINER(node, weft__handle, member), reactor);
    reactor->backend->free(reactor);
}

static int open_backend(const weft__backend *backend, weft_loop *loop) {
    int error = weft__port_bell_open(&loop->bell);
    if (error < 0)
        return error;
    weft__reactor *reactor;
    error = backend->open(&reactor, &loop->bell);
    if (error < 0)
        return error;
    reactor->backend = backend;
    reactor->poller.free = free_reactor;
    loop->poller = &reactor->poller;
    return 0;
}

int weft__reactor_open(void) {
    if (current_reactor())
        return 0;
    if (weft__current.loop->by_hand)
        return -ENOTSUP;
    const char *forced = getenv("WEFT_BACKEND");
    int error = -ENOTSUP;
    for (const weft__backend *const *backend = backends; *backend && error < 0; backend++)
        if (!forced || !*forced || strcmp(forced, (*backend)->name) == 0)
            error = open_backend(*backend, weft__current.loop);
    return error;
}

static bool is_idle(const weft__handle *handle) {
    return !handle->submitted[WEFT__INPUT] && !handle->submitted[WEFT__OUTPUT];
}

static void close_descriptor(weft__handle *handle) {
    /* A duplicate of the descriptor would keep the registration alive, so deregister first. */
    if (handle->reactor)
        detach(handle, handle->reactor);
    close(handle->fd);
    handle->fd = -1;
}

void weft__handle_close(weft__handle *handle) {
    handle->closed = true;
    if (is_idle(handle)) {
        close_descriptor(handle);
        return;
    }
    for (int direction = 0; direction < WEFT__DIRECTIONS; direction++)
        if (handle->submitted[direction])
            handle->reactor->backend->cancel(handle->submitted[direction]);
}

int weft__op_try(weft__op *op) {
    const weft__reactor *reactor = current_reactor();
    return reactor && reactor->backend->attempt(op) ? op->result : -EAGAIN;
}

static void cancel_op(weft__waiter *waiter) {
    weft__op *op = waiter->data;
    op->handle->reactor->backend->cancel(op);
}

static int submit(weft__op *op) {
    static const weft__wait_kind waits[] = {
        [WEFT__RECEIVE] = {.name = "weft_read", .cancel = cancel_op},
        [WEFT__SEND] = {.name = "weft_write", .cancel = cancel_op},
        [WEFT__ACCEPT] = {.name = "weft_accept", .cancel = cancel_op},
        [WEFT__CONNECT] = {.name = "weft_connect", .cancel = cancel_op},
    };
    weft__reactor *reactor = op->handle->reactor;
    op->waiter = &weft__current.task->waiter;
    op->handle->submitted[weft__op_direction(op)] = op;
    reactor->poller.pending++;
    reactor->backend->submit(op);
    return weft__park(NULL, &waits[op->kind], op);
}

int weft__op_run(weft__op *op) {
    if (weft__cancelled())
        return -ECANCELED;
    int error = weft__reactor_open();
    if (error < 0)
        return error;

    weft__reactor *reactor = current_reactor();
    weft__handle *handle = op->handle;
    if (handle->reactor && handle->reactor != reactor) {
        if (!is_idle(handle))
            return -EBUSY;
        detach(handle, handle->reactor);
    }
    if (reactor->backend->attempt(op))
        return op->result;
    error = handle->reactor ? 0 : attach(handle, reactor);
    return error < 0 ? error : submit(op);
}

void weft__op_complete(weft__op *op, int result) {
    weft__handle *handle = op->handle;
    handle->submitted[weft__op_direction(op)] = NULL;
    handle->reactor->poller.pending--;
    weft__wake(op->waiter, result);
    if (handle->closed && is_idle(handle))
        close_descriptor(handle);
}
