#include "backend/op.h"

#include "backend/reactor.h"
#include "backend/watch.h"
#include "core/racer.h"

static bool has_to_wait(const weft__op *op, int result) {
    return result == (op->kind == WEFT__CONNECT ? -EINPROGRESS : -EAGAIN);
}

static void complete(weft__op *op, int result) {
    op->handle->submitted[weft__op_direction(op)] = NULL;
    op->handle->reactor->poller.pending--;
    weft__wake(op->waiter, result);
}

static bool goes_in_batch(const weft__op *op) {
    return op->handle->reactor->backend->submit && op->kind != WEFT__CONNECT;
}

void weft__op_end(weft__op *op, int result) {
    result = result == -EINTR ? weft__op_attempt(op) : weft__op_note(op, result);
    op->awaits_report = has_to_wait(op, result);
    if (op->awaits_report)
        result = op->handle->reactor->backend->watch(op->handle, weft__op_direction(op));
    if (!op->awaits_report || result < 0)
        complete(op, result);
}

void weft__op_retry(weft__op *op) {
    if (goes_in_batch(op)) {
        op->awaits_report = false;
        op->handle->reactor->backend->submit(op);
        return;
    }
    int result = weft__op_attempt(op);
    if (!has_to_wait(op, result))
        complete(op, result);
}

void weft__op_cancel(weft__op *op) {
    if (!op->awaits_report)
        op->handle->reactor->backend->flush(op->handle->reactor);
    if (op->handle->submitted[weft__op_direction(op)] == op)
        complete(op, -ECANCELED);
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
    op->awaits_report =
        error < 0 || !goes_in_batch(op) || op->handle->blocked[weft__op_direction(op)];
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

WEFT_FRAME(int, run_on_hints) {
    weft__op *op;
};

/* A racer makes its attempts itself, so that it makes none once it has lost. */
WEFT_BEGIN(run_on_hints, f)
    int result;
    while (has_to_wait(f->op, result = weft__op_attempt(f->op))) {
        WEFT_AWAIT_TO(result, weft__handle_wait(f->op->handle, weft__op_direction(f->op)));
        if (result < 0 || f->op->handle->is_closed)
            WEFT_RETURN(result < 0 ? result : -EBADF);
    }
    WEFT_RETURN(result);
WEFT_END

int weft__op_run(weft__op *op) {
    int error = weft__cancelled() ? -ECANCELED : weft__reactor_open(weft__current.loop);
    weft__reactor *reactor = weft__reactor_of(weft__current.loop);
    if (error == 0 && op->handle->reactor)
        error = weft__handle_attach(op->handle, reactor);
    if (error < 0)
        return error;
    if (weft__running()->is_racer)
        return WEFT_START(run_on_hints, op);
    if (weft__worth_attempting(op->handle, weft__op_direction(op)) || op->kind == WEFT__CONNECT) {
        int result = weft__op_attempt(op);
        if (!has_to_wait(op, result))
            return result;
    }
    return submit(reactor, op);
}
