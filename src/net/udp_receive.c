/* Receiving datagrams. */
#include "net/udp.h"

#include "backend/op.h"
#include "backend/watch.h"
#include "sync/select.h"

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
    WEFT_AWAIT_TO(result, weft__udp_begin_call(f->udp, WEFT__INPUT));
    if (result < 0 || f->udp->lifetime.closed)
        WEFT_RETURN(weft__udp_end_call(f->udp, result));
    WEFT_AWAIT_TO(result, weft__op_run(&f->op));
    weft__lock_pass(&f->udp->locks[WEFT__INPUT]);
    WEFT_RETURN(weft__udp_end_call(f->udp, result));
WEFT_END

static weft__op receiving_many(weft_udp *udp, weft_udp_slot *slots, size_t count) {
    return (weft__op){.kind = WEFT__RECEIVE_DATAGRAMS,
                      .handle = &udp->handle,
                      .slots = slots,
                      .size = count < WEFT_UDP_BATCH ? count : WEFT_UDP_BATCH};
}

WEFT_FRAME(int, weft_udp_recv_many) {
    weft_udp *udp;
    weft__op op;
};

int weft_udp_recv_many(weft_udp *udp, weft_udp_slot *slots, size_t count) {
    return WEFT_START(weft_udp_recv_many, udp, receiving_many(udp, slots, count));
}

WEFT_BEGIN(weft_udp_recv_many, f)
    int result;
    WEFT_AWAIT_TO(result, weft__udp_begin_call(f->udp, WEFT__INPUT));
    if (result < 0 || f->udp->lifetime.closed)
        WEFT_RETURN(weft__udp_end_call(f->udp, result));
    result = -EINVAL;
    if (f->op.size > 0)
        WEFT_AWAIT_TO(result, weft__op_run(&f->op));
    weft__lock_pass(&f->udp->locks[WEFT__INPUT]);
    WEFT_RETURN(weft__udp_end_call(f->udp, result));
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

static int perform_many(const weft__arm *arm) {
    weft__op op = receiving_many(arm->object, arm->waiter.data, arm->item_size);
    int result = op.size > 0 ? weft__op_attempt(&op) : -EINVAL;
    if (result < 0)
        return result;
    *(size_t *)arm->extra = (size_t)result;
    return 0;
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

weft_arm weft_on_udp_recv_many(weft_udp *udp, weft_udp_slot *slots, size_t count, size_t *taken) {
    static const weft__arm_kind kind = {.is_ready = may_be_ready,
                                        .perform = perform_many,
                                        .enlist = enlist,
                                        .withdraw = withdraw,
                                        .lifetime = lifetime_of};
    return weft__arm_wrap((weft__arm){.waiter.data = slots,
                                      .kind = udp ? &kind : NULL,
                                      .object = udp,
                                      .item_size = count,
                                      .extra = taken});
}
