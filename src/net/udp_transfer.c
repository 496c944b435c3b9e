/* Sending and receiving datagrams. */
#include "net/udp.h"

#include "backend/op.h"
#include "backend/watch.h"
#include "sync/select.h"
#include <stdlib.h>
#include <sys/uio.h>

/* An operation with all that it points to. It must not move once it is prepared. */
typedef struct transfer {
    weft__op op;
    struct msghdr message;
    struct iovec bytes;
    weft__address peer;
} transfer;

static void prepare(transfer *self, weft__op_kind kind, weft_udp *udp) {
    self->op = (weft__op){.kind = kind, .handle = &udp->handle, .message = &self->message};
    self->message = (struct msghdr){.msg_iov = &self->bytes, .msg_iovlen = 1};
    self->message.msg_namelen =
        kind == WEFT__RECEIVE_MESSAGE ? sizeof self->peer.ipv6 : self->peer.size;
    if (self->message.msg_namelen > 0)
        self->message.msg_name = &self->peer.any;
}

static int describe(const transfer *self, weft_datagram *datagram, int result) {
    if (result < 0 || !datagram)
        return result;
    *datagram = (weft_datagram){.size = (size_t)result,
                                .truncated = (self->message.msg_flags & MSG_TRUNC) != 0};
    weft__address_report(&datagram->from, &self->peer.any, self->message.msg_namelen);
    return result;
}

static int begin_call(weft_udp *udp, weft__direction direction) {
    static const weft__wait_kind awaiting_turn[] = {
        [WEFT__INPUT] = {.name = "weft_udp_recv", .cancel = weft__wake_cancelled},
        [WEFT__OUTPUT] = {.name = "weft_udp_send", .cancel = weft__wake_cancelled},
    };
    weft__call_begin(&udp->lifetime);
    return weft__lock_take(&udp->turns[direction], &awaiting_turn[direction]);
}

static int end_call(weft_udp *udp, int result) {
    if (udp->lifetime.closed)
        result = -EBADF;
    if (weft__call_end(&udp->lifetime))
        free(udp);
    return result;
}

WEFT_FRAME(int, weft_udp_send_to) {
    weft_udp *udp;
    const weft_address *to;
    transfer transfer;
};

int weft_udp_send_to(weft_udp *udp, const void *buffer, size_t size, const weft_address *to) {
    return WEFT_START(weft_udp_send_to, udp, to, {.bytes = {(void *)buffer, size}});
}

int weft_udp_send(weft_udp *udp, const void *buffer, size_t size) {
    return weft_udp_send_to(udp, buffer, size, NULL);
}

WEFT_BEGIN(weft_udp_send_to, f)
    int result;
    WEFT_AWAIT_TO(result, begin_call(f->udp, WEFT__OUTPUT));
    if (result < 0 || f->udp->lifetime.closed)
        WEFT_RETURN(end_call(f->udp, result));
    if (f->to)
        result = weft__udp_destination(f->udp, &f->transfer.peer, f->to);
    prepare(&f->transfer, WEFT__SEND_MESSAGE, f->udp);
    if (result == 0)
        WEFT_AWAIT_TO(result, weft__op_run(&f->transfer.op));
    weft__lock_pass(&f->udp->turns[WEFT__OUTPUT]);
    WEFT_RETURN(end_call(f->udp, result < 0 ? result : 0));
WEFT_END

WEFT_FRAME(ssize_t, weft_udp_recv) {
    weft_udp *udp;
    weft_datagram *datagram;
    transfer transfer;
};

ssize_t weft_udp_recv(weft_udp *udp, void *buffer, size_t size, weft_datagram *datagram) {
    return WEFT_START(weft_udp_recv, udp, datagram, {.bytes = {buffer, size}});
}

WEFT_BEGIN(weft_udp_recv, f)
    int result;
    WEFT_AWAIT_TO(result, begin_call(f->udp, WEFT__INPUT));
    if (result < 0 || f->udp->lifetime.closed)
        WEFT_RETURN(end_call(f->udp, result));
    prepare(&f->transfer, WEFT__RECEIVE_MESSAGE, f->udp);
    WEFT_AWAIT_TO(result, weft__op_run(&f->transfer.op));
    weft__lock_pass(&f->udp->turns[WEFT__INPUT]);
    WEFT_RETURN(describe(&f->transfer, f->datagram, end_call(f->udp, result)));
WEFT_END

/* Asking would cost as much as the receive. */
static bool may_be_ready(const weft__arm *arm) {
    (void)arm;
    return true;
}

static int perform(const weft__arm *arm) {
    transfer self = {.bytes = {arm->waiter.data, arm->item_size}};
    prepare(&self, WEFT__RECEIVE_MESSAGE, arm->object);
    int result = describe(&self, arm->extra, weft__op_attempt(&self.op));
    return result < 0 ? result : 0;
}

static int enlist(weft__arm *arm, weft_loop *loop) {
    weft_udp *udp = arm->object;
    if (!weft__lock_enlist(&udp->turns[WEFT__INPUT], arm))
        return 0;
    return weft__handle_watch(loop, &udp->handle, WEFT__INPUT, &arm->waiter);
}

static void withdraw(weft__arm *arm, weft_loop *loop) {
    weft_udp *udp = arm->object;
    weft__watcher_left(loop, udp->handle.fd);
    weft__lock_withdraw(&udp->turns[WEFT__INPUT], arm);
}

static weft__lifetime *lifetime_of(const weft__arm *arm) {
    return &((weft_udp *)arm->object)->lifetime;
}

weft_arm weft_on_udp_recv(weft_udp *udp, void *buffer, size_t size, weft_datagram *datagram) {
    static const weft__arm_kind kind = {.is_ready = may_be_ready,
                                        .perform = perform,
                                        .enlist = enlist,
                                        .withdraw = withdraw,
                                        .lifetime = lifetime_of};
    return weft__arm_wrap((weft__arm){.waiter.data = buffer,
                                      .kind = udp ? &kind : NULL,
                                      .object = udp,
                                      .item_size = size,
                                      .extra = datagram});
}
