#include "backend/op.h"

#include "backend/watch.h"
#include "core/racer.h"

/* A read also stops short at an urgent byte, at a passed descriptor and before the end of the
 * stream, and no further edge would come. So a short count is trusted only if the back end reports
 * those stops, or is not watching the handle yet and so will report whatever is left. */
static bool has_drained(const weft__op *op, int result) {
    const weft__handle *handle = op->handle;
    bool is_short = op->kind == WEFT__READ && result > 0 && (size_t)result < op->size;
    return is_short && handle->short_read_drains &&
           (!handle->armed[WEFT__INPUT] || handle->reactor->backend->reports_read_stops);
}

static bool breaks_connection(int error) {
    switch (-error) {
    case ECONNABORTED:
    case ECONNREFUSED:
    case ECONNRESET:
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case ENETDOWN:
    case ENETRESET:
    case ENETUNREACH:
#ifdef ENONET
    case ENONET:
#endif
    case EPROTO:
    case ETIMEDOUT:
        return true;
    default:
        return false;
    }
}

/* The kernel reports a broken connection once, perhaps to a writer, and shows readers a clean end
 * from then on. They would take a cut-off message for a whole one. */
int weft__op_note(const weft__op *op, int result) {
    weft__handle *handle = op->handle;
    handle->blocked[weft__op_direction(op)] =
        weft__op_must_wait(op, result) || has_drained(op, result);
    if (result > 0 || handle->kind != WEFT__CONNECTION || op->kind == WEFT__CONNECT)
        return result;
    if (breaks_connection(result))
        handle->failure = (int16_t)result;
    return handle->failure < 0 && (result == 0 || result == -EPIPE) ? handle->failure : result;
}

int weft__op_attempt(weft__op *op) {
    if (!weft__handle_is_usable(op->handle))
        return -ENOTSUP;
    return weft__op_note(op, op->handle->system->attempt(op));
}

void weft__op_complete(weft__op *op, int result) {
    op->handle->submitted[weft__op_direction(op)] = NULL;
    op->handle->reactor->attachment.expected--;
    weft__wake(op->waiter, result);
}

int weft__op_await_report(weft__op *op) {
    op->awaits_report = true;
    return op->handle->reactor->backend->watch(op->handle, weft__op_direction(op));
}

void weft__op_attempt_again(weft__op *op) {
    int result = weft__op_note(op, op->handle->system->attempt(op));
    if (!weft__op_must_wait(op, result))
        weft__op_complete(op, result);
}

void weft__op_give_up(weft__op *op) {
    /* The next write may be short enough to fit, and the kernel reports only ample room. */
    if (weft__op_direction(op) == WEFT__OUTPUT)
        op->handle->blocked[WEFT__OUTPUT] = false;
    weft__op_complete(op, -ECANCELED);
}

static void cancel_wait(weft__waiter *waiter) {
    weft__op *op = waiter->data;
    op->handle->reactor->backend->cancel(op);
}

static int submit(weft__reactor *reactor, weft__op *op) {
    static const weft__wait_kind waits[] = {
        [WEFT__READ] = {.name = "weft_read", .cancel = cancel_wait},
        [WEFT__RECEIVE_DATAGRAM] = {.name = "weft_udp_recv", .cancel = cancel_wait},
        [WEFT__RECEIVE_DATAGRAMS] = {.name = "weft_udp_recv_many", .cancel = cancel_wait},
        [WEFT__WRITE] = {.name = "weft_write", .cancel = cancel_wait},
        [WEFT__WRITE_PIECES] = {.name = "weft_writev", .cancel = cancel_wait},
        [WEFT__SEND_DATAGRAM] = {.name = "weft_udp_send", .cancel = cancel_wait},
        [WEFT__SEND_DATAGRAMS] = {.name = "weft_udp_send_many", .cancel = cancel_wait},
        [WEFT__CONNECT] = {.name = "weft_connect", .cancel = cancel_wait},
    };
    int error = weft__handle_attach(op->handle, reactor);
    if (error == 0)
        error = reactor->backend->start(op);
    if (error < 0)
        return error;
    op->waiter = &weft__running()->waiter;
    op->handle->submitted[weft__op_direction(op)] = op;
    reactor->attachment.expected++;
    return weft__park(NULL, &waits[op->kind], op);
}

/* Whether the running loop has yet to report on an earlier attempt that found nothing to read. A
 * racer tries all the same, since what is there now must beat a rival. So does a write, since room
 * for a short one comes with no report. */
static bool is_known_to_wait(const weft__op *op) {
    const weft__handle *handle = op->handle;
    return op->kind == WEFT__READ && handle->blocked[WEFT__INPUT] && handle->reactor &&
           handle->reactor->loop == weft__current.loop && !(handle->traits & WEFT__MAY_BLOCK) &&
           !weft__running()->is_racer;
}

WEFT_FRAME(int, weft__op_run_in_task) {
    weft__op *op;
};

int weft__op_run_in_task(weft__op *op) {
    return weft__cancelled() ? -ECANCELED : WEFT_START(weft__op_run_in_task, op);
}

WEFT_BEGIN(weft__op_run_in_task, f)
    int result;
    while (is_known_to_wait(f->op) || weft__op_must_wait(f->op, result = weft__op_attempt(f->op))) {
        WEFT_AWAIT_TO(result, weft__handle_wait(f->op->handle, weft__op_direction(f->op)));
        if (result < 0 || f->op->handle->is_closing)
            WEFT_RETURN(result < 0 ? result : -EBADF);
    }
    WEFT_RETURN(result);
WEFT_END

int weft__op_run(weft__op *op) {
    /* A device that is always ready cannot be watched, and so must not need a reactor. */
    if (op->handle->kind == WEFT__PIPE)
        return weft__op_run_in_task(op);
    int error = weft__cancelled() ? -ECANCELED : weft__reactor_open(weft__current.loop);
    weft__reactor *reactor = weft__reactor_of(weft__current.loop);
    if (error == 0 && op->handle->reactor)
        error = weft__handle_attach(op->handle, reactor);
    if (error < 0)
        return error;
    /* A racer must take nothing once it has lost. */
    if (weft__running()->is_racer)
        return weft__op_run_in_task(op);
    if (weft__worth_attempting(op->handle, weft__op_direction(op)) ||
        (weft__op_is_unbatched(op) && !op->handle->blocked[weft__op_direction(op)])) {
        int result = weft__op_attempt(op);
        if (!weft__op_must_wait(op, result))
            return result;
    }
    return submit(reactor, op);
}
