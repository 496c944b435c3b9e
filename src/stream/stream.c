/* The calls on a stream: their start, their end, and what lets a close reach them. */
#include "stream/calls.h"

#include "core/scope.h"

int weft__stream_begin_read(weft_stream *stream) {
    static const weft__wait_kind waiting = {.name = "weft_read", .cancel = weft__wake_cancelled};
    weft__call_begin(&stream->lifetime);
    return weft__lock_take(&stream->reading, &waiting);
}

int weft__stream_begin_write(weft_stream *stream) {
    static const weft__wait_kind waiting = {.name = "weft_write", .cancel = weft__wake_cancelled};
    weft__call_begin(&stream->lifetime);
    return weft__lock_take(&stream->writing, &waiting);
}

ssize_t weft__stream_end_call(weft_stream *stream, ssize_t result) {
    if (stream->lifetime.closed)
        result = -EBADF;
    if (weft__call_end(&stream->lifetime))
        weft__stream_dispose(stream);
    return result;
}

static void cancel_scope(weft__guard *guard) {
    weft__scope_cancel(((weft__close_guard *)guard)->scope);
}

void weft__stream_guard(weft_stream *stream, weft__close_guard *guard, weft__scope *scope) {
    guard->scope = scope;
    weft__guard_add(&stream->lifetime.guards, &guard->guard, cancel_scope);
}

int weft_stream_detach(weft_stream *stream) {
    if (stream->lifetime.calls > 0 || stream->reading.taken || stream->writing.taken)
        return -EBUSY;
    weft__guards_forget(&stream->lifetime.guards);
    if (stream->handle)
        weft__handle_release(stream->handle);
    return 0;
}

int weft_stream_fd(const weft_stream *stream) {
    const weft__handle *handle = weft__stream_any_handle(stream);
    return handle ? weft__handle_descriptor(handle) : -ENOTSUP;
}
