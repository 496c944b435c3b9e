/* Accepting connections, through the errors that pass. */
#include "net/listener.h"

#include "backend/posix/calls.h"
#include "backend/posix/socket_option.h"
#include "backend/watch.h"
#include "stream/handle_stream.h"
#include "sync/select.h"
#include <poll.h>
#include <stdlib.h>

/* The error belongs to one queued connection, which it has used up. */
static bool is_lost_connection(int error) {
    switch (-error) {
    case ECONNABORTED:
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case ENETDOWN:
    case ENETUNREACH:
#ifdef ENONET
    case ENONET:
#endif
    case ENOPROTOOPT:
    case EOPNOTSUPP:
    case EPROTO:
    case ETIMEDOUT:
        return true;
    default:
        return false;
    }
}

/* The connection stays queued: trying again at once would spin, and no new event need come. */
static bool is_shortage(int error) {
    return error == -EMFILE || error == -ENFILE || error == -ENOBUFS || error == -ENOMEM ||
           error == -ENOSPC;
}

/* Must follow whenever a waiter has left `paused`. */
static void review_pause(weft_listener *self) {
    if (!self->pausing_loop || !weft__list_empty(&self->paused))
        return;
    weft__timer_stop(&self->pausing_loop->timers, &self->timer);
    self->pausing_loop = NULL;
}

void weft__listener_resume(weft_listener *listener, int result) {
    /* A woken arm may pause again. */
    weft__list woken = {0};
    weft__list_move(&woken, &listener->paused);
    review_pause(listener);
    weft__wake_all(&woken, result);
}

static void end_pause(weft__timer *timer) {
    weft__listener_resume(WEFT__CONTAINER(timer, weft_listener, timer), 0);
}

/* If it gives 0, a waiter must join `paused`. */
static int begin_pause(weft_listener *self, weft_loop *loop) {
    if (loop->by_hand)
        return -ENOTSUP;
    if (self->pausing_loop)
        return self->pausing_loop == loop ? 0 : -EBUSY;
    self->pausing_loop = loop;
    self->pause = weft__next_pause(self->pause);
    weft__timer_start(&loop->timers, &self->timer, weft__time_after(weft_now(), self->pause),
                      end_pause);
    return 0;
}

static void cancel_pause(weft__waiter *waiter) {
    weft__wake(waiter, -ECANCELED);
    review_pause(waiter->data);
}

static int pause_task(weft_listener *self) {
    static const weft__wait_kind pausing = {.name = "weft_accept", .cancel = cancel_pause};
    int error = weft__cancelled() ? -ECANCELED : begin_pause(self, weft__current.loop);
    return error < 0 ? error : weft__park(&self->paused, &pausing, self);
}

/* Gives `peer` the descriptor that `result` may be, and hands it out or frees it. The stream is
 * made before the accept, so that lack of memory loses no connection. */
static int settle(weft_listener *self, weft_stream **out, weft__socket *peer, int result) {
    self->is_short = is_shortage(result);
    self->may_be_empty = result >= 0;
    if (result < 0) {
        weft_close(peer ? &peer->stream : NULL);
        return is_lost_connection(result) ? -EAGAIN : result;
    }
    self->pause = 0;
    /* The listener's socket took the same sizes, and a failure would not be worth a connection. */
    weft__socket_set_buffers(result, self->receive_buffer, self->send_buffer);
    peer->handle.fd = result;
    peer->handle.short_read_drains = peer->is_plain_tcp = self->is_plain_tcp;
    *out = &peer->stream;
    return 0;
}

/* Asking is far cheaper than an accept that fails, for which Linux makes and frees a socket. */
static bool is_found_empty(weft_listener *self) {
    struct pollfd question = {.fd = self->fd, .events = POLLIN};
    if (!self->may_be_empty || poll(&question, 1, 0) != 0)
        return false;
    self->may_be_empty = false;
    self->handle.blocked[WEFT__INPUT] = true;
    return true;
}

static int accept_now(weft_listener *self) {
    int result;
    do
        result = weft__system_accept(self->fd);
    while (result == -EINTR);
    self->handle.blocked[WEFT__INPUT] = result == -EAGAIN;
    return result;
}

/* Gives -EAGAIN if there is no connection yet. */
static int try_accept(weft_listener *self, weft_stream **out) {
    if (is_found_empty(self))
        return -EAGAIN;
    weft__socket *peer = weft__socket_new();
    return settle(self, out, peer, peer ? accept_now(self) : -ENOMEM);
}

WEFT_FRAME(int, weft_accept) {
    weft_listener *listener;
    weft_stream **out;
    weft_stream *stream;
};

static int end_call(weft_listener *self, int result) {
    if (self->lifetime.closed)
        result = -EBADF;
    if (weft__call_end(&self->lifetime))
        free(self);
    return result;
}

int weft_accept(weft_listener *listener, weft_stream **out) {
    return WEFT_START(weft_accept, listener, out);
}

WEFT_BEGIN(weft_accept, f)
    static const weft__wait_kind awaiting_turn = {.name = "weft_accept",
                                                  .cancel = weft__wake_cancelled};
    int result;
    WEFT__CLEAR(f->out);
    weft__call_begin(&f->listener->lifetime);
    WEFT_AWAIT_TO(result, weft__lock_take(&f->listener->accepting, &awaiting_turn));
    if (result < 0)
        WEFT_RETURN(end_call(f->listener, result));

    while (result == 0 && !f->stream && !f->listener->lifetime.closed) {
        result = weft__cancelled() ? -ECANCELED : weft__reactor_open(weft__current.loop);
        if (result == 0)
            result = try_accept(f->listener, &f->stream);
        if (result == -EAGAIN)
            WEFT_AWAIT_TO(result, weft__handle_wait(&f->listener->handle, WEFT__INPUT));
        if (is_shortage(result) && !f->listener->lifetime.closed)
            WEFT_AWAIT_TO(result, pause_task(f->listener));
    }
    weft__lock_pass(&f->listener->accepting);
    if (f->stream)
        *f->out = f->stream;
    WEFT_RETURN(end_call(f->listener, result));
WEFT_END

/* Only the accept itself can tell, so `enlist` always follows a try. */
static bool may_be_ready(const weft__arm *arm) {
    (void)arm;
    return true;
}

static int perform(const weft__arm *arm) {
    weft_race_may_clear(arm->waiter.data);
    int result = try_accept(arm->object, arm->waiter.data);
    return is_shortage(result) ? -EAGAIN : result;
}

static int enlist(weft__arm *arm, weft_loop *loop) {
    weft_listener *self = arm->object;
    if (!weft__lock_enlist(&self->accepting, arm))
        return 0;
    if (!self->is_short) {
        int error = weft__handle_watch(loop, &self->handle, WEFT__INPUT, &arm->waiter);
        if (!is_shortage(error))
            return error;
    }
    int error = begin_pause(self, loop);
    if (error == 0)
        weft__list_append(&self->paused, &arm->waiter.node);
    return error;
}

static void withdraw(weft__arm *arm, weft_loop *loop) {
    weft_listener *self = arm->object;
    review_pause(self);
    weft__watcher_left(loop, self->fd);
    weft__lock_withdraw(&self->accepting, arm);
}

static weft__lifetime *lifetime_of(const weft__arm *arm) {
    return &((weft_listener *)arm->object)->lifetime;
}

weft_arm weft_on_accept(weft_listener *listener, weft_stream **out) {
    static const weft__arm_kind kind = {.is_ready = may_be_ready,
                                        .perform = perform,
                                        .enlist = enlist,
                                        .withdraw = withdraw,
                                        .lifetime = lifetime_of};
    return weft__arm_new(&kind, listener, out, 0);
}
