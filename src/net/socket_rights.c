/* Passing descriptors over Unix sockets. The calls make their own attempts on every back end, so
 * the room for the descriptors can be on the C stack. */
#include "backend/watch.h"
#include "stream/calls.h"
#include "stream/rights.h"
#include <limits.h>

/* TCP would take the descriptors and drop them. A stream that wraps a socket has no handle. */
static int check_stream(const weft_stream *stream) {
    weft_address address;
    int error = stream->handle ? weft_stream_local_address(stream, &address) : -ENOTSOCK;
    if (error < 0)
        return error;
    return weft__address_family(&address) == WEFT__UNIX ? 0 : -EAFNOSUPPORT;
}

WEFT_FRAME(ssize_t, weft_write_fds) {
    weft_stream *stream;
    weft__descriptors descriptors;
    weft__op op;
};

ssize_t weft_write_fds(weft_stream *stream, const void *buffer, size_t size, const int *fds,
                       size_t count) {
    return WEFT_START(weft_write_fds, stream, {.fds = (int *)fds, .count = count},
                      {.kind = WEFT__WRITE_DESCRIPTORS,
                       .handle = stream->handle,
                       .from = buffer,
                       .size = weft__smaller(size, INT_MAX)});
}

WEFT_BEGIN(weft_write_fds, f)
    ssize_t result;
    WEFT_AWAIT_TO(result, weft__stream_begin_write(f->stream));
    if (result < 0 || f->stream->lifetime.closed)
        WEFT_RETURN(weft__stream_end_call(f->stream, result));
    bool is_valid = f->op.size > 0 && f->descriptors.count <= WEFT_FDS_MAX;
    result = is_valid ? check_stream(f->stream) : -EINVAL;
    if (result == 0)
        WEFT_AWAIT_TO(result, weft__output_flush(f->stream));
    if (result == 0)
        result = f->stream->lifetime.closed ? -EBADF : weft__reactor_open(weft__current.loop);
    f->op.descriptors = &f->descriptors;
    if (result == 0) {
        int count;
        WEFT_AWAIT_TO(count, weft__op_run_in_task(&f->op));
        result = count;
    }
    WEFT_RETURN(weft__stream_end_locked_call(f->stream, &f->stream->writing, result));
WEFT_END

WEFT_FRAME(ssize_t, weft_read_fds) {
    weft_stream *stream;
    void *buffer;
    size_t size;
    int *fds;
    size_t room;
    size_t *count;
    size_t stored;
};

ssize_t weft_read_fds(weft_stream *stream, void *buffer, size_t size, int *fds, size_t room,
                      size_t *count) {
    return WEFT_START(weft_read_fds, stream, buffer, weft__smaller(size, INT_MAX), fds, room,
                      count);
}

WEFT_BEGIN(weft_read_fds, f)
    ssize_t result;
    if (weft_race_may_clear(f->count))
        *f->count = 0;
    WEFT_AWAIT_TO(result, weft__stream_begin_read(f->stream));
    if (result < 0 || f->stream->lifetime.closed)
        WEFT_RETURN(weft__stream_end_call(f->stream, result));
    result = f->size > 0 ? check_stream(f->stream) : -EINVAL;
    while (result == 0 && !f->stream->lifetime.closed) {
        result = weft__cancelled() ? -ECANCELED : weft__reactor_open(weft__current.loop);
        if (result == 0)
            result = weft__rights_read((weft__handle_stream *)f->stream, f->buffer, f->size, f->fds,
                                       f->room, &f->stored);
        if (result != -EAGAIN)
            break;
        WEFT_AWAIT_TO(result, weft__handle_wait(f->stream->handle, WEFT__INPUT));
    }
    result = weft__stream_end_locked_call(f->stream, &f->stream->reading, result);
    if (result > 0)
        *f->count = f->stored;
    WEFT_RETURN(result);
WEFT_END
