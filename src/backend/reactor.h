/* What a back end gives the reactor, and what it may ask of it. */
#ifndef WEFT_BACKEND_REACTOR_H
#define WEFT_BACKEND_REACTOR_H

#include "backend/op.h"

typedef struct weft__backend {
    weft_backend id;
    /* As WEFT_BACKEND spells it. */
    const char *name;
    /* It clears a handle's `short_read_drains` when it learns of an urgent byte, an end or an
     * error, before it reports the handle. */
    bool reports_read_stops;
    /* The one to try if it cannot be opened, or NULL. */
    const struct weft__backend *fallback;
    /* Makes a reactor that also watches the bell, zeroed but for what `poller` says of the back
     * end. Returns 0 or the system's error. NULL if the library was built without the back end. */
    int (*open)(weft__reactor **out, const weft_loop *loop);
    /* No operation is under way by then. */
    void (*free)(weft__reactor *reactor);
    /* The descriptor that is readable whenever the bell has rung or a poll would find something. */
    int (*share)(weft__reactor *reactor);

    /* Has a later poll call `weft__handle_report`, at least once, if the handle is ready now or
     * when it becomes so. Returns 0 or an error. */
    int (*watch)(weft__handle *handle, weft__direction direction);
    /* Takes back what `watch` asked for. The descriptor of a foreign handle may be closed already.
     */
    void (*detach)(weft__handle *handle);

    /* These two are NULL unless the back end attempts transfers in batches. The first adds one to
     * the batch, and the second attempts them all now. Each poll does so too. */
    void (*submit)(weft__op *op);
    void (*flush)(weft__reactor *reactor);
} weft__backend;

/* The first member of a back end's state. */
struct weft__reactor {
    weft__poller poller;
    const weft__backend *backend;
    const weft_loop *loop;
    /* By descriptor. Events name descriptors and not handles, since a wake may free a handle that
     * has an event later in the same batch. */
    weft__handle **handles;
    size_t capacity;
};

static inline weft__reactor *weft__reactor_of(const weft_loop *loop) {
    return (weft__reactor *)loop->poller;
}

/* The handle that has `fd` in `reactor`, or NULL. */
static inline weft__handle *weft__handle_at(const weft__reactor *reactor, int fd) {
    return (size_t)fd < reactor->capacity ? reactor->handles[fd] : NULL;
}

/* Makes `reactor` the one of `handle`. Returns 0, -EBUSY or -ENOMEM. */
int weft__handle_attach(weft__handle *handle, weft__reactor *reactor);

/* Brings the count of pending operations in line with the watchers of `handle`, and frees it if it
 * is foreign and has none. */
void weft__handle_review(weft__handle *handle);

/* None of these runs a task, or closes a descriptor that has a handle. */

/* Takes the hint that `fd` is ready. It need not have a handle any more. */
void weft__handle_report(weft__reactor *reactor, int fd, weft__direction direction);

/* Takes the result of attempting a submitted operation: completes it, or has it wait for a report.
 */
void weft__op_end(weft__op *op, int result);

/* Attempts an operation that has had a report, now or with the next batch. */
void weft__op_retry(weft__op *op);

/* Completes a submitted operation: with -ECANCELED, unless it was in a batch and did not wait. */
void weft__op_cancel(weft__op *op);

/* Records in the handle what an attempt has shown, and returns the operation's result. */
int weft__op_note(const weft__op *op, int result);

extern const weft__backend weft__epoll;
extern const weft__backend weft__io_uring;
extern const weft__backend weft__kqueue;

#endif
