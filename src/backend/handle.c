/* How handles join and leave a reactor, and what a report does to one. */
#include "backend/reactor.h"
#include "core/wait.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_watchers(const weft__handle *handle) {
    return !weft__list_empty(&handle->watchers[WEFT__INPUT]) ||
           !weft__list_empty(&handle->watchers[WEFT__OUTPUT]);
}

static void detach(weft__handle *handle) {
    weft__reactor *reactor = handle->reactor;
    reactor->handles[handle->fd] = NULL;
    reactor->poller.pending -= handle->watched;
    reactor->backend->detach(handle);
    if (handle->foreign)
        free(handle);
    else
        *handle = (weft__handle){.fd = handle->fd,
                                 .short_read_drains = handle->short_read_drains,
                                 .is_connection = handle->is_connection,
                                 .failure = handle->failure,
                                 .is_closed = handle->is_closed};
}

void weft__handle_review(weft__handle *handle) {
    bool watched = has_watchers(handle);
    handle->reactor->poller.pending += (size_t)watched - handle->watched;
    handle->watched = watched;
    if (handle->foreign && !watched)
        detach(handle);
}

void weft__handle_release(weft__handle *handle) {
    if (!handle->reactor)
        return;
    weft__check_thread(handle->reactor->loop, "a call on a stream or socket");
    weft__list watchers = {0};
    for (int direction = 0; direction < WEFT__DIRECTIONS; direction++) {
        weft__list_move(&watchers, &handle->watchers[direction]);
        if (handle->submitted[direction])
            weft__op_cancel(handle->submitted[direction]);
    }
    detach(handle);
    weft__wake_all(&watchers, -EBADF);
}

void weft__handle_close(weft__handle *handle) {
    /* A duplicate of the descriptor would keep the registration alive, so deregister first. */
    weft__handle_release(handle);
    /* Only a foreign handle is freed. NOLINTNEXTLINE(clang-analyzer-unix.Malloc) */
    if (handle->fd >= 0)
        close(handle->fd);
    handle->fd = -1;
    handle->is_closed = true;
}

static int make_room(weft__reactor *reactor, size_t fd) {
    if (fd < reactor->capacity)
        return 0;
    size_t capacity = fd + fd / 2 + 64;
    weft__handle **handles = realloc(reactor->handles, capacity * sizeof(weft__handle *));
    if (!handles)
        return -ENOMEM;
    memset(handles + reactor->capacity, 0, (capacity - reactor->capacity) * sizeof(weft__handle *));
    reactor->handles = handles;
    reactor->capacity = capacity;
    return 0;
}

int weft__handle_attach(weft__handle *handle, weft__reactor *reactor) {
    if (handle->reactor == reactor)
        return 0;
    if (handle->reactor)
        weft__check_thread(handle->reactor->loop, "a call on a stream or socket");
    if (handle->watched || handle->submitted[WEFT__INPUT] || handle->submitted[WEFT__OUTPUT])
        return -EBUSY;
    int error = make_room(reactor, (size_t)handle->fd);
    if (error < 0)
        return error;
    weft__handle_release(handle);
    /* A foreign handle had no reactor yet. NOLINTNEXTLINE(clang-analyzer-unix.Malloc) */
    weft__handle *stale = reactor->handles[handle->fd];
    /* Its owner closed a descriptor that was still being watched, and the number has come round. */
    if (stale)
        weft__handle_release(stale);
    reactor->handles[handle->fd] = handle;
    handle->reactor = reactor;
    return 0;
}

void weft__handle_report(weft__reactor *reactor, int fd, weft__direction direction) {
    weft__handle *handle = weft__handle_at(reactor, fd);
    if (!handle)
        return;
    handle->blocked[direction] = false;
    if (handle->submitted[direction] && handle->submitted[direction]->awaits_report)
        weft__op_retry(handle->submitted[direction]);
    if (weft__list_empty(&handle->watchers[direction]))
        return;

    /* A woken arm may watch again, which must not count for this report, or free the handle. */
    weft__list woken = {0};
    weft__list_move(&woken, &handle->watchers[direction]);
    weft__wake_all(&woken, 0);
    handle = weft__handle_at(reactor, fd);
    if (handle)
        weft__handle_review(handle);
}
