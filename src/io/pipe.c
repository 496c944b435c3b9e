#include <weft/pipe.h>

#include "io/pipe.h"
#include "io/sigpipe.h"
#include "reactor/watch.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct weft__pipe {
    weft_stream stream;
    weft__handle handle;
    bool goes[WEFT__DIRECTIONS];
    bool shut;
} weft__pipe;

static weft__pipe *pipe_of(weft_stream *stream) {
    return WEFT__CONTAINER(stream, weft__pipe, stream);
}

/* A short count does not show that nothing is left: a read also stops after a packet or a line. */
static ssize_t note(weft__pipe *self, weft__direction direction, ssize_t result) {
    self->handle.blocked[direction] = result == -EAGAIN;
    return result == -EINTR ? -EAGAIN : result;
}

static ssize_t try_read(weft_stream *stream, void *buffer, size_t size) {
    weft__pipe *self = pipe_of(stream);
    /* The system's own -EBADF would tell the caller that the stream is gone. */
    if (!self->goes[WEFT__INPUT])
        return -ENOTSUP;
    ssize_t count = read(self->handle.fd, buffer, size);
    return note(self, WEFT__INPUT, count < 0 ? -errno : count);
}

static ssize_t try_write(weft_stream *stream, const void *buffer, size_t size) {
    weft__pipe *self = pipe_of(stream);
    if (!self->goes[WEFT__OUTPUT])
        return -ENOTSUP;
    if (self->shut)
        return -EPIPE;
    return note(self, WEFT__OUTPUT, weft__write_without_sigpipe(self->handle.fd, buffer, size));
}

WEFT_FRAME(ssize_t, pipe_transfer) {
    weft_stream *stream;
    weft__direction direction;
    void *into;
    const void *from;
    size_t size;
};

WEFT_BEGIN(pipe_transfer, f)
    ssize_t result = weft__cancelled() ? -ECANCELED : 0;
    while (result == 0 && !f->stream->lifetime.closed) {
        result = f->direction == WEFT__INPUT ? try_read(f->stream, f->into, f->size)
                                             : try_write(f->stream, f->from, f->size);
        if (result != -EAGAIN)
            break;
        WEFT_AWAIT_TO(result, weft__handle_wait(f->stream->handle, f->direction));
    }
    WEFT_RETURN(result);
WEFT_END

static ssize_t read_pipe(weft_stream *stream, void *buffer, size_t size) {
    return WEFT_START(pipe_transfer, stream, WEFT__INPUT, .into = buffer, .size = size);
}

static ssize_t write_pipe(weft_stream *stream, const void *buffer, size_t size) {
    return WEFT_START(pipe_transfer, stream, WEFT__OUTPUT, .from = buffer, .size = size);
}

/* Only a close tells the reader, and that would also end the input of what goes both ways. */
static int shut_pipe(weft_stream *stream) {
    weft__pipe *self = pipe_of(stream);
    if (weft__cancelled())
        return -ECANCELED;
    if (!self->goes[WEFT__OUTPUT])
        return -ENOTSUP;
    self->shut = true;
    if (!self->goes[WEFT__INPUT])
        weft__handle_close(&self->handle);
    return 0;
}

static void close_pipe(weft_stream *stream) {
    weft__handle_close(&pipe_of(stream)->handle);
}

static void free_pipe(weft_stream *stream) {
    free(pipe_of(stream));
}

static const weft__stream_kind pipe_kind = {
    .try_read = try_read,
    .try_write = try_write,
    .read = read_pipe,
    .write = write_pipe,
    .shutdown = shut_pipe,
    .close = close_pipe,
    .free = free_pipe,
};

weft_stream *weft__pipe_new(int fd, weft__direction direction) {
    weft__pipe *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (weft__pipe){.stream = {.kind = &pipe_kind, .handle = &self->handle}, .handle.fd = fd};
    self->goes[direction] = true;
    return &self->stream;
}

int weft_pipe(weft_stream **reader, weft_stream **writer) {
    *reader = *writer = NULL;
    int ends[2];
    if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) < 0)
        return -errno;
    weft_stream *first = weft__pipe_new(ends[0], WEFT__INPUT);
    *writer = first ? weft__pipe_new(ends[1], WEFT__OUTPUT) : NULL;
    if (*writer) {
        *reader = first;
        return 0;
    }
    if (first)
        weft_close(first);
    else
        close(ends[0]);
    close(ends[1]);
    return -ENOMEM;
}
