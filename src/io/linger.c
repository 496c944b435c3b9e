#include "io/linger.h"

#include "core/task.h"
#include "io/background.h"
#include "io/stream_calls.h"
#include "reactor/backend.h"
#include "thread/start.h"
#include <sys/socket.h>
#include <weft/buffered.h>
#include <weft/scope.h>
#include <weft/socket.h>
#include <weft/time.h>

/* How long a TCP peer may take nothing. Once the loop is ending, its `cleanup_grace` counts too. */
#define PATIENCE WEFT_SEC(30)

bool weft__reset_on_close(weft_stream *stream) {
    return !weft__is_inherited(&stream->lifetime) && weft_tcp_set_reset_on_close(stream, true) == 0;
}

static bool is_tcp(const weft_stream *stream) {
    weft_address address;
    return weft_stream_local_address(stream, &address) == 0 && weft_address_port(&address) >= 0;
}

static bool is_set_to_reset(const weft_stream *stream) {
    struct linger linger = {0};
    socklen_t size = sizeof linger;
    getsockopt(stream->handle->fd, SOL_SOCKET, SO_LINGER, &linger, &size);
    return linger.l_onoff && linger.l_linger == 0;
}

static void give_up(weft_stream *stream) {
    if (stream->output)
        weft__reset_on_close(stream);
    weft__output_discard(stream);
    stream->drains = false;
    weft_close(stream);
}

static void *flush_and_close(void *stream) {
    weft_run(weft_flush(stream));
    give_up(stream);
    return NULL;
}

/* Nothing can show the reader of a pipe or a Unix socket an error, so when its loop can wait no
 * longer, a thread does. */
static bool leave_to_thread(weft_stream *stream) {
    pthread_t thread;
    weft_stream_detach(stream);
    if (weft__thread_start(&thread, flush_and_close, stream) < 0)
        return false;
    pthread_detach(thread);
    return true;
}

WEFT_FRAME(int, flush_while_taken) {
    weft_stream *stream;
    int64_t patience;
    size_t left;
    weft_scope shield;
};

WEFT_BEGIN(flush_while_taken, f)
    int error;
    do {
        f->left = weft_unflushed(f->stream);
        weft_shield_begin(&f->shield, weft__current.loop->cleanup_grace);
        WEFT_AWAIT_TO(error, weft_timeout(f->patience, weft_flush(f->stream)));
        weft_scope_end(&f->shield);
    } while ((error == -ETIMEDOUT || error == -ECANCELED) && weft_unflushed(f->stream) < f->left);
    WEFT_RETURN(error);
WEFT_END

WEFT_FRAME(int, drain) {
    weft_stream *stream;
    char *bytes;
};

WEFT_BEGIN(drain, f)
    ssize_t count;
    WEFT_AWAIT_TO(count, weft_shutdown(f->stream));
    for (count = count < 0 ? count : 1; count > 0; weft_give_back(f->bytes))
        WEFT_AWAIT_TO(count, weft_read_borrowed(f->stream, &f->bytes));
WEFT_END

WEFT_FRAME(void, weft_close) {
    weft_stream *stream;
    weft_scope shield;
};

WEFT_BEGIN(weft_close, f)
    int error;
    WEFT_AWAIT_TO(error, WEFT_START(flush_while_taken, f->stream,
                                    is_tcp(f->stream) ? PATIENCE : WEFT_FOREVER));
    if (error == -ECANCELED && f->stream->output && !is_tcp(f->stream) &&
        leave_to_thread(f->stream))
        WEFT_RETURN();
    if (error == 0 && f->stream->drains) {
        weft_shield_begin(&f->shield, weft__current.loop->cleanup_grace);
        WEFT_AWAIT(weft_timeout(PATIENCE, WEFT_START(drain, f->stream)));
        weft_scope_end(&f->shield);
    }
    give_up(f->stream);
WEFT_END

WEFT_FRAME(void, linger_briefly) {
    weft_stream *stream;
};

/* The caller of the close is blocked meanwhile, so it is as if this loop were ending. */
WEFT_BEGIN(linger_briefly, f)
    weft_loop_cancel(weft__current.loop);
    WEFT_AWAIT(WEFT_START(weft_close, f->stream));
WEFT_END

static weft_loop *loop_for(const weft_stream *stream) {
    weft_loop *loop = weft_loop_current();
    return loop || !stream->handle->reactor ? loop : (weft_loop *)stream->handle->reactor->loop;
}

bool weft__linger(weft_stream *stream) {
    stream->write_error = 0;
    int error = weft__output_try_flush(stream);
    if (!(error == -EAGAIN || (error == 0 && stream->drains)) || is_set_to_reset(stream)) {
        if (error < 0)
            weft__reset_on_close(stream);
        return false;
    }
    stream->lifetime.closed = stream->handle->is_closed = false;
    stream->reading = stream->writing = (weft__turn){0};

    weft_loop *loop = loop_for(stream);
    weft__group *tasks = loop ? weft__background_tasks(loop) : NULL;
    if (tasks)
        weft__task_start(tasks, WEFT__CAPTURE_ANY(WEFT_START(weft_close, stream), ""));
    else
        weft_run(WEFT_START(linger_briefly, stream));
    return true;
}
