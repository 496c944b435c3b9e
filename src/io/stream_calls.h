/* What the public calls on streams share. Kinds of stream need only stream.h. */
#ifndef WEFT_IO_STREAM_CALLS_H
#define WEFT_IO_STREAM_CALLS_H

#include "io/buffer.h"
#include "io/stream.h"

/* Each counts a call and takes a turn, as `weft__turn_take`. The stream may be closed by then. */
int weft__stream_begin_read(weft_stream *stream);
int weft__stream_begin_write(weft_stream *stream);

/* Ends a call, and may free the stream. Returns `result`, or -EBADF if the stream is closed. */
ssize_t weft__stream_end_call(weft_stream *stream, ssize_t result);

/* The same for a call that got its turn, which it passes on. */
static inline ssize_t weft__stream_end_turn(weft_stream *stream, weft__turn *turn, ssize_t result) {
    weft__turn_pass(turn);
    return weft__stream_end_call(stream, result);
}

/* Whether the path without frames is open. */
static inline bool weft__stream_can_try(const weft_stream *stream, const weft__turn *turn,
                                        weft__direction direction) {
    return weft__turn_is_free(turn) && stream->handle &&
           weft__worth_attempting(stream->handle, direction);
}

/* Lets a close reach a call that waits for something other than the stream. */
typedef struct weft__close_guard {
    struct weft__close_guard *next;
    weft__scope *scope;
} weft__close_guard;

/* Between these two, closing `stream` cancels `scope`. */
void weft__stream_guard(weft_stream *stream, weft__close_guard *guard, weft__scope *scope);
void weft__stream_unguard(weft_stream *stream, weft__close_guard *guard);

/* What follows, up to the output, is for whoever has the turn to read. */

enum {
    WEFT__END = 1
};

/* Whether a read has a result without asking the kind. */
static inline bool weft__input_is_ready(const weft_stream *stream) {
    return stream->input || stream->read_outcome != 0;
}

/* That result. */
ssize_t weft__input_take(weft_stream *stream, void *buffer, size_t size);

/* Drops `count` bytes, and gives the buffer back if that leaves none. */
void weft__input_drop(weft_stream *stream, size_t count);

/* How far the kind's position is ahead of what the stream's readers have taken. */
static inline size_t weft__input_held(const weft_stream *stream) {
    return weft__buffer_held(stream->input);
}

/* Forgets all that was read ahead, an end or an error too, as after a seek. */
static inline void weft__input_discard(weft_stream *stream) {
    weft__input_drop(stream, weft__input_held(stream));
    stream->read_outcome = 0;
}

/* Adds at least one byte to the input, and spends the budget. Gives 0; WEFT__END; or an error,
 * which is -EBADF if the stream is closed. It may suspend. */
int weft__input_fill(weft_stream *stream);

/* Lends the turn to a task of `loop` that fills the input of a stream with no handle, for as long
 * as an arm is first in the queue. Returns 0, or an error with the turn still the caller's. It
 * needs `weft__read_ahead_prepare`, but no task. */
int weft__read_ahead_start(weft_stream *stream, weft_loop *loop);

/* Returns 0 or -ENOMEM. Only a task may call it. */
int weft__read_ahead_prepare(weft_loop *loop);

/* Is to be told when an arm has left the queue. It does not touch the tree of scopes. */
void weft__read_ahead_review(weft_stream *stream);

/* The rest is for whoever has the turn to write. */

/* The kind's `write`, unless the stream is closed. */
static inline ssize_t weft__output_write(weft_stream *stream, const void *bytes, size_t size) {
    return stream->lifetime.closed ? -EBADF : stream->kind->write(stream, bytes, size);
}

/* Clears the way for a write: writes what has been appended so far. Gives 0 or an error, and may
 * suspend. */
int weft__output_flush(weft_stream *stream);

/* The same with `try_write`, for no task. It gives -EAGAIN if some is left. */
int weft__output_try_flush(weft_stream *stream);

/* Follows the last write of a call: the kind's `flush`, if it has one and the stream is open. */
static inline int weft__output_push(weft_stream *stream) {
    return stream->kind->flush && !stream->lifetime.closed ? stream->kind->flush(stream) : 0;
}

/* Frees the unflushed output. */
void weft__output_discard(weft_stream *stream);

#endif
