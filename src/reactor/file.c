#include "reactor/file.h"

#include "core/wait.h"
#include "reactor/backend.h"
#include <unistd.h>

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
    return op->kind != WEFT__FILE_WRITEV && op->kind != WEFT__FILE_CLOSE;
}

static bool uses_position(const weft__file_op *op) {
    bool is_transfer = op->kind == WEFT__FILE_READ || op->kind == WEFT__FILE_WRITE ||
                       op->kind == WEFT__FILE_WRITEV;
    return is_transfer && op->offset < 0;
}

/* io_uring goes on after a short transfer. If that fails, as on a full disk, it reports the bytes
 * that had moved but leaves the position before them. */
static void repair_position(const weft__file_op *op, int count) {
    bool may_be_short = op->kind == WEFT__FILE_WRITEV || (size_t)count < op->size;
    if (op->start >= 0 && count > 0 && may_be_short && lseek(op->fd, 0, SEEK_CUR) == op->start)
        lseek(op->fd, count, SEEK_CUR);
}

int weft__file_op_run(weft__file_op *op) {
    static const weft__wait_kind working = {.name = "a file operation", .cancel = cancel_file_op};
    static const weft__wait_kind finishing = {.name = "a file operation"};
    if (weft__cancelled() && op->kind != WEFT__FILE_CLOSE)
        return -ECANCELED;
    weft__reactor *reactor = weft__reactor_of(weft__current.loop);
    op->cancelling = false;
    op->start = uses_position(op) ? lseek(op->fd, 0, SEEK_CUR) : -1;
    op->waiter = &weft__running()->waiter;
    reactor->poller.pending++;
    reactor->backend->submit_file(reactor, op);
    return weft__park(NULL, can_be_cancelled(op) ? &working : &finishing, op);
}

/* io_uring drops a request for which it can start no worker as if it had been cancelled. A close
 * that was interrupted has let go of the descriptor. */
static int outcome_of(const weft__file_op *op, int result) {
    if (op->kind == WEFT__FILE_CLOSE && (result == -EINTR || result == -EAGAIN))
        return 0;
    if (result == -EINTR || result == -ECANCELED)
        return op->cancelling ? -ECANCELED : -EAGAIN;
    return result;
}

void weft__file_op_complete(weft__reactor *reactor, weft__file_op *op, int result) {
    reactor->poller.pending--;
    repair_position(op, result);
    weft__wake(op->waiter, outcome_of(op, result));
}
