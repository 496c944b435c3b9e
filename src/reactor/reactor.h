/*
 * I/O as operations that complete. The caller describes an operation and gets its result; whether
 * the kernel ran it, or the back end did once the descriptor was ready, does not show.
 *
 * Nothing here spends the task's budget: the public call above does.
 */
#ifndef WEFT_REACTOR_REACTOR_H
#define WEFT_REACTOR_REACTOR_H

#include "core/runtime.h"

typedef struct weft__reactor weft__reactor;
typedef struct weft__op weft__op;

typedef enum weft__direction {
    WEFT__INPUT,
    WEFT__OUTPUT,
    WEFT__DIRECTIONS
} weft__direction;

/* Owns a non-blocking descriptor. It starts as `{.fd = fd}` and must not move once it is used. It
 * belongs to no loop: it joins a reactor when it first has to wait there, and may outlive that. */
typedef struct weft__handle {
    weft__reactor *reactor;
    weft__node member;
    /* One at a time in each direction, since a completion queue would not keep several in order. */
    weft__op *submitted[WEFT__DIRECTIONS];
    int fd;
    /* The last system call said EAGAIN, and no event has come since. */
    bool blocked[WEFT__DIRECTIONS];
    bool closed;
} weft__handle;

typedef enum weft__op_kind {
    /* Each gives a count of bytes, which may be short. */
    WEFT__RECEIVE,
    WEFT__SEND,
    /* Gives a descriptor that is non-blocking and closed on exec. */
    WEFT__ACCEPT,
    /* The buffer is the socket address. Gives 0; -EAGAIN is a result like any other error. */
    WEFT__CONNECT,
} weft__op_kind;

/* The caller sets the first four members and leaves the rest zero. */
struct weft__op {
    weft__op_kind kind;
    weft__handle *handle;
    union {
        void *into;
        const void *from;
    };
    size_t size;
    weft__waiter *waiter;
    int result;
    /* The kernel is at work on it, so the next attempt only asks how it went. */
    bool in_progress;
};

static inline weft__direction weft__op_direction(const weft__op *op) {
    return op->kind == WEFT__RECEIVE || op->kind == WEFT__ACCEPT ? WEFT__INPUT : WEFT__OUTPUT;
}

/* Gives the running loop its reactor, unless it has one. Returns 0; -ENOTSUP if WEFT_BACKEND names
 * no available back end; or the system's error. */
int weft__reactor_open(void);

/* Does a receive or a send if that takes no waiting, and returns its result; otherwise -EAGAIN. It
 * allocates nothing and keeps no pointer, so `op` may be on the C stack. */
int weft__op_try(weft__op *op);

/*
 * Does `op` and gives its result. It may suspend, so `op` and its buffer must lie in a frame.
 *
 * Only the operation's own completion wakes the task. A cancel just asks for that to come soon:
 * the result is then -ECANCELED if nothing was done, and the real one otherwise. It is -EBUSY if
 * the handle has an operation under way on another loop.
 */
int weft__op_run(weft__op *op);

/* Cancels the operations of `handle`, and closes its descriptor once they have completed. Its
 * memory must last until then. Needs no task and no loop. */
void weft__handle_close(weft__handle *handle);

#endif
