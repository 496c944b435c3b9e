/* Closing a stream, with all that was appended to it written first. */
#include "io/linger.h"
#include "io/stream_calls.h"

WEFT__PER_THREAD bool weft__layer_is_cut_short;

/* A layer closes the streams beneath it in one of its two last methods. */
static void call_ending(weft_stream *stream, void (*ending)(weft_stream *), bool is_cut_short) {
    bool outer = weft__layer_is_cut_short;
    weft__layer_is_cut_short = outer || is_cut_short;
    ending(stream);
    weft__layer_is_cut_short = outer;
}

static void close_kind(weft_stream *stream) {
    call_ending(stream, stream->kind->close, stream->output != NULL);
}

void weft__stream_dispose(weft_stream *stream) {
    if (stream->is_closing) {
        stream->is_closing = false;
        if (stream->handle && weft__linger(stream))
            return;
        /* Calls that were waiting for a turn have left it taken. */
        stream->writing.taken = false;
        if (!stream->handle && stream->output)
            stream->kind->write_rest(stream);
        close_kind(stream);
    }
    weft__buffer_free(stream->input);
    bool is_cut_short = stream->output != NULL;
    weft__output_discard(stream);
    call_ending(stream, stream->kind->free, is_cut_short);
}

/* Whether the kind's close has to wait: for the calls under way, and for room to write. */
static bool is_left_open(weft_stream *stream) {
    if (!stream->handle)
        return stream->output && !stream->kind->write_rest(stream);
    bool has_hole = weft__layer_is_cut_short || (stream->output && stream->write_error < 0);
    if ((has_hole && weft__reset_on_close(stream)) || !(stream->output || stream->drains))
        return false;
    stream->handle->is_closed = true;
    return true;
}

void weft_close(weft_stream *stream) {
    if (!stream)
        return;
    if (stream->output)
        weft__lifetime_use(&stream->lifetime);
    /* It counts as a call, since a kind's close may be the user's code. */
    stream->lifetime.calls++;
    /* These go first, or an arm that withdraws below would hand them its turn. */
    weft__list waiters = {0};
    weft__list_move(&waiters, &stream->reading.waiters);
    weft__list_move(&waiters, &stream->writing.waiters);
    weft__lifetime_close(&stream->lifetime);
    weft__wake_all(&waiters, -EBADF);

    /* A write under way stops midway. */
    if (!stream->handle && !stream->output && stream->writing.taken && stream->write_error == 0)
        stream->write_error = -EPIPE;
    stream->is_closing = is_left_open(stream);
    if (!stream->is_closing)
        close_kind(stream);
    if (--stream->lifetime.calls == 0)
        weft__stream_dispose(stream);
    else if (stream->is_closing && stream->handle)
        weft__handle_release(stream->handle);
}

void weft_close_gracefully(weft_stream *stream) {
    if (stream && !weft__is_inherited(&stream->lifetime))
        stream->drains = stream->handle && stream->handle->is_connection;
    weft_close(stream);
}
