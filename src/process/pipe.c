#include <weft/pipe.h>

#include "backend/posix/calls.h"
#include "backend/posix/sigpipe.h"
#include "backend/watch.h"
#include "process/pipe.h"
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* A device such as /dev/urandom never has to wait, and would keep the thread for any size. */
    LARGEST_TRANSFER = 1024 * 1024,
    /* The unit in which Linux gives a terminal room. */
    TERMINAL_ROOM = 256,
};

static weft__pipe *pipe_of(weft_stream *stream) {
    return WEFT__CONTAINER(stream, weft__pipe, stream);
}

static size_t at_most(size_t size, size_t limit) {
    return size < limit ? size : limit;
}

static bool has_hung_up(const weft__pipe *self) {
    struct pollfd question = {.fd = self->handle.fd, .events = POLLOUT};
    return self->is_terminal && poll(&question, 1, 0) > 0 && (question.revents & POLLHUP);
}

static bool is_worth_a_call(const weft__pipe *self, weft__direction direction) {
    return !self->polls_first || weft__is_ready(self->handle.fd, direction);
}

/* How much a descriptor that has polled as ready takes without blocking. A terminal may expand a
 * control character, and then needs room for it apart from what came before. */
static size_t safe_size(const weft__pipe *self, const unsigned char *bytes, size_t size) {
    int flags = self->shared ? fcntl(self->handle.fd, F_GETFL) : O_NONBLOCK;
    if (flags >= 0 && (flags & O_NONBLOCK))
        return at_most(size, LARGEST_TRANSFER);
    if (!self->is_terminal)
        return at_most(size, PIPE_BUF);
    size_t plain = 0;
    while (plain < at_most(size, TERMINAL_ROOM) && bytes[plain] >= ' ')
        plain++;
    return plain > 0 ? plain : 1;
}

/* A short count does not show that nothing is left: a read also stops after a packet or a line. */
static ssize_t note(weft__pipe *self, weft__direction direction, ssize_t result) {
    self->handle.blocked[direction] = result == -EAGAIN;
    if (result == -EIO && has_hung_up(self))
        return direction == WEFT__INPUT ? 0 : -EPIPE;
    return result == -EINTR ? -EAGAIN : result;
}

static ssize_t try_read(weft_stream *stream, void *buffer, size_t size) {
    weft__pipe *self = pipe_of(stream);
    /* The system's own -EBADF would tell the caller that the stream is gone. */
    if (!self->goes[WEFT__INPUT])
        return -ENOTSUP;
    if (!is_worth_a_call(self, WEFT__INPUT))
        return note(self, WEFT__INPUT, -EAGAIN);
    ssize_t count = read(self->handle.fd, buffer, at_most(size, LARGEST_TRANSFER));
    return note(self, WEFT__INPUT, count < 0 ? -errno : count);
}

static ssize_t try_write(weft_stream *stream, const void *buffer, size_t size) {
    weft__pipe *self = pipe_of(stream);
    if (!self->goes[WEFT__OUTPUT])
        return -ENOTSUP;
    /* A master whose slave has gone takes bytes until it is full, and then polls as ready still. */
    if (self->shut || has_hung_up(self))
        return -EPIPE;
    if (!is_worth_a_call(self, WEFT__OUTPUT))
        return note(self, WEFT__OUTPUT, -EAGAIN);
    size = safe_size(self, buffer, size);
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

/* The number must not come to mean another file, and later writes to it should fail. What stdio
 * holds was written before the end. */
static int end_standard_output(unsigned fd) {
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0)
        return -errno;
    fflush(fd == STDERR_FILENO ? stderr : stdout);
    dup2(nothing, (int)fd);
    close(nothing);
    return 0;
}

/* Only a close tells the reader, and that would also end the input of what goes both ways. */
static int shut_pipe(weft_stream *stream) {
    weft__pipe *self = pipe_of(stream);
    if (weft__cancelled())
        return -ECANCELED;
    if (!self->goes[WEFT__OUTPUT])
        return -ENOTSUP;
    bool closes = !self->goes[WEFT__INPUT] && !self->is_terminal && !self->shut;
    int error = closes && stream->is_standard ? end_standard_output(stream->standard_fd) : 0;
    if (error < 0)
        return error;
    self->shut = true;
    if (closes)
        weft__handle_close(&self->handle);
    return 0;
}

static void close_pipe(weft_stream *stream) {
    weft_terminal_set_mode(stream, WEFT_TERMINAL_NORMAL);
    weft__handle_close(&pipe_of(stream)->handle);
}

static void free_pipe(weft_stream *stream) {
    free(pipe_of(stream));
}

static int descriptor_of(weft_stream *stream) {
    return stream->handle->fd < 0 ? -ENOTSUP : stream->handle->fd;
}

static const weft__stream_kind pipe_kind = {
    .try_read = try_read,
    .try_write = try_write,
    .read = read_pipe,
    .write = write_pipe,
    .shutdown = shut_pipe,
    .close = close_pipe,
    .free = free_pipe,
    .fd = descriptor_of,
    .ends_lines = true,
};

weft__pipe *weft__pipe_of(weft_stream *stream) {
    return stream->kind == &pipe_kind ? pipe_of(stream) : NULL;
}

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
    int error = weft__system_pipe(ends, true, true);
    if (error < 0)
        return error;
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
