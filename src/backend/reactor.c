/* Choosing and opening a loop's back end. */
#include <weft/backend.h>

#include "backend/reactor.h"
#include "core/fork.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The default comes first. */
static const weft__backend *const backends[] = {
#ifdef __linux__
    &weft__epoll,
    &weft__io_uring,
#endif
#if !defined(__linux__) || defined(WEFT_HAVE_LIBKQUEUE)
    &weft__kqueue,
#endif
    NULL,
};

/* Keeps the first reason, which is the one against the preferred back end. */
static void note_refusal(weft_loop *loop, const char *name, const char *reason) {
    if (loop->refusal[0] == '\0')
        snprintf(loop->refusal, sizeof loop->refusal, "%.24s: %s", name, reason);
}

static void free_reactor(weft__poller *poller) {
    weft__reactor *reactor = (weft__reactor *)poller;
    for (size_t fd = 0; fd < reactor->capacity; fd++)
        if (reactor->handles[fd])
            weft__handle_release(reactor->handles[fd]);
    free(reactor->handles);
    reactor->backend->free(reactor);
}

static bool is_shortage(int error) {
    return error == -EMFILE || error == -ENFILE || error == -ENOMEM || error == -ENOSPC;
}

static int open_backend(const weft__backend *backend, weft_loop *loop) {
    if (!backend->open) {
        note_refusal(loop, backend->name, "Weft was built without it");
        return -ENOTSUP;
    }
    weft__reactor *reactor;
    int error = weft__loop_open_wakeup(loop);
    if (error == 0)
        error = backend->open(&reactor, loop);
    if (error != 0) {
        note_refusal(loop, backend->name, weft_strerror(error));
        return is_shortage(error) ? error : -ENOTSUP;
    }
    reactor->backend = backend;
    reactor->loop = loop;
    reactor->poller.free = free_reactor;
    loop->poller = &reactor->poller;
    return 0;
}

static int open_forced(weft_loop *loop, const char *name) {
    for (const weft__backend *const *backend = backends; *backend; backend++)
        if (strcmp(name, (*backend)->name) == 0)
            return open_backend(*backend, loop);
    note_refusal(loop, name, "WEFT_BACKEND names no back end of this system");
    return -ENOTSUP;
}

static int open_wanted(weft_loop *loop) {
    for (const weft__backend *const *backend = backends; *backend; backend++) {
        if ((*backend)->id != loop->wanted_backend)
            continue;
        int error = open_backend(*backend, loop);
        return error < 0 && (*backend)->fallback ? open_backend((*backend)->fallback, loop) : error;
    }
    note_refusal(loop, "backend", "the option names no back end of this system");
    return open_backend(backends[0], loop);
}

int weft__reactor_open(weft_loop *loop) {
    weft__check_fork(loop);
    if (loop->poller)
        return 0;
    if (loop->by_hand)
        return -ENOTSUP;
    loop->refusal[0] = '\0';
    if (loop->wanted_backend != WEFT_BACKEND_DEFAULT)
        return open_wanted(loop);
    const char *forced = getenv("WEFT_BACKEND");
    return forced && *forced ? open_forced(loop, forced) : open_backend(backends[0], loop);
}

const char *weft_loop_backend(weft_loop *loop) {
    return weft__reactor_open(loop) < 0 ? NULL : weft__reactor_of(loop)->backend->name;
}

const char *weft_loop_backend_refusal(weft_loop *loop) {
    weft__reactor_open(loop);
    return loop->refusal[0] != '\0' ? loop->refusal : NULL;
}
