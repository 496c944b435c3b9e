#include "stream/handle_stream.h"

#include "stream/rights.h"
#include <stdlib.h>

static ssize_t try_fill(weft_stream *stream, void *buffer, size_t size) {
    return weft__handle_has(stream->handle, WEFT__BYTES_ONLY)
               ? weft__stream_try_read(stream, buffer, size)
               : weft__rights_fill((weft__handle_stream *)stream, buffer, size);
}

static void input_taken(weft_stream *stream, size_t count) {
    weft__handle_stream *self = (weft__handle_stream *)stream;
    if (self->rights)
        weft__rights_pass(self, count);
}

WEFT_FRAME(ssize_t, stream_transfer) {
    weft__op op;
};

WEFT_BEGIN(stream_transfer, f)
    int result;
    WEFT_AWAIT_TO(result, weft__op_run(&f->op));
    WEFT_RETURN(result);
WEFT_END

static ssize_t read_handle(weft_stream *stream, void *buffer, size_t size) {
    return WEFT_START(stream_transfer,
                      {.kind = WEFT__READ, .handle = stream->handle, .into = buffer, .size = size});
}

static ssize_t write_handle(weft_stream *stream, const void *buffer, size_t size) {
    return WEFT_START(
        stream_transfer,
        {.kind = WEFT__WRITE, .handle = stream->handle, .from = buffer, .size = size});
}

static ssize_t write_pieces(weft_stream *stream, const struct iovec *pieces, int count) {
    return WEFT_START(stream_transfer, {.kind = WEFT__WRITE_PIECES,
                                        .handle = stream->handle,
                                        .pieces = pieces,
                                        .size = (size_t)count});
}

static int shut_handle(weft_stream *stream) {
    return weft__cancelled() ? -ECANCELED : weft__handle_shutdown(stream->handle);
}

static void close_handle(weft_stream *stream) {
    weft__handle_close(stream->handle);
    input_taken(stream, SIZE_MAX);
}

static void free_stream(weft_stream *stream) {
    free(stream);
}

weft_stream *weft__handle_stream_new(weft__handle_kind kind) {
    static const weft__stream_kind connection = {.read = read_handle,
                                                 .write = write_handle,
                                                 .shutdown = shut_handle,
                                                 .close = close_handle,
                                                 .free = free_stream,
                                                 .write_pieces = write_pieces,
                                                 .try_fill = try_fill,
                                                 .taken = input_taken,
                                                 .put_back = weft__rights_shift};
    static const weft__stream_kind pipe = {.read = read_handle,
                                           .write = write_handle,
                                           .shutdown = shut_handle,
                                           .close = close_handle,
                                           .free = free_stream,
                                           .ends_lines = true};
    weft__handle_stream *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (weft__handle_stream){
        .stream = {.kind = kind == WEFT__PIPE ? &pipe : &connection, .handle = &self->handle}};
    return &self->stream;
}

int weft__handle_stream_pair(weft_stream **first, weft_stream **second, weft__handle_kind kind) {
    *first = weft__handle_stream_new(kind);
    *second = *first ? weft__handle_stream_new(kind) : NULL;
    int error = *second
                    ? weft__current_system()->open_pair((*first)->handle, (*second)->handle, kind)
                    : -ENOMEM;
    if (error < 0) {
        weft_close(*first);
        weft_close(*second);
        *first = *second = NULL;
    }
    return error;
}
