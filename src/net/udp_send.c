/* Sending datagrams. */
#include "net/udp.h"

#include "backend/op.h"
#include "core/pause.h"

WEFT_FRAME(int, send_over_unix) {
    weft_udp *udp;
    weft__op *op;
    int64_t pause;
    weft_arm arms[2];
};

WEFT_BEGIN(send_over_unix, f)
    int result = weft__reactor_open(weft__current.loop);
    while (result == 0) {
        /* The task always makes an attempt: that one receiver was full says nothing of the next. */
        WEFT_AWAIT_TO(result, weft__op_run_in_task(f->op));
        if (result != -ENOBUFS)
            break;
        f->pause = weft__next_pause(f->pause);
        f->arms[0] = weft_on_event(&f->udp->closed);
        f->arms[1] = weft_on_deadline(f->pause);
        WEFT_AWAIT_TO(result, weft_select(NULL, f->arms, 2));
        if (f->udp->lifetime.closed)
            result = -EBADF;
    }
    WEFT_RETURN(result);
WEFT_END

static int run_send(weft_udp *udp, weft__op *op) {
    if (weft__handle_is_unix_datagrams(&udp->handle))
        return WEFT_START(send_over_unix, udp, op);
    return weft__op_run(op);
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
    WEFT_AWAIT_TO(result, weft__udp_begin_call(f->udp, WEFT__OUTPUT));
    if (result < 0 || f->udp->lifetime.closed)
        WEFT_RETURN(weft__udp_end_call(f->udp, result));
    if (f->op.address) {
        f->to = *f->op.address;
        f->op.address = &f->to;
        result = weft__udp_check_peer(f->udp, &f->to);
    }
    if (result == 0)
        WEFT_AWAIT_TO(result, run_send(f->udp, &f->op));
    weft__lock_pass(&f->udp->locks[WEFT__OUTPUT]);
    WEFT_RETURN(weft__udp_end_call(f->udp, result < 0 ? result : 0));
WEFT_END

typedef struct sending {
    weft_udp *udp;
    weft_udp_message *next;
    size_t left;
    size_t sent;
    /* That of the last message that is settled. */
    int error;
} sending;

static void settle(sending *self, size_t count, int error) {
    for (size_t i = 0; i < count; i++, self->next++)
        self->error = self->next->error = error;
    self->left -= count;
    self->sent += error == 0 ? count : 0;
}

/* It ends before any message that the socket could not address, and so may be empty. */
static weft__op next_batch(const sending *self) {
    size_t count = 0;
    while (count < self->left && count < WEFT_UDP_BATCH &&
           (!self->next[count].to || weft__udp_check_peer(self->udp, self->next[count].to) == 0))
        count++;
    return (weft__op){.kind = WEFT__SEND_DATAGRAMS,
                      .handle = &self->udp->handle,
                      .messages = self->next,
                      .size = count};
}

WEFT_FRAME(ssize_t, weft_udp_send_many) {
    sending all;
    weft__op op;
};

ssize_t weft_udp_send_many(weft_udp *udp, weft_udp_message *messages, size_t count) {
    return WEFT_START(weft_udp_send_many, {.udp = udp, .next = messages, .left = count});
}

WEFT_BEGIN(weft_udp_send_many, f)
    int result;
    WEFT_AWAIT_TO(result, weft__udp_begin_call(f->all.udp, WEFT__OUTPUT));
    if (result < 0) {
        settle(&f->all, f->all.left, f->all.udp->lifetime.closed ? -EBADF : result);
        WEFT_RETURN(weft__udp_end_call(f->all.udp, result));
    }
    while (f->all.left > 0 && !f->all.udp->lifetime.closed && !weft__cancelled()) {
        f->op = next_batch(&f->all);
        result = -EAFNOSUPPORT;
        if (f->op.size > 0)
            WEFT_AWAIT_TO(result, run_send(f->all.udp, &f->op));
        if (result > 0)
            settle(&f->all, (size_t)result, 0);
        else if (!f->all.udp->lifetime.closed)
            settle(&f->all, 1, result);
        if (f->all.left > 0 && !f->all.udp->lifetime.closed)
            WEFT_AWAIT(weft__finish(0));
    }
    settle(&f->all, f->all.left, f->all.udp->lifetime.closed ? -EBADF : -ECANCELED);
    weft__lock_pass(&f->all.udp->locks[WEFT__OUTPUT]);
    result = weft__udp_end_call(f->all.udp, f->all.sent > 0 ? 0 : f->all.error);
    WEFT_RETURN(result < 0 ? result : (ssize_t)f->all.sent);
WEFT_END
