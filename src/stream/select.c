/*
 * Streams as arms of a select. A waiting arm queues for the call lock like a task, and holds it
 * while it watches the handle, so nobody can buffer bytes behind its back. It moves bytes only with
 * an attempt, which leaves nothing in the kernel's hands.
 */
#include "stream/calls.h"

#include "backend/watch.h"
#include "sync/select.h"

/* The item of an arm is the buffer, and `extra` the count. */
static const weft__arm_kind read_kind;

static weft__direction direction_of(const weft__arm *arm) {
    return arm->kind == &read_kind ? WEFT__INPUT : WEFT__OUTPUT;
}

static weft__call_lock *lock_of(const weft__arm *arm) {
    weft_stream *stream = arm->object;
    return direction_of(arm) == WEFT__INPUT ? &stream->reading : &stream->writing;
}

static bool needs_read_ahead(const weft__arm *arm) {
    return direction_of(arm) == WEFT__INPUT && !((weft_stream *)arm->object)->handle;
}

/* A handle stays blocked until the loop polls, which a select that never waits need not cause. */
static bool may_be_ready(const weft__handle *handle, weft__direction direction) {
    return !handle || !weft__handle_is_blocked(handle, direction) ||
           weft__handle_ask(handle, (weft__question)direction);
}

static bool is_ready(const weft__arm *arm) {
    const weft_stream *stream = arm->object;
    if (lock_of(arm)->taken)
        return false;
    bool is_decided =
        direction_of(arm) == WEFT__INPUT ? weft__input_is_ready(stream) : stream->write_error < 0;
    return is_decided || arm->item_size == 0 || may_be_ready(stream->handle, direction_of(arm));
}

/* Starts a read ahead, so that the arm gets ready even if its select never has to wait. */
static int read_for_later(weft_stream *stream) {
    int error = weft__read_ahead_start(stream, weft__current.loop);
    stream->reading.taken = error == 0;
    return error < 0 ? error : -EAGAIN;
}

static ssize_t try_read(const weft__arm *arm) {
    weft_stream *stream = arm->object;
    if (arm->item_size == 0)
        return -EINVAL;
    if (weft__input_is_ready(stream))
        return weft__input_take(stream, arm->waiter.data, arm->item_size);
    if (stream->handle)
        return weft__stream_try_read(stream, arm->waiter.data, arm->item_size);
    return arm->enlisted ? -EAGAIN : read_for_later(stream);
}

static ssize_t try_write(const weft__arm *arm) {
    weft_stream *stream = arm->object;
    int error = stream->handle ? weft__output_try_flush(stream) : -ENOTSUP;
    if (error < 0 || arm->item_size == 0)
        return error;
    return weft__stream_try_write(stream, arm->waiter.data, arm->item_size);
}

static int perform(const weft__arm *arm) {
    ssize_t result = direction_of(arm) == WEFT__INPUT ? try_read(arm) : try_write(arm);
    if (result != -EAGAIN && arm->extra)
        *(size_t *)arm->extra = result < 0 ? 0 : (size_t)result;
    return result < 0 ? (int)result : 0;
}

static int enlist(weft__arm *arm, weft_loop *loop) {
    weft_stream *stream = arm->object;
    /* The count is cleared here for an arm that is chosen with an error, and never performed. */
    if (arm->extra)
        *(size_t *)arm->extra = 0;
    if (!weft__lock_enlist(lock_of(arm), arm))
        return 0;
    if (stream->handle)
        return weft__handle_watch(loop, stream->handle, direction_of(arm), &arm->waiter);
    int error = weft__read_ahead_start(stream, loop);
    if (error == 0) {
        arm->has_lock = false;
        weft__lock_queue_first(lock_of(arm), &arm->waiter);
    }
    return error;
}

static void withdraw(weft__arm *arm, weft_loop *loop) {
    (void)loop;
    weft_stream *stream = arm->object;
    if (needs_read_ahead(arm))
        weft__read_ahead_review(stream);
    if (stream->handle)
        weft__watcher_left(stream->handle);
    weft__lock_withdraw(lock_of(arm), arm);
}

static weft__lifetime *lifetime_of(const weft__arm *arm) {
    return &((weft_stream *)arm->object)->lifetime;
}

static const weft__arm_kind read_kind = {.is_ready = is_ready,
                                         .perform = perform,
                                         .enlist = enlist,
                                         .withdraw = withdraw,
                                         .lifetime = lifetime_of};
static const weft__arm_kind write_kind = {.is_ready = is_ready,
                                          .perform = perform,
                                          .enlist = enlist,
                                          .withdraw = withdraw,
                                          .lifetime = lifetime_of};

static weft_arm new_arm(const weft__arm_kind *kind, weft_stream *stream, void *buffer, size_t size,
                        size_t *count) {
    return weft__arm_wrap((weft__arm){.waiter.data = buffer,
                                      .kind = stream ? kind : NULL,
                                      .object = stream,
                                      .item_size = size,
                                      .extra = count});
}

weft_arm weft_on_read(weft_stream *stream, void *buffer, size_t size, size_t *count) {
    return new_arm(&read_kind, stream, buffer, size, count);
}

weft_arm weft_on_write(weft_stream *stream, const void *buffer, size_t size, size_t *count) {
    return new_arm(&write_kind, stream, (void *)buffer, size, count);
}
