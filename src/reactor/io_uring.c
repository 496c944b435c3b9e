/*
 * The io_uring back end. Requests gather in the submission queue while tasks run, and one system
 * call a turn hands them over and waits for completions.
 *
 * The kernel handles the queue in order, so a cancel can never meet a later request that has come
 * to have the same address.
 */
#include "reactor/backend.h"

#ifndef WEFT_HAVE_IO_URING
const weft__backend weft__io_uring = {.name = "io_uring"};
#else
#include "reactor/io_uring_requests.h"
#include "reactor/watch.h"
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <weft/time.h>

enum {
    RING_ENTRIES = 256,
    /* Far more may complete in a turn than are submitted in one, as when a network returns. */
    COMPLETIONS_PER_ENTRY = 8,
    LONGEST_WAIT_SECONDS = 24 * 60 * 60,
};

/* The low bits of a request's data. The rest is an address, or for a poll what `poll_data` says. */
enum {
    FOR_OP,
    FOR_FILE_OP,
    FOR_POLL,
    TAG_MASK = 3,
    /* These two are the whole data. */
    FOR_BELL = TAG_MASK,
    FOR_NOBODY = TAG_MASK + 4,
};

enum {
    TICKET_LIMIT = 1 << 29
};

typedef struct uring_reactor {
    weft__reactor base;
    struct io_uring ring;
    const weft__bell *bell;
    uint32_t last_ticket;
    /* The submission queue may hold the cancel of a poll. */
    bool cancels_polls;
    /* The ring does not watch the bell but rings it, for a host to watch. */
    bool rings_bell;
} uring_reactor;

/* liburing maps its rings with bare system calls, which ThreadSanitizer does not see. Counting each
 * open and close orders a ring after any that had its address on another thread. */
static atomic_uint ring_count;

static uring_reactor *uring_of(const weft__handle *handle) {
    return (uring_reactor *)handle->reactor;
}

/* After these, entering the ring again may work, and what was not taken is still in the queue. */
static void check_entered(int result) {
    static const weft__bell no_bell;
    if (result == -EAGAIN || result == -ENOMEM)
        weft__port_idle(&no_bell, WEFT_MS(1));
    else if (result < 0 && result != -EINTR && result != -ETIME && result != -EBUSY)
        weft__port_fatal("io_uring_enter", "the loop's ring is unusable: ", weft_strerror(result));
}

/* It cannot fail, since a cancel must not. */
static struct io_uring_sqe *next_request(uring_reactor *self) {
    struct io_uring_sqe *request;
    while (!(request = io_uring_get_sqe(&self->ring)))
        check_entered(io_uring_submit(&self->ring));
    return request;
}

static void request_cancel(uring_reactor *self, uint64_t data) {
    struct io_uring_sqe *request = next_request(self);
    io_uring_prep_cancel64(request, data, 0);
    request->flags |= IOSQE_CQE_SKIP_SUCCESS;
    request->user_data = FOR_NOBODY;
    self->cancels_polls |= (data & TAG_MASK) == FOR_POLL;
}

static struct io_uring_sqe *request_poll(uring_reactor *self, int fd, unsigned events,
                                         uint64_t data) {
    struct io_uring_sqe *request = next_request(self);
    io_uring_prep_poll_add(request, fd, events);
    request->user_data = data;
    return request;
}

static void submit(weft__op *op) {
    struct io_uring_sqe *request = next_request(uring_of(op->handle));
    weft__io_uring_prepare(request, op);
    request->user_data = (uintptr_t)op | FOR_OP;
}

static void cancel(weft__op *op) {
    request_cancel(uring_of(op->handle), (uintptr_t)op | FOR_OP);
}

static void submit_file(weft__reactor *reactor, weft__file_op *op) {
    struct io_uring_sqe *request = next_request((uring_reactor *)reactor);
    weft__io_uring_prepare_file(request, op);
    request->user_data = (uintptr_t)op | FOR_FILE_OP;
}

static void cancel_file(weft__reactor *reactor, weft__file_op *op) {
    request_cancel((uring_reactor *)reactor, (uintptr_t)op | FOR_FILE_OP);
}

/* A poll may complete after its handle has gone, so it names the descriptor, and a ticket that
 * tells it from a later poll of the same number. */
static uint64_t poll_data(const weft__handle *handle, weft__direction direction) {
    return (uint64_t)handle->fd << 32 | handle->armed[direction] << 3 | direction << 2 | FOR_POLL;
}

static int watch(weft__handle *handle, weft__direction direction) {
    uring_reactor *self = uring_of(handle);
    if (handle->armed[direction])
        return 0;
    self->last_ticket = self->last_ticket % (TICKET_LIMIT - 1) + 1;
    handle->armed[direction] = self->last_ticket;
    request_poll(self, handle->fd, direction == WEFT__INPUT ? POLLIN : POLLOUT,
                 poll_data(handle, direction));
    return 0;
}

/* Every poll reports a peer's half-close, asked or not, and would again at once. A writer then has
 * to wait with a multishot poll, which reports only changes. */
static bool is_only_half_close(weft__direction direction, int events) {
    return direction == WEFT__OUTPUT && events > 0 &&
           !(events & (POLLOUT | POLLERR | POLLHUP | POLLNVAL));
}

static void end_poll(uring_reactor *self, uint64_t data, int events, bool goes_on) {
    weft__handle *handle = weft__handle_at(&self->base, (int)(data >> 32));
    weft__direction direction = data >> 2 & 1;
    if (!handle || poll_data(handle, direction) != data)
        return;
    if (is_only_half_close(direction, events)) {
        if (!goes_on)
            request_poll(self, handle->fd, POLLOUT, data)->len = IORING_POLL_ADD_MULTI;
        return;
    }
    if (goes_on)
        request_cancel(self, data);
    handle->armed[direction] = 0;
    weft__handle_report(&self->base, handle->fd, direction);
}

static void complete(uring_reactor *self, uint64_t data, int result, bool goes_on) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    void *op = (void *)(uintptr_t)(data & ~(uint64_t)TAG_MASK);
    if ((data & TAG_MASK) == FOR_OP) {
        weft__op_end(op, result);
    } else if ((data & TAG_MASK) == FOR_FILE_OP) {
        weft__file_op_complete(&self->base, op, weft__io_uring_finish_file(op, result));
    } else if ((data & TAG_MASK) == FOR_POLL) {
        end_poll(self, data, result, goes_on);
    } else if (data == FOR_BELL && !self->rings_bell) {
        weft__port_bell_silence(self->bell);
        request_poll(self, self->bell->read_end, POLLIN, FOR_BELL);
    }
}

/* A report may detach a handle, which enters the ring again, so each completion is consumed before
 * it is acted on. Those that come meanwhile are left for the next turn. */
static void reap(uring_reactor *self) {
    struct io_uring_cqe *completion;
    for (unsigned left = io_uring_cq_ready(&self->ring);
         left > 0 && io_uring_peek_cqe(&self->ring, &completion) == 0; left--) {
        uint64_t data = completion->user_data;
        int result = completion->res;
        bool goes_on = completion->flags & IORING_CQE_F_MORE;
        io_uring_cqe_seen(&self->ring, completion);
        complete(self, data, result, goes_on);
    }
}

static void poll_ring(weft__poller *poller, int64_t timeout) {
    uring_reactor *self = (uring_reactor *)poller;
    if (timeout == 0 || io_uring_cq_ready(&self->ring) > 0) {
        check_entered(io_uring_submit_and_get_events(&self->ring));
    } else if (timeout > WEFT_SEC(LONGEST_WAIT_SECONDS)) {
        /* It costs the kernel no timer. */
        check_entered(io_uring_submit_and_wait(&self->ring, 1));
    } else {
        struct __kernel_timespec wait = {timeout / WEFT_SEC(1), timeout % WEFT_SEC(1)};
        struct io_uring_cqe *first;
        check_entered(io_uring_submit_and_wait_timeout(&self->ring, &first, 1, &wait, NULL));
    }
    reap(self);
}

/* A request holds the open file, so a close would not reach the peer, nor free a listener's port,
 * until the request had gone. Requests on sockets end as soon as they are cancelled. */
static void detach(weft__handle *handle) {
    uring_reactor *self = uring_of(handle);
    for (int direction = 0; direction < WEFT__DIRECTIONS; direction++)
        if (handle->armed[direction])
            request_cancel(self, poll_data(handle, direction));
    while (handle->submitted[WEFT__INPUT] || handle->submitted[WEFT__OUTPUT])
        poll_ring(&self->base.poller, WEFT_FOREVER);
    while (self->cancels_polls && io_uring_sq_ready(&self->ring) > 0)
        check_entered(io_uring_submit_and_get_events(&self->ring));
    self->cancels_polls = false;
}

static bool has_unsent(const weft__poller *poller) {
    return io_uring_sq_ready(&((const uring_reactor *)poller)->ring) > 0;
}

/* Completions, or deferred work that may lead to some. */
static bool has_work(const uring_reactor *self) {
    return weft__is_ready(self->ring.ring_fd, WEFT__INPUT);
}

/* The kernel rings for each batch that a poll takes, which would cost the host a turn for nothing,
 * and for deferred work only if it has none yet. So the bell is set by what the ring still has. */
static void poll_shared_ring(weft__poller *poller, int64_t timeout) {
    uring_reactor *self = (uring_reactor *)poller;
    if (timeout > 0 && !has_unsent(poller) && !has_work(self))
        weft__port_idle(self->bell, timeout);
    poll_ring(poller, 0);
    weft__port_bell_silence(self->bell);
    if (has_work(self))
        weft__port_bell_ring(self->bell);
}

/* On some kernels, deferred work wakes nobody who waits for the ring's own descriptor. It always
 * signals a registered eventfd, which the bell is. */
static int share(weft__reactor *reactor) {
    uring_reactor *self = (uring_reactor *)reactor;
    if (self->rings_bell)
        return self->bell->read_end;
    int error = io_uring_register_eventfd(&self->ring, self->bell->write_end);
    if (error < 0)
        return error == -ENOMEM ? error : -ENOTSUP;
    self->rings_bell = true;
    reactor->poller.poll = poll_shared_ring;
    request_cancel(self, FOR_BELL);
    check_entered(io_uring_submit(&self->ring));
    return self->bell->read_end;
}

static void free_uring(weft__reactor *reactor) {
    uring_reactor *self = (uring_reactor *)reactor;
    ring_count--;
    io_uring_queue_exit(&self->ring);
    free(self);
}

/* The flags need Linux 6.1, so asking for them also makes sure of every request that is used. With
 * deferred work, the kernel acts only while the loop polls, and never interrupts a task. But it
 * may tell a host of such work only after an RCU grace period, which is many milliseconds. */
static int open_uring(weft__reactor **out, const weft_loop *loop) {
    uring_reactor *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    struct io_uring_params parameters = {
        .flags = IORING_SETUP_CQSIZE | IORING_SETUP_SUBMIT_ALL | IORING_SETUP_SINGLE_ISSUER |
                 (loop->has_host ? IORING_SETUP_COOP_TASKRUN : IORING_SETUP_DEFER_TASKRUN),
        .cq_entries = RING_ENTRIES * COMPLETIONS_PER_ENTRY,
    };
    int error = io_uring_queue_init_params(RING_ENTRIES, &self->ring, &parameters);
    if (error < 0) {
        free(self);
        return error;
    }
    ring_count++;
    self->base.poller.poll = poll_ring;
    self->base.poller.has_unsent = has_unsent;
    self->base.poller.batches = true;
    self->bell = &loop->bell;
    request_poll(self, loop->bell.read_end, POLLIN, FOR_BELL);
    /* A filter may let the ring be made, and refuse its use. */
    error = io_uring_submit(&self->ring);
    if (error < 0) {
        free_uring(&self->base);
        return error;
    }
    *out = &self->base;
    return 0;
}

const weft__backend weft__io_uring = {
    .name = "io_uring",
    .disturbs_host = true,
    .open = open_uring,
    .free = free_uring,
    .share = share,
    .watch = watch,
    .detach = detach,
    .submit = submit,
    .cancel = cancel,
    .submit_file = submit_file,
    .cancel_file = cancel_file,
};
#endif
