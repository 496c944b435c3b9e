/*
 * I/O as operations that complete. The caller describes an operation and gets its result; whether
 * the kernel ran it, or the back end did once the handle was ready, does not show. No call here
 * spends the task's budget: the public call does.
 */
#ifndef WEFT_BACKEND_OP_H
#define WEFT_BACKEND_OP_H

#include "backend/reactor.h"

/* No operation blocks or raises SIGPIPE. The kinds for input come before those for output. */
typedef enum weft__op_kind {
    /* Each read or write gives a count of bytes, which may be short. */
    WEFT__READ,
    /* Also fills `datagram`, which may be NULL. */
    WEFT__RECEIVE_DATAGRAM,
    /* Into `size` slots, 1 to WEFT_UDP_BATCH. Gives how many it has filled. */
    WEFT__RECEIVE_DATAGRAMS,
    /* Also fills `descriptors`. Only for attempts, not for `weft__op_run`. */
    WEFT__READ_DESCRIPTORS,
    /* Opens `accepted` and gives 0, or -ECONNABORTED for a connection that failed in the queue. It
     * can only be attempted, so that a connection stays queued until a task takes it: a completion
     * back end reports one that it holds as readiness. */
    WEFT__ACCEPT,
    WEFT__WRITE,
    /* Of `size` pieces, to a connection. */
    WEFT__WRITE_PIECES,
    /* To `address`, or to the peer if that is NULL. Gives -ENOBUFS if a Unix receiver is full and
     * no report will tell of room. */
    WEFT__SEND_DATAGRAM,
    /* Of `size` messages, 1 to WEFT_UDP_BATCH. Gives how many it has sent, or the first's error. */
    WEFT__SEND_DATAGRAMS,
    /* Only for attempts, not for `weft__op_run`. */
    WEFT__WRITE_DESCRIPTORS,
    /* To `address`. Gives 0, or -EAGAIN if the backlog of a Unix listener is full. */
    WEFT__CONNECT,
} weft__op_kind;

enum {
    /* The room that a read of descriptors needs: more than any system passes at once. */
    WEFT__MOST_RECEIVED = 1024
};

typedef struct weft__descriptors {
    int *fds;
    size_t count;
    /* Some descriptors that came with the bytes were lost. */
    bool is_cut;
} weft__descriptors;

/* The caller sets what its kind needs, and leaves the rest zero. */
struct weft__op {
    weft__op_kind kind;
    /* A connect is under way, so the next attempt only asks how it went. */
    bool in_progress;
    /* The back end retries the operation once the handle is reported ready. */
    bool awaits_report;
    weft__handle *handle;
    union {
        void *into;
        const void *from;
        const struct iovec *pieces;
        weft__handle *accepted;
        weft_udp_slot *slots;
        const weft_udp_message *messages;
    };
    size_t size;
    union {
        const weft_address *address;
        weft_datagram *datagram;
        weft__descriptors *descriptors;
    };
    weft__waiter *waiter;
};

static inline weft__direction weft__op_direction(const weft__op *op) {
    return op->kind < WEFT__WRITE ? WEFT__INPUT : WEFT__OUTPUT;
}

static inline bool weft__op_must_wait(const weft__op *op, int result) {
    return result == (op->kind == WEFT__CONNECT ? -EINPROGRESS : -EAGAIN);
}

/* Whether even a back end that batches leaves `op` to plain attempts. A datagram's address and
 * control messages would take room in every request of the batch. */
static inline bool weft__op_is_unbatched(const weft__op *op) {
    return (1U << op->kind) &
           (1U << WEFT__CONNECT | 1U << WEFT__RECEIVE_DATAGRAM | 1U << WEFT__SEND_DATAGRAM |
            1U << WEFT__RECEIVE_DATAGRAMS | 1U << WEFT__SEND_DATAGRAMS);
}

/* Does `op` now, on any back end, and returns its result: -EAGAIN if it would have to wait. It
 * needs no task and keeps no pointer, so `op` may be on the C stack. */
int weft__op_attempt(weft__op *op);

/* A system's attempt at several datagrams, made of one attempt for each. As in `sendmmsg`, an error
 * after the first only ends the batch. */
int weft__op_attempt_singly(const weft__op *op);

/* Whether the running task does better to attempt an operation than to go to `weft__op_run`. */
static inline bool weft__worth_attempting(const weft__handle *handle, weft__direction direction) {
    const weft__reactor *reactor = weft__reactor_of(weft__current.loop);
    return reactor && !reactor->backend->batches && !handle->blocked[direction];
}

/*
 * Does `op` and gives its result. It may suspend, so `op` and all it points to must lie in a frame.
 *
 * A cancel gives -ECANCELED if nothing was done, and the real result otherwise. It is -EBUSY if the
 * handle is in use on another loop.
 */
int weft__op_run(weft__op *op);

/* As `weft__op_run`, but the task makes each attempt, so nothing is done while it is suspended. */
int weft__op_run_in_task(weft__op *op);

#endif
