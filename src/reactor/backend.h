/* What a back end gives the reactor, and what it may ask of it. */
#ifndef WEFT_REACTOR_BACKEND_H
#define WEFT_REACTOR_BACKEND_H

#include "reactor/file.h"
#include "reactor/op.h"

typedef struct weft__backend {
    /* As WEFT_BACKEND spells it. */
    const char *name;
    /* It clears a handle's `short_read_drains` when it learns of an urgent byte, an end or an
     * error, before it reports the handle. */
    bool reports_read_stops;
    /* It interrupts the system calls of a host, so a loop that has one takes it only if forced. */
    bool disturbs_host;
    /* Makes a reactor that also watches the bell, zeroed but for what `poller` says of the back
     * end. Returns 0 or the system's error. NULL if the library was built without the back end. */
    int (*open)(weft__reactor **out, const weft_loop *loop);
    /* No operation is under way by then. */
    void (*free)(weft__reactor *reactor);
    /* Returns an error, or the descriptor that is readable from now on whenever the bell has rung
     * or a poll would find something. It may be asked twice. */
    int (*share)(weft__reactor *reactor);

    /* Has a later poll call `weft__handle_report`, at least once, if the handle is ready now or
     * when it becomes so. Returns 0 or an error. */
    int (*watch)(weft__handle *handle, weft__direction direction);
    /* Takes back what `watch` asked for, and completes the handle's operations, which have been
     * cancelled. The descriptor of a foreign handle may be closed already. */
    void (*detach)(weft__handle *handle);

    /* These two are NULL where the kernel only reports readiness. An operation is then attempted at
     * each report. Otherwise, this takes one on, to complete it from a later poll. */
    void (*submit)(weft__op *op);
    /* Hastens the completion. It cannot fail, and may be asked twice. */
    void (*cancel)(weft__op *op);

    /* The same for files, or NULL. */
    void (*submit_file)(weft__reactor *reactor, weft__file_op *op);
    void (*cancel_file)(weft__reactor *reactor, weft__file_op *op);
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

/* None of these three runs a task, or closes a descriptor that has a handle. */

/* Takes the hint that `fd` is ready. It need not have a handle any more. */
void weft__handle_report(weft__reactor *reactor, int fd, weft__direction direction);

/* End a submitted operation, whose buffer the kernel must be done with. One that was
 * interrupted is submitted again, and a send that found no room once there is some. */
void weft__op_end(weft__op *op, int result);
void weft__file_op_complete(weft__reactor *reactor, weft__file_op *op, int result);

/* Submits an operation that waits for a report, or else attempts it and perhaps completes it. */
void weft__op_retry(weft__op *op);

/* Asks for a submitted operation to be completed soon, or completes it. */
void weft__op_cancel(weft__op *op);

extern const weft__backend weft__epoll;
extern const weft__backend weft__io_uring;
extern const weft__backend weft__kqueue;

#endif
