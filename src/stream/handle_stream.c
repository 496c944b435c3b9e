/* The kind of stream that a connected socket is. */
#include "stream/handle_stream.h"

#include "stream/rights.h"
#include <stdlib.h>
#include <sys/socket.h>

static weft__socket *socket_of(weft_stream *stream) {
    return WEFT__CONTAINER(stream, weft__socket, stream);
}

static weft__op receiving(weft_stream *stream, void *buffer, size_t size) {
    return (weft__op){
        .kind = WEFT__RECEIVE, .handle = &socket_of(stream)->handle, .into = buffer, .size = size};
}

static weft__op sending(weft_stream *stream, const void *buffer, size_t size) {
    return (weft__op){
        .kind = WEFT__SEND, .handle = &socket_of(stream)->handle, .from = buffer, .size = size};
}

static ssize_t try_read(weft_stream *stream, void *buffer, size_t size) {
    weft__op op = receiving(stream, buffer, size);
    return weft__op_attempt(&op);
}

static ssize_t try_fill(weft_stream *stream, void *buffer, size_t size) {
    weft__socket *self = socket_of(stream);
    return self->is_plain_tcp ? try_read(stream, buffer, size)
                              : weft__rights_fill(self, buffer, size);
}

static void input_taken(weft_stream *stream, size_t count) {
    if (socket_of(stream)->rights)
        weft__rights_pass(socket_of(stream), count);
}

static ssize_t try_write(weft_stream *stream, const void *buffer, size_t size) {
    weft__op op = sending(stream, buffer, size);
    return weft__op_attempt(&op);
}

WEFT_FRAME(ssize_t, socket_transfer) {
    weft__op op;
};

WEFT_BEGIN(socket_transfer, f)
    int result;
    WEFT_AWAIT_TO(result, weft__op_run(&f->op));
    WEFT_RETURN(result);
WEFT_END

static ssize_t read_socket(weft_stream *stream, void *buffer, size_t size) {
    return WEFT_START(socket_transfer, receiving(stream, buffer, size));
}

static ssize_t write_socket(weft_stream *stream, const void *buffer, size_t size) {
    return WEFT_START(socket_transfer, sending(stream, buffer, size));
}

WEFT_FRAME(ssize_t, socket_gather) {
    weft__op op;
    struct msghdr message;
};

WEFT_BEGIN(socket_gather, f)
    int result;
    f->op.message = &f->message;
    WEFT_AWAIT_TO(result, weft__op_run(&f->op));
    WEFT_RETURN(result);
WEFT_END

static ssize_t write_pieces(weft_stream *stream, const struct iovec *pieces, int count) {
    return WEFT_START(socket_gather, {.kind = WEFT__SEND_MESSAGE, .handle = stream->handle},
                      {.msg_iov = (struct iovec *)pieces, .msg_iovlen = count});
}

static int shut_socket(weft_stream *stream) {
    if (weft__cancelled())
        return -ECANCELED;
    return shutdown(socket_of(stream)->handle.fd, SHUT_WR) < 0 ? -errno : 0;
}

static void close_socket(weft_stream *stream) {
    weft__handle_close(&socket_of(stream)->handle);
    input_taken(stream, SIZE_MAX);
}

static void free_socket(weft_stream *stream) {
    free(socket_of(stream));
}

/* Whoever has the descriptor can make reads stop short unannounced, as kernel TLS does. */
static int expose_descriptor(weft_stream *stream) {
    weft__handle *handle = &socket_of(stream)->handle;
    handle->short_read_drains = false;
    return handle->fd;
}

weft__socket *weft__socket_new(void) {
    static const weft__stream_kind kind = {
        .try_read = try_read,
        .try_write = try_write,
        .read = read_socket,
        .write = write_socket,
        .shutdown = shut_socket,
        .close = close_socket,
        .free = free_socket,
        .fd = expose_descriptor,
        .write_pieces = write_pieces,
        .try_fill = try_fill,
        .taken = input_taken,
    };
    weft__socket *self = malloc(sizeof *self);
    if (self)
        *self = (weft__socket){.stream = {.kind = &kind, .handle = &self->handle},
                               .handle = {.fd = -1, .is_connection = true}};
    return self;
}

int weft__socket_adopt(weft_stream **out, int fd) {
    weft__socket *self = weft__socket_new();
    *out = self ? &self->stream : NULL;
    if (!self)
        return -ENOMEM;
    self->handle.fd = fd;
    return 0;
}
