/* Closing a stream, with all that was appended to it written first. */
#include "stream/calls.h"
#include "stream/linger.h"

/* The manner of the custom stream that is being closed, which the streams beneath it inherit. */
static WEFT__PER_THREAD weft__manner manner_above;

static bool has_output(const weft_stream *stream) {
    return stream->output || stream->holds_output;
}

static void raise_manner(weft_stream *stream, weft__manner manner) {
    if (stream->manner < manner)
        stream->manner = manner;
}

/* Calls the kind's `close` or `free`, in either of which it may close the streams beneath it. */
static void call_ending(weft_stream *stream, void (*ending)(weft_stream *)) {
    weft__manner outer = manner_above;
    manner_above = stream->manner;
    ending(stream);
    manner_above = outer;
}

static void close_kind(weft_stream *stream) {
    if (has_output(stream))
        raise_manner(stream, WEFT__CUT_SHORT);
    call_ending(stream, stream->kind->close);
}

void weft__stream_dispose(weft_stream *stream) {
    if (stream->is_closing) {
        stream->is_closing = false;
        if (stream->handle && weft__linger(stream))
            return;
        /* Calls that found the stream closed once they had the call lock have not passed it on. */
        stream->writing.taken = false;
        if (!stream->handle && has_output(stream))
            stream->kind->write_rest(stream);
        close_kind(stream);
    }
    weft__buffer_free(stream->input);
    weft__output_discard(stream);
    call_ending(stream, stream->kind->free);
}

/* Whether the kind's close has to wait: for the calls under way, and for room to write. */
static bool is_left_open(weft_stream *stream) {
    if (stream->output && stream->write_error < 0)
        raise_manner(stream, WEFT__CUT_SHORT);
    bool resets =
        stream->handle && stream->manner >= WEFT__CUT_SHORT && weft__reset_on_close(stream);
    if (resets || stream->manner == WEFT__ABRUPTLY || weft__is_inherited(&stream->lifetime))
        return false;
    if (!stream->handle)
        return has_output(stream) && !stream->kind->write_rest(stream);
    bool drains =
        stream->manner == WEFT__GRACEFULLY && weft__handle_is(stream->handle, WEFT__CONNECTION);
    weft__handle_set_closing(stream->handle, stream->output || drains);
    return stream->output || drains;
}

static void close_in(weft__manner manner, weft_stream *stream) {
    if (!stream)
        return;
    raise_manner(stream, manner);
    weft__manner above = manner_above;
    manner_above = WEFT__PLAINLY;
    raise_manner(stream, above);
    if (stream->output && stream->manner != WEFT__ABRUPTLY)
        weft__lifetime_use(&stream->lifetime);
    /* The close counts as a call, since a kind's `close` may be the user's code. */
    stream->lifetime.calls++;
    /* Waiters leave the call locks first, or an arm that withdraws would pass them its lock. */
    weft__list waiters = {0};
    weft__list_move(&waiters, &stream->reading.waiters);
    weft__list_move(&waiters, &stream->writing.waiters);
    weft__lifetime_close(&stream->lifetime);
    weft__wake_all(&waiters, -EBADF);

    /* The write error tells a custom stream's methods that its output is not whole. */
    bool stops_write = !stream->handle && !stream->output && stream->writing.taken;
    if ((stops_write || stream->manner == WEFT__ABRUPTLY) && stream->write_error == 0)
        stream->write_error = -EPIPE;
    stream->is_closing = is_left_open(stream);
    if (!stream->is_closing)
        close_kind(stream);
    if (--stream->lifetime.calls == 0)
        weft__stream_dispose(stream);
    else if (stream->is_closing && stream->handle)
        weft__handle_release(stream->handle);
    manner_above = above;
}

void weft_close(weft_stream *stream) {
    close_in(WEFT__PLAINLY, stream);
}

void weft_close_gracefully(weft_stream *stream) {
    close_in(WEFT__GRACEFULLY, stream);
}

void weft_close_abruptly(weft_stream *stream) {
    close_in(WEFT__ABRUPTLY, stream);
}
