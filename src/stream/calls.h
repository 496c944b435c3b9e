/* What the public calls on streams share. Kinds of stream need only stream.h. */
#ifndef WEFT_STREAM_CALLS_H
#define WEFT_STREAM_CALLS_H

#include "stream/buffer.h"
#include "stream/stream.h"

/* Each counts a call, and takes its side's call lock. The stream may be closed when it returns. */
int weft__stream_begin_read(weft_stream *stream);
int weft__stream_begin_write(weft_stream *stream);

/* Ends a call, and may free the stream. Returns `result`, or -EBADF if the stream is closed. */
ssize_t weft__stream_end_call(weft_stream *stream, ssize_t result);

/* As `weft__stream_end_call`, for a call that holds `lock`. Passes the lock on first. */
static inline ssize_t weft__stream_end_locked_call(weft_stream *stream, weft__call_lock *lock,
                                                   ssize_t result) {
    weft__lock_pass(lock);
    return weft__stream_end_call(stream, result);
}

/* Whether a call that will not wait may skip being counted and taking `lock`. */
static inline bool weft__stream_is_free(weft_stream *stream, const weft__call_lock *lock) {
    weft__lifetime_use(&stream->lifetime);
    return weft__lock_is_free(lock);
}

/* Whether a transfer may be attempted at once, with no frame and without taking `lock`. */
static inline bool weft__stream_can_try(weft_stream *stream, const weft__call_lock *lock,
                                        weft__direction direction) {
    return weft__stream_is_free(stream, lock) && stream->handle &&
           weft__worth_attempting(stream->handle, direction);
}

/* Lets a close reach a call that waits for something other than the stream. */
typedef struct weft__close_guard {
    weft__guard guard;
    weft__scope *scope;
} weft__close_guard;

/* Until the guard is removed, closing `stream` cancels `scope`. */
void weft__stream_guard(weft_stream *stream, weft__close_guard *guard, weft__scope *scope);

/* Finishes the close of a stream whose last call has ended, and frees it: now, or once its output
 * is written. */
void weft__stream_dispose(weft_stream *stream);

/* The loop on which a closed custom stream is writing the rest of its output, or NULL. */
extern WEFT__PER_THREAD const weft_loop *weft__rest_writer;

/* Whether the running task is writing the rest of a closed custom stream's output to the streams
 * beneath. Those then append what they are given, since nothing can be waited for. */
static inline bool weft__is_writing_rest(void) {
    return weft__current.loop == weft__rest_writer;
}

/* The calls on the input, from here on, are for the holder of the `reading` lock. */

enum {
    WEFT__END = 1
};

/* Whether a read has a result without asking the kind. */
static inline bool weft__input_is_ready(const weft_stream *stream) {
    return stream->input || stream->read_outcome != 0;
}

/* Gives the result of a read, once `weft__input_is_ready`. */
ssize_t weft__input_take(weft_stream *stream, void *buffer, size_t size);

/* Must be called for all bytes that leave the input. */
static inline void weft__input_taken(weft_stream *stream, size_t count) {
    if (stream->kind->taken)
        stream->kind->taken(stream, count);
}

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

/* Passes on the result of a fill, or 0 if none was needed. A racer that has lost must take nothing,
 * so it gets -ECANCELED, and an end or an error is kept for the next read. */
int weft__input_unless_lost(weft_stream *stream, int outcome);

/* Adds at least one byte to the input, and spends the budget. Gives 0; WEFT__END; or an error,
 * which is -EBADF if the stream is closed. It may suspend. */
int weft__input_fill(weft_stream *stream);

/* Lends the `reading` lock to a task that fills the input of a stream with no handle, for as long
 * as an arm is first in the lock's queue. Returns 0, or an error with nothing lent. */
int weft__read_ahead_start(weft_stream *stream, weft_loop *loop);

/* Must be called when an arm has left the lock's queue. It does not touch the tree of scopes. */
void weft__read_ahead_review(weft_stream *stream);

/* The calls on the output, from here on, are for the holder of the `writing` lock. */

/* The kind's `write`, unless the stream is closed. */
ssize_t weft__output_write(weft_stream *stream, const void *bytes, size_t size);

/* Clears the way for a write: writes what has been appended so far. Gives 0 or an error, and may
 * suspend. */
int weft__output_flush(weft_stream *stream);

/* As `weft__output_flush`, but never waits and needs no task. Gives -EAGAIN if some is left. */
int weft__output_try_flush(weft_stream *stream);

/* Follows the last write of a call: the kind's `flush`, if it has one and the stream is open. */
static inline int weft__output_push(weft_stream *stream) {
    return stream->kind->flush && !stream->lifetime.closed && !weft__is_writing_rest()
               ? stream->kind->flush(stream)
               : 0;
}

/* The oldest stretch of the unflushed output, of which there must be some. */
const char *weft__output_oldest(const weft_stream *stream, size_t *size);

/* Drops `count` bytes of the oldest stretch. */
void weft__output_drop(weft_stream *stream, size_t count);

/* Frees the unflushed output. */
void weft__output_discard(weft_stream *stream);

#endif
