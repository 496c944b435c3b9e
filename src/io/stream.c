#include "io/stream.h"

static const weft__wait_kind awaiting_read = {.name = "weft_read", .cancel = weft__wake_cancelled};
static const weft__wait_kind awaiting_write = {.name = "weft_write",
                                               .cancel = weft__wake_cancelled};
static const weft__wait_kind awaiting_shutdown = {.name = "weft_shutdown",
                                                  .cancel = weft__wake_cancelled};

static int begin_call(weft_stream *stream, weft__turn *turn, const weft__wait_kind *kind) {
    weft__call_begin(&stream->lifetime);
    return weft__turn_take(turn, kind);
}

static ssize_t end_call(weft_stream *stream, ssize_t result) {
    if (stream->lifetime.closed)
        result = -EBADF;
    if (weft__call_end(&stream->lifetime))
        stream->kind->free(stream);
    return result;
}

void weft_close(weft_stream *stream) {
    if (!stream)
        return;
    bool is_unused = weft__lifetime_close(&stream->lifetime);
    stream->kind->close(stream);
    weft__wake_all(&stream->reading.waiters, -EBADF);
    weft__wake_all(&stream->writing.waiters, -EBADF);
    if (is_unused)
        stream->kind->free(stream);
}

int weft_stream_fd(const weft_stream *stream) {
    if (stream->kind->fd)
        return stream->kind->fd((weft_stream *)stream);
    return stream->handle ? stream->handle->fd : -ENOTSUP;
}

/* Whether the path without frames is open. */
static bool can_try(const weft_stream *stream, const weft__turn *turn, weft__direction direction) {
    return weft__turn_is_free(turn) && stream->handle &&
           weft__worth_attempting(stream->handle, direction);
}

WEFT_FRAME(ssize_t, weft_read) {
    weft_stream *stream;
    void *buffer;
    size_t size;
};

ssize_t weft_read(weft_stream *stream, void *buffer, size_t size) {
    if (!weft__must_stop() && can_try(stream, &stream->reading, WEFT__INPUT) && size > 0) {
        ssize_t result = stream->kind->try_read(stream, buffer, size);
        if (result != -EAGAIN) {
            weft__turn_skip();
            return result;
        }
    }
    return WEFT_START(weft_read, stream, buffer, size);
}

WEFT_BEGIN(weft_read, f)
    ssize_t result;
    WEFT_AWAIT_TO(result, begin_call(f->stream, &f->stream->reading, &awaiting_read));
    if (result < 0 || f->stream->lifetime.closed)
        WEFT_RETURN(end_call(f->stream, result));
    if (f->size == 0)
        result = -EINVAL;
    else
        WEFT_AWAIT_TO(result, f->stream->kind->read(f->stream, f->buffer, f->size));
    weft__turn_pass(&f->stream->reading);
    WEFT_RETURN(end_call(f->stream, result));
WEFT_END

static ssize_t try_write(weft_stream *stream, const void *buffer, size_t size) {
    if (!can_try(stream, &stream->writing, WEFT__OUTPUT) || stream->torn || size == 0)
        return -EAGAIN;
    return stream->kind->try_write(stream, buffer, size);
}

WEFT_FRAME(ssize_t, weft_write_some) {
    weft_stream *stream;
    const void *buffer;
    size_t size;
};

ssize_t weft_write_some(weft_stream *stream, const void *buffer, size_t size) {
    ssize_t result = weft__must_stop() ? -EAGAIN : try_write(stream, buffer, size);
    if (result == -EAGAIN)
        return WEFT_START(weft_write_some, stream, buffer, size);
    weft__turn_skip();
    return result;
}

WEFT_BEGIN(weft_write_some, f)
    ssize_t result;
    WEFT_AWAIT_TO(result, begin_call(f->stream, &f->stream->writing, &awaiting_write));
    if (result < 0 || f->stream->lifetime.closed)
        WEFT_RETURN(end_call(f->stream, result));
    if (f->stream->torn)
        result = -EPIPE;
    else if (f->size > 0)
        WEFT_AWAIT_TO(result, f->stream->kind->write(f->stream, f->buffer, f->size));
    weft__turn_pass(&f->stream->writing);
    WEFT_RETURN(end_call(f->stream, result));
WEFT_END

WEFT_FRAME(int, weft_write) {
    weft_stream *stream;
    const char *buffer;
    size_t size;
    size_t written;
    int error;
};

int weft_write(weft_stream *stream, const void *buffer, size_t size) {
    ssize_t result = weft__must_stop() ? -EAGAIN : try_write(stream, buffer, size);
    if (result == -EAGAIN)
        return WEFT_START(weft_write, stream, buffer, size);
    /* Nothing has run since the turn was found free, so the rest follows with nothing between. */
    if (result >= 0 && (size_t)result < size)
        return WEFT_START(weft_write, stream, buffer, size, (size_t)result);
    weft__turn_skip();
    return result < 0 ? (int)result : 0;
}

WEFT_BEGIN(weft_write, f)
    WEFT_AWAIT_TO(f->error, begin_call(f->stream, &f->stream->writing, &awaiting_write));
    if (f->error < 0)
        WEFT_RETURN((int)end_call(f->stream, f->error));
    if (f->stream->torn)
        f->error = -EPIPE;
    while (f->error == 0 && f->written < f->size && !f->stream->lifetime.closed) {
        ssize_t count;
        WEFT_AWAIT_TO(
            count, f->stream->kind->write(f->stream, f->buffer + f->written, f->size - f->written));
        if (count < 0)
            f->error = (int)count;
        else if ((f->written += (size_t)count) < f->size)
            WEFT_AWAIT(weft__finish(0));
    }
    if (f->error < 0 && f->written > 0)
        f->stream->torn = true;
    weft__turn_pass(&f->stream->writing);
    WEFT_RETURN((int)end_call(f->stream, f->error));
WEFT_END

WEFT_FRAME(int, weft_shutdown) {
    weft_stream *stream;
};

int weft_shutdown(weft_stream *stream) {
    return WEFT_START(weft_shutdown, stream);
}

WEFT_BEGIN(weft_shutdown, f)
    int error;
    WEFT_AWAIT_TO(error, begin_call(f->stream, &f->stream->writing, &awaiting_shutdown));
    if (error < 0 || f->stream->lifetime.closed)
        WEFT_RETURN((int)end_call(f->stream, error));
    WEFT_AWAIT_TO(error, f->stream->kind->shutdown(f->stream));
    weft__turn_pass(&f->stream->writing);
    WEFT_RETURN((int)end_call(f->stream, error));
WEFT_END
