/* What a back end gives the reactor, and what it may ask of it. */
#ifndef WEFT_REACTOR_BACKEND_H
#define WEFT_REACTOR_BACKEND_H

#include "reactor/reactor.h"

typedef struct weft__backend {
    /* As WEFT_BACKEND spells it. */
    const char *name;
    /* Makes a reactor that also watches `bell`, zeroed but for `poller.poll`. Returns 0; -ENOTSUP
     * if this system does not offer the back end; or another error. */
    int (*open)(weft__reactor **out, const weft__bell *bell);
    /* No operation is under way by then. */
    void (*free)(weft__reactor *reactor);

    /* Bracket the time for which a handle may have operations submitted. */
    int (*attach)(weft__reactor *reactor, weft__handle *handle);
    void (*detach)(weft__reactor *reactor, weft__handle *handle);

    /* Sets `op->result` and returns true if the operation could be done without waiting. The handle
     * need not be attached. */
    bool (*attempt)(weft__op *op);
    /* Takes on an operation whose attempt has just failed, to complete it from a later poll. */
    void (*submit)(weft__op *op);
    /* Hastens the completion of a submitted operation, which may come before this returns. It
     * cannot fail, and may be asked twice. */
    void (*cancel)(weft__op *op);
} weft__backend;

/* The first member of a back end's state. */
struct weft__reactor {
    weft__poller poller;
    const weft__backend *backend;
    weft__list handles;
};

/* Ends a submitted operation, whose buffer the kernel must be done with. It runs no task. */
void weft__op_complete(weft__op *op, int result);

extern const weft__backend weft__epoll;

#endif
