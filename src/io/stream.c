/* The life of a stream, and of the calls on it. */
#include "io/stream_calls.h"

#include "core/scope.h"

int weft__stream_begin_read(weft_stream *stream) {
    static const weft__wait_kind waiting = {.name = "weft_read", .cancel = weft__wake_cancelled};
    weft__call_begin(&stream->lifetime);
    return weft__turn_take(&stream->reading, &waiting);
}

int weft__stream_begin_write(weft_stream *stream) {
    static const weft__wait_kind waiting = {.name = "weft_write", .cancel = weft__wake_cancelled};
    weft__call_begin(&stream->lifetime);
    return weft__turn_take(&stream->writing, &waiting);
}

ssize_t weft__stream_end_call(weft_stream *stream, ssize_t result) {
    if (stream->lifetime.closed)
        result = -EBADF;
    if (weft__call_end(&stream->lifetime)) {
        weft__buffer_free(stream->input);
        weft__output_discard(stream);
        stream->kind->free(stream);
    }
    return result;
}

void weft__stream_guard(weft_stream *stream, weft__close_guard *guard, weft__scope *scope) {
    *guard = (weft__close_guard){.next = stream->guards, .scope = scope};
    stream->guards = guard;
}

void weft__stream_unguard(weft_stream *stream, weft__close_guard *guard) {
    weft__close_guard **link = &stream->guards;
    while (*link != guard)
        link = &(*link)->next;
    *link = guard->next;
}

void weft_close(weft_stream *stream) {
    if (!stream)
        return;
    /* It counts as a call, since a kind's close may be the user's code. */
    weft__call_begin(&stream->lifetime);
    weft__lifetime_close(&stream->lifetime);
    /* These go first, or an arm that is woken below would hand them its turn. */
    weft__list waiters = {0};
    weft__list_move(&waiters, &stream->reading.waiters);
    weft__list_move(&waiters, &stream->writing.waiters);
    weft__wake_all(&waiters, -EBADF);
    for (const weft__close_guard *guard = stream->guards; guard; guard = guard->next)
        weft__scope_cancel(guard->scope);
    stream->kind->close(stream);
    weft__stream_end_call(stream, 0);
}

int weft_stream_detach(weft_stream *stream) {
    if (stream->lifetime.calls > 0 || stream->reading.taken || stream->writing.taken)
        return -EBUSY;
    if (stream->handle)
        weft__handle_release(stream->handle);
    return 0;
}

int weft_stream_fd(const weft_stream *stream) {
    if (stream->kind->fd)
        return stream->kind->fd((weft_stream *)stream);
    return stream->handle ? stream->handle->fd : -ENOTSUP;
}
