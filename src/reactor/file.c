#include "reactor/file.h"

#include "core/wait.h"
#include "reactor/backend.h"

bool weft__reactor_does_files(void) {
    return weft__reactor_of(weft__current.loop)->backend->submit_file != NULL;
}

static void cancel_file_op(weft__waiter *waiter) {
    weft__reactor *reactor = weft__reactor_of(weft__task_of(waiter)->scope->loop);
    weft__file_op *op = waiter->data;
    op->cancelling = true;
    reactor->backend->cancel_file(reactor, op);
}

int weft__file_op_run(weft__file_op *op) {
    static const weft__wait_kind working = {.name = "a file operation", .cancel = cancel_file_op};
    static const weft__wait_kind closing = {.name = "a file's close"};
    bool closes = op->kind == WEFT__FILE_CLOSE;
    if (weft__cancelled() && !closes)
        return -ECANCELED;
    weft__reactor *reactor = weft__reactor_of(weft__current.loop);
    op->waiter = &weft__current.task->waiter;
    reactor->poller.pending++;
    reactor->backend->submit_file(reactor, op);
    return weft__park(NULL, closes ? &closing : &working, op);
}

void weft__file_op_complete(weft__reactor *reactor, weft__file_op *op, int result) {
    reactor->poller.pending--;
    weft__wake(op->waiter, op->cancelling && result == -EINTR ? -ECANCELED : result);
}
