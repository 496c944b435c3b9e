/* Sending and receiving datagrams. */
#include "net/udp.h"

#include "backend/op.h"
#include "backend/watch.h"
#include "sync/select.h"
#include <stdlib.h>

static int begin_call(weft_udp *udp, weft__direction direction) {
    static const weft__wait_kind awaiting_lock[] = {
        [WEFT__INPUT] = {.name = "weft_udp_recv", .cancel = weft__wake_cancelled},
        [WEFT__OUTPUT] = {.name = "weft_udp_send", .cancel = weft__wake_cancelled},
    };
    weft__call_begin(&udp->lifetime);
    return weft__lock_take(&udp->locks[direction], &awaiting_lock[direction]);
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
    weft__op op;
    /* A copy, since the operation may wait. */
    weft_address to;
};

int weft_udp_send_to(weft_udp *udp, const void *buffer, size_t size, const weft_address *to) {
    return WEFT_START(weft_udp_send_to, udp,
                      {.kind = WEFT__SEND_DATAGRAM,
                       .handle = &udp->handle,
                       .from = buffer,
                       .size = size,
                       .address = to});
}

int weft_udp_send(weft_udp *udp, const void *buffer, size_t size) {
    return weft_udp_send_to(udp, buffer, size, NULL);
}

WEFT_BEGIN(weft_udp_send_to, f)
    int result;
    WEFT_AWAIT_TO(result, begin_call(f->udp, WEFT__OUTPUT));
    if (result < 0 || f->udp->lifetime.closed)
        WEFT_RETURN(end_call(f->udp, result));
    if (f->op.address) {
        f->to = *f->op.address;
        f->op.address = &f->to;
        result = weft__udp_check_peer(f->udp, &f->to);
    }
    if (result == 0)
        WEFT_AWAIT_TO(result, weft__op_run(&f->op));
    weft__lock_pass(&f->udp->locks[WEFT__OUTPUT]);
    WEFT_RETURN(end_call(f->udp, result < 0 ? result : 0));
WEFT_END

static weft__op receiving(weft_udp *udp, void *buffer, size_t size, weft_datagram *datagram) {
    return (weft__op){.kind = WEFT__RECEIVE_DATAGRAM,
                      .handle = &udp->handle,
                      .into = buffer,
                      .size = size,
                      .datagram = datagram};
}

WEFT_FRAME(ssize_t, weft_udp_recv) {
    weft_udp *udp;
    weft__op op;
};

ssize_t weft_udp_recv(weft_udp *udp, void *buffer, size_t size, weft_datagram *datagram) {
    return WEFT_START(weft_udp_recv, udp, receiving(udp, buffer, size, datagram));
}

WEFT_BEGIN(weft_udp_recv, f)
    int result;
    WEFT_AWAIT_TO(result, begin_call(f->udp, WEFT__INPUT));
    if (result < 0 || f->udp->lifetime.closed)
        WEFT_RETURN(end_call(f->udp, result));
    WEFT_AWAIT_TO(result, weft__op_run(&f->op));
    weft__lock_pass(&f->udp->locks[WEFT__INPUT]);
    WEFT_RETURN(end_call(f->udp, result));
WEFT_END

/* Polling the socket would cost as much as the receive. */
static bool may_be_ready(const weft__arm *arm) {
    (void)arm;
    return true;
}

static int perform(const weft__arm *arm) {
    weft__op op = receiving(arm->object, arm->waiter.data, arm->item_size, arm->extra);
    int result = weft__op_attempt(&op);
    return result < 0 ? result : 0;
}

static int enlist(weft__arm *arm, weft_loop *loop) {
    weft_udp *udp = arm->object;
    if (!weft__lock_enlist(&udp->locks[WEFT__INPUT], arm))
        return 0;
    return weft__handle_watch(loop, &udp->handle, WEFT__INPUT, &arm->waiter);
}

static void withdraw(weft__arm *arm, weft_loop *loop) {
    weft_udp *udp = arm->object;
    (void)loop;
    weft__watcher_left(&udp->handle);
    weft__lock_withdraw(&udp->locks[WEFT__INPUT], arm);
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
