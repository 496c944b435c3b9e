#include "reactor/op.h"

#include "core/wait.h"
#include "reactor/backend.h"
#include <sys/socket.h>

static bool has_to_wait(const weft__op *op, int result) {
    return result == (op->kind == WEFT__CONNECT ? -EINPROGRESS : -EAGAIN);
}

static void complete(weft__op *op, int result) {
    op->handle->submitted[weft__op_direction(op)] = NULL;
    op->handle->reactor->poller.pending--;
    weft__wake(op->waiter, result);
}

static void resubmit(weft__op *op, int result) {
    const weft__backend *backend = op->handle->reactor->backend;
    bool sends = op->kind == WEFT__SEND || op->kind == WEFT__SEND_MESSAGE;
    op->awaits_report = sends && result == -EAGAIN && backend->watch(op->handle, WEFT__OUTPUT) == 0;
    if (!op->awaits_report)
        backend->submit(op);
}

void weft__op_end(weft__op *op, int result) {
    if (result != -EINTR && !has_to_wait(op, result))
        complete(op, result);
    else if (op->cancelling)
        complete(op, -ECANCELED);
    else
        resubmit(op, result);
}

void weft__op_retry(weft__op *op) {
    if (op->handle->reactor->backend->submit) {
        resubmit(op, 0);
        return;
    }
    int result = weft__op_attempt(op);
    if (!has_to_wait(op, result))
        complete(op, result);
}

void weft__op_cancel(weft__op *op) {
    op->cancelling = true;
    if (op->awaits_report)
        complete(op, -ECANCELED);
    else
        op->handle->reactor->backend->cancel(op);
}

static void cancel_wait(weft__waiter *waiter) {
    weft__op_cancel(waiter->data);
}

static int submit(weft__reactor *reactor, weft__op *op) {
    static const weft__wait_kind waits[] = {
        [WEFT__RECEIVE] = {.name = "weft_read", .cancel = cancel_wait},
        [WEFT__SEND] = {.name = "weft_write", .cancel = cancel_wait},
        [WEFT__RECEIVE_MESSAGE] = {.name = "weft_udp_recv", .cancel = cancel_wait},
        [WEFT__SEND_MESSAGE] = {.name = "a send", .cancel = cancel_wait},
        [WEFT__CONNECT] = {.name = "weft_connect", .cancel = cancel_wait},
    };
    int error = weft__handle_attach(op->handle, reactor);
    op->awaits_report = !reactor->backend->submit;
    if (error == 0 && op->awaits_report)
        error = reactor->backend->watch(op->handle, weft__op_direction(op));
    if (error < 0)
        return error;
    op->waiter = &weft__running()->waiter;
    op->handle->submitted[weft__op_direction(op)] = op;
    reactor->poller.pending++;
    if (!op->awaits_report)
        reactor->backend->submit(op);
    return weft__park(NULL, &waits[op->kind], op);
}

/* It never goes on in the background. io_uring would take its -EAGAIN as a reason to poll, and spin
 * on a socket that polls as ready. */
static bool is_unix_connect(const weft__op *op) {
    return op->kind == WEFT__CONNECT && ((const struct sockaddr *)op->from)->sa_family == AF_UNIX;
}

int weft__op_run(weft__op *op) {
    int error = weft__cancelled() ? -ECANCELED : weft__reactor_open(weft__current.loop);
    weft__reactor *reactor = weft__reactor_of(weft__current.loop);
    if (error == 0 && op->handle->reactor)
        error = weft__handle_attach(op->handle, reactor);
    if (error < 0)
        return error;
    if (weft__worth_attempting(op->handle, weft__op_direction(op)) || is_unix_connect(op)) {
        int result = weft__op_attempt(op);
        if (!has_to_wait(op, result))
            return result;
    }
    return submit(reactor, op);
}
