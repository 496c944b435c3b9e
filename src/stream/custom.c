/* The kind of stream whose methods are the user's. */
#include <weft/custom_stream.h>

#include "core/scope.h"
#include "stream/calls.h"
#include <stdlib.h>
#include <weft/scope.h>
#include <weft/time.h>

typedef struct custom {
    weft_stream stream;
    const weft_stream_methods *methods;
    void *state;
    /* A stream beneath this one has been closed, so the close runs no method to write the rest. */
    bool is_cut_off;
} custom;

typedef enum method {
    READ,
    WRITE,
    FLUSH,
    SHUTDOWN
} method;

/* A method runs in a scope of its own, so that a close ends it whatever it waits for. */
WEFT_FRAME(ssize_t, custom_method) {
    custom *self;
    method which;
    void *buffer;
    size_t size;
    weft__scope scope;
    weft__close_guard guard;
};

/* The other results would make the callers spin, step outside a buffer, or leak the stream. */
static bool is_allowed(method which, ssize_t result, size_t size) {
    if (result < 0)
        return result != -EAGAIN && result != -EBADF && result >= INT16_MIN;
    return (size_t)result <= size && (result > 0 || which != WRITE);
}

WEFT_BEGIN(custom_method, f)
    ssize_t result;
    if (weft__cancelled())
        WEFT_RETURN(-ECANCELED);
    weft__scope_enter(&f->scope, "a stream's method");
    weft__stream_guard(&f->self->stream, &f->guard, &f->scope);
    if (f->which == READ)
        WEFT_AWAIT_TO(result, f->self->methods->read(f->self->state, f->buffer, f->size));
    else if (f->which == WRITE)
        WEFT_AWAIT_TO(result, f->self->methods->write(f->self->state, f->buffer, f->size));
    else if (f->which == FLUSH)
        WEFT_AWAIT_TO(result, f->self->methods->flush(f->self->state));
    else
        WEFT_AWAIT_TO(result, f->self->methods->shutdown(f->self->state));
    weft__guard_remove(&f->guard.guard);
    if (f->which == WRITE && result > 0 && f->self->methods->flush)
        f->self->stream.holds_output = true;
    if (f->which == FLUSH && result == 0)
        f->self->stream.holds_output = false;
    f->self->is_cut_off |= result == -EBADF;
    weft__scope_leave(&f->scope, "a stream's method");
    WEFT_RETURN(is_allowed(f->which, result, f->size) ? result : -EIO);
WEFT_END

static ssize_t read_custom(weft_stream *stream, void *buffer, size_t size) {
    custom *self = (custom *)stream;
    return self->methods->read ? WEFT_START(custom_method, self, READ, buffer, size) : -ENOTSUP;
}

static ssize_t write_custom(weft_stream *stream, const void *buffer, size_t size) {
    custom *self = (custom *)stream;
    if (!self->methods->write)
        return -ENOTSUP;
    return WEFT_START(custom_method, self, WRITE, (void *)buffer, size);
}

/* Flush and shutdown need a frame of their own, because they give an `int`. */
WEFT_FRAME(int, custom_ending) {
    custom *self;
    method which;
};

WEFT_BEGIN(custom_ending, f)
    ssize_t result;
    WEFT_AWAIT_TO(result, WEFT_START(custom_method, .self = f->self, .which = f->which));
    WEFT_RETURN((int)result);
WEFT_END

static int flush_custom(weft_stream *stream) {
    custom *self = (custom *)stream;
    return self->methods->flush ? WEFT_START(custom_ending, self, FLUSH) : 0;
}

static int shut_custom(weft_stream *stream) {
    custom *self = (custom *)stream;
    return self->methods->shutdown ? WEFT_START(custom_ending, self, SHUTDOWN) : -ENOTSUP;
}

WEFT_FRAME(void, write_all_output) {
    weft_stream *stream;
};

WEFT_BEGIN(write_all_output, f)
    ssize_t count = 1;
    weft__rest_writer = weft__current.loop;
    while (count > 0 && f->stream->output) {
        size_t size;
        const char *bytes = weft__output_oldest(f->stream, &size);
        WEFT_AWAIT_TO(count, write_custom(f->stream, bytes, size));
        if (count > 0)
            weft__output_drop(f->stream, (size_t)count);
    }
    if (count > 0)
        WEFT_AWAIT(flush_custom(f->stream));
WEFT_END

/* The state, and the streams beneath, may be gone once the close returns, so the methods run now,
 * on a loop of their own. Its virtual clock waits for jobs and for nothing else. */
static bool write_rest(weft_stream *stream) {
    if (stream->writing.taken)
        return false;
    if (stream->write_error == -EPIPE || ((custom *)stream)->is_cut_off)
        return true;
    static const weft_loop_options options = {.virtual_clock = true};
    const weft_loop *outer = weft__rest_writer;
    weft_run_with(&options, weft_timeout(WEFT_SEC(30), WEFT_START(write_all_output, stream)));
    weft__rest_writer = outer;
    return true;
}

static void close_custom(weft_stream *stream) {
    custom *self = (custom *)stream;
    if (self->methods->close)
        self->methods->close(self->state);
}

static void free_custom(weft_stream *stream) {
    custom *self = (custom *)stream;
    if (self->methods->free)
        self->methods->free(self->state);
    free(self);
}

static const weft__stream_kind custom_kind = {
    .read = read_custom,
    .write = write_custom,
    .shutdown = shut_custom,
    .close = close_custom,
    .free = free_custom,
    .flush = flush_custom,
    .write_rest = write_rest,
};

weft_stream *weft_stream_new(const weft_stream_methods *methods, void *state) {
    custom *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (custom){.stream.kind = &custom_kind, .methods = methods, .state = state};
    return &self->stream;
}

void *weft_stream_state(const weft_stream *stream, const weft_stream_methods *methods) {
    const custom *self = (const custom *)stream;
    return stream->kind == &custom_kind && self->methods == methods ? self->state : NULL;
}
