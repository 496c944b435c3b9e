/*
 * Socket I/O as operations that complete. The caller describes an operation and gets its result;
 * whether the kernel ran it, or the back end did once the descriptor was ready, does not show.
 */
#ifndef WEFT_BACKEND_OP_H
#define WEFT_BACKEND_OP_H

#include "backend/backend.h"

struct msghdr;

typedef enum weft__op_kind {
    /* Each of these four gives a count of bytes, which may be short. None blocks or raises SIGPIPE,
     * whatever the descriptor's flags. */
    WEFT__RECEIVE,
    WEFT__SEND,
    WEFT__RECEIVE_MESSAGE,
    WEFT__SEND_MESSAGE,
    /* It needs a non-blocking socket, and the buffer is the address. Gives 0; -EAGAIN is a result
     * like any other error. */
    WEFT__CONNECT,
} weft__op_kind;

/* The caller sets the kind, the handle, the buffer and its size, and leaves the rest zero. */
struct weft__op {
    weft__op_kind kind;
    weft__handle *handle;
    union {
        void *into;
        const void *from;
        struct msghdr *message;
    };
    size_t size;
    weft__waiter *waiter;
    /* The kernel is at work on it, so the next attempt only asks how it went. */
    bool in_progress;
    /* It is in no batch, and is tried again once the handle is ready. */
    bool awaits_report;
};

static inline weft__direction weft__op_direction(const weft__op *op) {
    bool takes = op->kind == WEFT__RECEIVE || op->kind == WEFT__RECEIVE_MESSAGE;
    return takes ? WEFT__INPUT : WEFT__OUTPUT;
}

/* Makes the system call now, on any back end, and returns its result: -EAGAIN if it would have to
 * wait. It needs no task and keeps no pointer, so `op` may be on the C stack. */
int weft__op_attempt(weft__op *op);

/* Whether the running task does better to attempt an operation than to go to `weft__op_run`. */
static inline bool weft__worth_attempting(const weft__handle *handle, weft__direction direction) {
    const weft__poller *poller = weft__current.loop->poller;
    return poller && !poller->batches && !handle->blocked[direction];
}

/*
 * Does `op` and gives its result. It may suspend, so `op` and all it points to must lie in a frame.
 *
 * A cancel gives -ECANCELED if nothing was done, and the real result otherwise. It is -EBUSY if the
 * handle is in use on another loop.
 */
int weft__op_run(weft__op *op);

#endif
