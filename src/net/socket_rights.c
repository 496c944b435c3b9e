/* Passing descriptors over Unix sockets. The calls wait for readiness on every back end, so the
 * room for the descriptors can be on the C stack. */
#include "stream/handle_stream.h"

#include "backend/watch.h"
#include "stream/calls.h"
#include "stream/rights.h"
#include <limits.h>
#include <string.h>

typedef union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(WEFT_FDS_MAX * sizeof(int))];
} control;

typedef struct parcel {
    weft_stream *stream;
    weft__direction direction;
    struct iovec bytes;
    int *fds;
    /* How many are to be sent, or may be stored. */
    size_t limit;
    size_t stored;
} parcel;

/* TCP would take the descriptors and drop them. A stream that wraps a socket has no handle. */
static int check_stream(const weft_stream *stream) {
    weft_address address;
    int error = stream->handle ? weft_stream_local_address(stream, &address) : -ENOTSOCK;
    if (error < 0)
        return error;
    return weft__address_of(&address)->any.sa_family == AF_UNIX ? 0 : -EAFNOSUPPORT;
}

static int try_send(parcel *self) {
    control attached;
    size_t size = self->limit * sizeof(int);
    struct msghdr message = {.msg_iov = &self->bytes, .msg_iovlen = 1};
    if (size > 0) {
        memset(&attached, 0, CMSG_SPACE(size));
        attached.header.cmsg_len = CMSG_LEN(size);
        attached.header.cmsg_level = SOL_SOCKET;
        attached.header.cmsg_type = SCM_RIGHTS;
        memcpy(attached.bytes + CMSG_LEN(0), self->fds, size);
        message.msg_control = &attached;
        message.msg_controllen = CMSG_SPACE(size);
    }
    weft__op op = {.kind = WEFT__SEND_MESSAGE, .handle = self->stream->handle, .message = &message};
    int result = weft__op_attempt(&op);
    /* The caller would take it to mean that the stream is gone. */
    return result == -EBADF ? -EINVAL : result;
}

static int try_transfer(parcel *self) {
    int error = weft__cancelled() ? -ECANCELED : weft__reactor_open(weft__current.loop);
    if (error < 0)
        return error;
    if (self->direction == WEFT__OUTPUT)
        return try_send(self);
    return (int)weft__rights_read(WEFT__CONTAINER(self->stream, weft__socket, stream),
                                  self->bytes.iov_base, self->bytes.iov_len, self->fds, self->limit,
                                  &self->stored);
}

WEFT_FRAME(int, transfer) {
    parcel *parcel;
};

/* It is for whoever has the turn. */
static int transfer(parcel *self) {
    return WEFT_START(transfer, self);
}

WEFT_BEGIN(transfer, f)
    int result = 0;
    while (result == 0 && !f->parcel->stream->lifetime.closed) {
        result = try_transfer(f->parcel);
        if (result != -EAGAIN)
            break;
        WEFT_AWAIT_TO(result, weft__handle_wait(f->parcel->stream->handle, f->parcel->direction));
    }
    WEFT_RETURN(result);
WEFT_END

WEFT_FRAME(ssize_t, weft_write_fds) {
    parcel parcel;
};

ssize_t weft_write_fds(weft_stream *stream, const void *buffer, size_t size, const int *fds,
                       size_t count) {
    return WEFT_START(weft_write_fds, {.stream = stream,
                                       .direction = WEFT__OUTPUT,
                                       .bytes = {(void *)buffer, weft__smaller(size, INT_MAX)},
                                       .fds = (int *)fds,
                                       .limit = count});
}

WEFT_BEGIN(weft_write_fds, f)
    ssize_t result;
    WEFT_AWAIT_TO(result, weft__stream_begin_write(f->parcel.stream));
    if (result < 0 || f->parcel.stream->lifetime.closed)
        WEFT_RETURN(weft__stream_end_call(f->parcel.stream, result));
    bool is_valid = f->parcel.bytes.iov_len > 0 && f->parcel.limit <= WEFT_FDS_MAX;
    result = is_valid ? check_stream(f->parcel.stream) : -EINVAL;
    if (result == 0)
        WEFT_AWAIT_TO(result, weft__output_flush(f->parcel.stream));
    if (result == 0)
        WEFT_AWAIT_TO(result, transfer(&f->parcel));
    WEFT_RETURN(weft__stream_end_locked_call(f->parcel.stream, &f->parcel.stream->writing, result));
WEFT_END

WEFT_FRAME(ssize_t, weft_read_fds) {
    size_t *count;
    parcel parcel;
};

ssize_t weft_read_fds(weft_stream *stream, void *buffer, size_t size, int *fds, size_t room,
                      size_t *count) {
    return WEFT_START(weft_read_fds, count,
                      {.stream = stream,
                       .direction = WEFT__INPUT,
                       .bytes = {buffer, weft__smaller(size, INT_MAX)},
                       .fds = fds,
                       .limit = room});
}

WEFT_BEGIN(weft_read_fds, f)
    ssize_t result;
    if (weft_race_may_clear(f->count))
        *f->count = 0;
    WEFT_AWAIT_TO(result, weft__stream_begin_read(f->parcel.stream));
    if (result < 0 || f->parcel.stream->lifetime.closed)
        WEFT_RETURN(weft__stream_end_call(f->parcel.stream, result));
    result = f->parcel.bytes.iov_len > 0 ? check_stream(f->parcel.stream) : -EINVAL;
    if (result == 0)
        WEFT_AWAIT_TO(result, transfer(&f->parcel));
    result = weft__stream_end_locked_call(f->parcel.stream, &f->parcel.stream->reading, result);
    if (result > 0)
        *f->count = f->parcel.stored;
    WEFT_RETURN(result);
WEFT_END
