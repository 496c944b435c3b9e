/* The system call behind each kind of operation. */
#include "backend/op.h"

#include "backend/posix/calls.h"
#include "backend/reactor.h"
#include <limits.h>

static int result_of(ssize_t returned) {
    return returned < 0 ? -errno : (int)returned;
}

static int result_of_send(ssize_t returned) {
    return returned < 0 ? weft__system_send_error(errno) : (int)returned;
}

static int start_connect(weft__op *op) {
    int result = result_of(connect(op->handle->fd, op->from, (socklen_t)op->size));
    /* An interrupted connect goes on in the background too. */
    op->in_progress = result == -EINPROGRESS || result == -EINTR;
    return op->in_progress ? -EINPROGRESS : result;
}

static int check_connect(int fd) {
    int error = 0;
    socklen_t size = sizeof error;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0)
        return -errno;
    if (error != 0)
        return -error;

    /* Having no error yet is not the same as having a peer. */
    struct sockaddr_storage peer;
    size = sizeof peer;
    if (getpeername(fd, (struct sockaddr *)&peer, &size) == 0)
        return 0;
    return errno == ENOTCONN ? -EINPROGRESS : -errno;
}

static int perform(weft__op *op) {
    int fd = op->handle->fd;
    size_t size = op->size < INT_MAX ? op->size : INT_MAX;
    switch (op->kind) {
    case WEFT__RECEIVE:
        return result_of(recv(fd, op->into, size, MSG_DONTWAIT));
    case WEFT__SEND:
        return result_of_send(send(fd, op->from, size, WEFT__SEND_FLAGS));
    case WEFT__RECEIVE_MESSAGE:
        return result_of(recvmsg(fd, op->message, WEFT__RECEIVE_FLAGS));
    case WEFT__SEND_MESSAGE:
        return result_of_send(sendmsg(fd, op->message, WEFT__SEND_FLAGS));
    case WEFT__CONNECT:
        return op->in_progress ? check_connect(fd) : start_connect(op);
    }
    return -EINVAL;
}

/* A read also stops short at an urgent byte, at a passed descriptor and before the end of the
 * stream, and no further edge would come. So the count is trusted only if the back end tells of
 * those, or has yet to be asked and so will report whatever is left. */
static bool has_drained(const weft__op *op, int result) {
    const weft__handle *handle = op->handle;
    bool is_short = op->kind == WEFT__RECEIVE && result > 0 && (size_t)result < op->size;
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
        result == (op->kind == WEFT__CONNECT ? -EINPROGRESS : -EAGAIN) || has_drained(op, result);
    if (result > 0 || !handle->is_connection || op->kind == WEFT__CONNECT)
        return result;
    if (breaks_connection(result))
        handle->failure = (int16_t)result;
    return handle->failure < 0 && (result == 0 || result == -EPIPE) ? handle->failure : result;
}

int weft__op_attempt(weft__op *op) {
    int result;
    do
        result = perform(op);
    while (result == -EINTR);
    return weft__op_note(op, result);
}
