#include "reactor/file.h"

#include "core/wait.h"
#include "reactor/backend.h"

bool weft__reactor_does(const weft__file_op *op) {
    return op->kind <= WEFT__FILE_MKDIR && !op->needs_thread &&
           weft__reactor_of(weft__current.loop)->backend->submit_file != NULL;
}

static void cancel_file_op(weft__waiter *waiter) {
    weft__reactor *reactor = weft__reactor_of(weft__task_of(waiter)->scope->loop);
    weft__file_op *op = waiter->data;
    op->cancelling = true;
    reactor->backend->cancel_file(reactor, op);
}

/* A transfer that io_uring cancels midway gives its count, but leaves the position where it was. */
static bool can_be_cancelled(const weft__file_op *op) {
    if (op->kind == WEFT__FILE_READ || op->kind == WEFT__FILE_WRITE)
        return op->offset >= 0;
    return op->kind != WEFT__FILE_CLOSE;
}

int weft__file_op_run(weft__file_op *op) {
    static const weft__wait_kind working = {.name = "a file operation", .cancel = cancel_file_op};
    static const weft__wait_kind finishing = {.name = "a file operation"};
    if (weft__cancelled() && op->kind != WEFT__FILE_CLOSE)
        return -ECANCELED;
    weft__reactor *reactor = weft__reactor_of(weft__current.loop);
    op->waiter = &weft__current.task->waiter;
    reactor->poller.pending++;
    reactor->backend->submit_file(reactor, op);
    return weft__park(NULL, can_be_cancelled(op) ? &working : &finishing, op);
}

void weft__file_op_complete(weft__reactor *reactor, weft__file_op *op, int result) {
    reactor->poller.pending--;
    weft__wake(op->waiter, op->cancelling && result == -EINTR ? -ECANCELED : result);
}
