#include "backend/posix/calls.h"

#ifdef WEFT_HAVE_IO_URING
#include "backend/io_uring/requests.h"
#include <limits.h>

void weft__request_prepare(weft__request *request, struct io_uring_sqe *entry) {
    const weft__op *op = request->op;
    int fd = op->handle->fd;
    /* A completion has room for an int. */
    size_t size = op->size < INT_MAX ? op->size : INT_MAX;
    if (op->kind == WEFT__READ)
        io_uring_prep_recv(entry, fd, op->into, size, MSG_DONTWAIT);
    else if (op->kind == WEFT__WRITE)
        io_uring_prep_send(entry, fd, op->from, size, WEFT__SEND_FLAGS);
    else
        io_uring_prep_sendmsg(entry, fd, weft__header_for(op, &request->header), WEFT__SEND_FLAGS);
}

void weft__request_end(weft__request *request, int result) {
    weft__op *op = request->op;
    result = result == -EINTR ? weft__op_attempt(op) : weft__op_note(op, result);
    if (result != -EAGAIN || (result = weft__op_await_report(op)) < 0)
        weft__op_complete(op, result);
}
#endif
