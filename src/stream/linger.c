#include "stream/linger.h"

#include "backend/inherited.h"
#include "core/task.h"
#include "os/thread.h"
#include "stream/background.h"
#include "stream/calls.h"
#include <stdlib.h>
#include <weft/buffered.h>
#include <weft/scope.h>
#include <weft/time.h>

/* How long a TCP peer may read nothing. Once the loop is ending, its `cleanup_grace` counts too. */
#define PATIENCE WEFT_SEC(30)

typedef struct lingerer {
    /* In the loop's `fork_guards`. */
    weft__guard guard;
    weft_stream *stream;
} lingerer;

static bool is_tcp(const weft_stream *stream) {
    return weft__handle_check_tcp(stream->handle) == 0;
}

bool weft__reset_on_close(weft_stream *stream) {
    return !weft__is_inherited(&stream->lifetime) && weft__handle_reset_on_close(stream->handle);
}

static bool drains(const weft_stream *stream) {
    return stream->manner == WEFT__GRACEFULLY && weft__handle_is(stream->handle, WEFT__CONNECTION);
}

static void finish_close(weft_stream *stream) {
    stream->manner = stream->output ? WEFT__ABRUPTLY : WEFT__PLAINLY;
    weft_close(stream);
}

WEFT_FRAME(int, discard_input) {
    weft_stream *stream;
    /* After the end of the input, the call waits to be cancelled. */
    bool outlasts_end;
    char *bytes;
};

WEFT_BEGIN(discard_input, f)
    ssize_t count = weft__handle_is(f->stream->handle, WEFT__CONNECTION);
    for (; count > 0; weft_give_back(f->bytes))
        WEFT_AWAIT_TO(count, weft_read_borrowed(f->stream, &f->bytes));
    int error = 0;
    if (f->outlasts_end)
        WEFT_AWAIT_TO(error, weft_sleep(WEFT_FOREVER));
    WEFT_RETURN(error);
WEFT_END

/* A peer that answers what it reads would stop reading if nobody took its answers. */
static long flush(weft_stream *stream) {
    return weft_race(NULL, weft_flush(stream),
                     WEFT_START(discard_input, .stream = stream, .outlasts_end = true));
}

static void *flush_and_close(void *stream) {
    weft_run(flush(stream));
    finish_close(stream);
    return NULL;
}

WEFT_FRAME(long, flush_while_taken) {
    weft_stream *stream;
    int64_t patience;
    size_t left;
    weft_scope shield;
};

WEFT_BEGIN(flush_while_taken, f)
    long error;
    do {
        f->left = weft_unflushed(f->stream);
        weft_shield_begin(&f->shield, weft__current.loop->options.cleanup_grace);
        WEFT_AWAIT_TO(error, weft_timeout(f->patience, flush(f->stream)));
        weft_scope_end(&f->shield);
    } while ((error == -ETIMEDOUT || error == -ECANCELED) && weft_unflushed(f->stream) < f->left);
    WEFT_RETURN(error);
WEFT_END

WEFT_FRAME(void, weft_close) {
    weft_stream *stream;
    /* May be NULL. */
    lingerer *lingerer;
    weft_scope shield;
};

/* Flushes on a thread, for a reader in this process that may read only once the loop has gone. */
static bool leave_to_thread(weft_stream *stream) {
    weft__thread_id thread;
    weft_stream_detach(stream);
    if (weft__simulated) {
        weft__simulated->start_later(
            WEFT__CAPTURE_ANY("", WEFT_START(weft_close, .stream = stream)));
        return true;
    }
    if (weft__thread_start(&thread, flush_and_close, stream) < 0)
        return false;
    weft__thread_detach(thread);
    return true;
}

WEFT_BEGIN(weft_close, f)
    long error;
    WEFT_AWAIT_TO(error, WEFT_START(flush_while_taken, .stream = f->stream,
                                    .patience = is_tcp(f->stream) ? PATIENCE : WEFT_FOREVER));
    /* Only TCP can show its peer that the output was cut short, so any other peer is waited for. */
    if (error == -ECANCELED && f->stream->output && weft__handle_is_open(f->stream->handle) &&
        !is_tcp(f->stream)) {
        if (weft__handle_ask(f->stream->handle, WEFT__MAY_READ_ITSELF) &&
            leave_to_thread(f->stream)) {
            f->stream = NULL;
            WEFT_RETURN();
        }
        weft_shield_begin(&f->shield, WEFT_FOREVER);
        WEFT_AWAIT_TO(error, flush(f->stream));
        weft_scope_end(&f->shield);
    }
    if (error == 0 && drains(f->stream)) {
        weft_shield_begin(&f->shield, weft__current.loop->options.cleanup_grace);
        WEFT_AWAIT(weft_shutdown(f->stream));
        WEFT_AWAIT(weft_timeout(PATIENCE, WEFT_START(discard_input, .stream = f->stream)));
        weft_scope_end(&f->shield);
    }
    WEFT_CLEANUP
    if (f->lingerer)
        weft__guard_remove(&f->lingerer->guard);
    free(f->lingerer);
    if (f->stream)
        finish_close(f->stream);
WEFT_END

WEFT_FRAME(void, linger_briefly) {
    weft_stream *stream;
};

/* The caller of the close is blocked meanwhile, so it is as if this loop were ending. */
WEFT_BEGIN(linger_briefly, f)
    weft_loop_cancel(weft__current.loop);
    WEFT_AWAIT(WEFT_START(weft_close, .stream = f->stream));
WEFT_END

/* The output is the parent's to write. In the child every call now fails, which ends the task. */
static void leave_to_parent(weft__guard *guard) {
    weft_stream *stream = ((lingerer *)guard)->stream;
    stream->lifetime.generation = 0;
    stream->write_error = -EPIPE;
    weft__terminal_leave_to_parent(stream->handle);
    weft__handle_close(stream->handle);
}

static weft_loop *loop_for(const weft_stream *stream) {
    weft_loop *loop = weft__current.loop;
    while (loop && loop->by_hand)
        loop = ((weft__stepped_loop *)loop)->driver;
    return loop ? loop : weft__handle_loop(stream->handle);
}

static bool start_task(weft_stream *stream) {
    weft_loop *loop = loop_for(stream);
    weft__background *background = loop ? weft__background_of(loop) : NULL;
    lingerer *self = background && weft__loop_open_wakeup(loop) == 0 ? malloc(sizeof *self) : NULL;
    if (!self)
        return false;
    self->stream = stream;
    weft__guard_add(&background->fork_guards, &self->guard, leave_to_parent);
    weft__task_start(
        &background->tasks,
        WEFT__CAPTURE_ANY("", WEFT_START(weft_close, .stream = stream, .lingerer = self)));
    return true;
}

/* Whatever the program prints next must follow, and it may exit at once. So this blocks, as stdio
 * would. */
static int flush_standard_stream(weft_stream *stream) {
    int error;
    do
        weft__block_for_room(stream->handle);
    while ((error = weft__output_try_flush(stream)) == -EAGAIN);
    return error;
}

bool weft__linger(weft_stream *stream) {
    stream->write_error = 0;
    int error = weft__output_try_flush(stream);
    if (error == -EAGAIN && weft__handle_has(stream->handle, WEFT__IS_STANDARD) &&
        !weft__handle_is(stream->handle, WEFT__CONNECTION) &&
        !weft__handle_ask(stream->handle, WEFT__MAY_READ_ITSELF))
        error = flush_standard_stream(stream);
    if (!(error == -EAGAIN || (error == 0 && drains(stream))) ||
        weft__handle_ask(stream->handle, WEFT__RESETS_ON_CLOSE)) {
        if (error < 0)
            weft__reset_on_close(stream);
        return false;
    }
    stream->lifetime.closed = false;
    weft__handle_set_closing(stream->handle, false);
    stream->reading = stream->writing = (weft__call_lock){0};
    if (!start_task(stream))
        weft_run(WEFT_START(linger_briefly, stream));
    return true;
}
