#include "backend/posix/calls.h"

#ifdef WEFT_HAVE_IO_URING
#include "backend/io_uring/requests.h"
#include <limits.h>

void weft__io_uring_prepare(struct io_uring_sqe *request, const weft__op *op) {
    int fd = op->handle->fd;
    /* A completion has room for an int. */
    size_t size = op->size < INT_MAX ? op->size : INT_MAX;
    if (op->kind == WEFT__RECEIVE)
        io_uring_prep_recv(request, fd, op->into, size, MSG_DONTWAIT);
    else if (op->kind == WEFT__SEND)
        io_uring_prep_send(request, fd, op->from, size, WEFT__SEND_FLAGS);
    else if (op->kind == WEFT__RECEIVE_MESSAGE)
        io_uring_prep_recvmsg(request, fd, op->message, WEFT__RECEIVE_FLAGS);
    else
        io_uring_prep_sendmsg(request, fd, op->message, WEFT__SEND_FLAGS);
}
#endif
