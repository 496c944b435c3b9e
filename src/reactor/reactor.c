/* Choosing and opening a loop's back end. */
#include <weft/backend.h>

#include "reactor/backend.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In order of preference. */
static const weft__backend *const backends[] = {
#ifdef __linux__
    &weft__io_uring,
    &weft__epoll,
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
    int error = weft__port_bell_open(&loop->bell);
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

static bool is_eligible(const weft__backend *backend, const weft_loop *loop, const char *forced) {
    if (forced && *forced)
        return strcmp(forced, backend->name) == 0;
    return !(backend->disturbs_host && loop->has_host);
}

int weft__reactor_open(weft_loop *loop) {
    if (loop->poller)
        return 0;
    if (loop->by_hand)
        return -ENOTSUP;
    loop->refusal[0] = '\0';
    const char *forced = getenv("WEFT_BACKEND");
    int error = -ENOTSUP;
    for (const weft__backend *const *backend = backends; *backend && error < 0; backend++)
        if (is_eligible(*backend, loop, forced))
            error = open_backend(*backend, loop);
    if (error < 0 && forced)
        note_refusal(loop, forced, "WEFT_BACKEND names no back end of this system");
    return error;
}

const char *weft_loop_backend(weft_loop *loop) {
    return weft__reactor_open(loop) < 0 ? NULL : weft__reactor_of(loop)->backend->name;
}

const char *weft_loop_backend_refusal(weft_loop *loop) {
    weft__reactor_open(loop);
    return loop->refusal[0] != '\0' ? loop->refusal : NULL;
}
