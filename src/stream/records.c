/* Reads that take a whole record or nothing. Each gathers input until its `take` gives a result. */
#include <weft/buffered.h>

#include "stream/calls.h"
#include <string.h>

typedef struct record {
    /* Gives the call's result, or -EAGAIN to ask for more input unless `ended`. */
    ssize_t (*take)(weft_stream *stream, const struct record *wanted, bool ended);
    void *into;
    size_t size;
    const void *delimiter;
    size_t delimiter_size;
    /* How many bytes a peek waits for. */
    size_t least;
} record;

/* The result for a record that is not all there, and may have `limit` bytes. */
static ssize_t incomplete(const weft_stream *stream, size_t limit, bool ended) {
    if (!ended)
        return -EAGAIN;
    if (!stream->input)
        return -EPIPE;
    return weft__buffer_held(stream->input) > limit ? -EMSGSIZE : -EBADMSG;
}

static size_t sum_or_most(size_t a, size_t b) {
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

static void take_bytes(weft_stream *stream, void *into, size_t size, size_t ending) {
    if (size > 0)
        memcpy(into, weft__buffer_first(stream->input), size);
    weft__input_drop(stream, size + ending);
}

/* How many of the first `size` bytes belong to the line if a newline follows them. */
static size_t line_length(weft__buffer *input, size_t size) {
    return size > 0 && weft__buffer_first(input)[size - 1] == '\r' ? size - 1 : size;
}

/* Whether the input that is left at the end of the stream is a line. */
static bool has_last_line(const weft_stream *stream) {
    return stream->input &&
           (stream->kind->ends_lines ||
            (stream->handle && weft__handle_has(stream->handle, WEFT__IS_STANDARD)));
}

/* The end stays for the next read, which on a terminal would otherwise wait for another. */
static ssize_t take_last_line(weft_stream *stream, const record *wanted) {
    size_t length = weft__buffer_held(stream->input);
    if (length >= wanted->size)
        return -EMSGSIZE;
    take_bytes(stream, wanted->into, length, 0);
    ((char *)wanted->into)[length] = '\0';
    stream->read_outcome = WEFT__END;
    return (ssize_t)length;
}

static ssize_t take_line(weft_stream *stream, const record *wanted, bool ended) {
    if (wanted->size == 0)
        return -EINVAL;
    size_t newline = weft__buffer_find(stream->input, sum_or_most(wanted->size, 1), "\n", 1);
    size_t length =
        line_length(stream->input, weft__smaller(newline, weft__buffer_held(stream->input)));
    if (length >= wanted->size)
        return -EMSGSIZE;
    if (newline == SIZE_MAX && ended && has_last_line(stream))
        return take_last_line(stream, wanted);
    if (newline == SIZE_MAX)
        return incomplete(stream, wanted->size - 1, ended);
    take_bytes(stream, wanted->into, length, newline + 1 - length);
    ((char *)wanted->into)[length] = '\0';
    return (ssize_t)length;
}

/* Until the line ends, its latest `size` bytes stay, which is all that a cancel would leave. */
static ssize_t drop_line(weft_stream *stream, const record *wanted, bool ended) {
    size_t held = weft__buffer_held(stream->input);
    size_t newline = weft__buffer_find(stream->input, held, "\n", 1);
    if (newline != SIZE_MAX) {
        weft__input_drop(stream, newline + 1);
        return 0;
    }
    if (ended && has_last_line(stream)) {
        weft__input_drop(stream, held);
        stream->read_outcome = WEFT__END;
        return 0;
    }
    if (held > wanted->size)
        weft__input_drop(stream, held - wanted->size);
    return incomplete(stream, SIZE_MAX, ended);
}

static ssize_t take_until(weft_stream *stream, const record *wanted, bool ended) {
    size_t ending = wanted->delimiter_size;
    if (ending == 0 || ending > WEFT__LONGEST_DELIMITER)
        return -EINVAL;
    size_t window = sum_or_most(wanted->size, ending);
    size_t length = weft__buffer_find(stream->input, window, wanted->delimiter, ending);
    if (length != SIZE_MAX) {
        take_bytes(stream, wanted->into, length, ending);
        return (ssize_t)length;
    }
    if (weft__buffer_held(stream->input) >= window)
        return -EMSGSIZE;
    return incomplete(stream, wanted->size, ended);
}

static ssize_t take_exact(weft_stream *stream, const record *wanted, bool ended) {
    if (weft__buffer_held(stream->input) < wanted->size)
        return incomplete(stream, wanted->size, ended);
    take_bytes(stream, wanted->into, wanted->size, 0);
    return 0;
}

static ssize_t take_all(weft_stream *stream, const record *wanted, bool ended) {
    size_t size = weft__buffer_held(stream->input);
    if (size > wanted->size)
        return -EMSGSIZE;
    if (!ended)
        return -EAGAIN;
    weft__input_taken(stream, size);
    char *string = weft__buffer_into_string(stream->input);
    stream->input = NULL;
    *(char **)wanted->into = string;
    return string ? (ssize_t)size : -ENOMEM;
}

static ssize_t take_nothing(weft_stream *stream, const record *wanted, bool ended) {
    if (wanted->least > wanted->size)
        return -EINVAL;
    size_t count = weft__smaller(wanted->size, weft__buffer_held(stream->input));
    if (count < wanted->least && !ended)
        return -EAGAIN;
    /* A terminal reports its end only once. A file is asked again, since it may grow. */
    if (ended && !stream->kind->unwatched_handle)
        stream->read_outcome = WEFT__END;
    if (count > 0)
        memcpy(wanted->into, weft__buffer_first(stream->input), count);
    return (ssize_t)count;
}

/* Whether an error of the stream itself would pass for a clean end, or for a bad record. */
static bool tells_of_the_record(ssize_t error) {
    return error == -EPIPE || error == -EBADMSG || error == -EMSGSIZE;
}

WEFT_FRAME(ssize_t, read_record) {
    weft_stream *stream;
    record wanted;
};

/* Takes a record that is there already, with no frame; or gives -EAGAIN. */
static ssize_t try_take(weft_stream *stream, const record *wanted) {
    if (weft__must_stop() || !weft__stream_is_free(stream, &stream->reading))
        return -EAGAIN;
    ssize_t result = wanted->take(stream, wanted, false);
    if (result != -EAGAIN)
        weft__lock_skip();
    return result;
}

static ssize_t read_record(weft_stream *stream, record wanted) {
    ssize_t result = try_take(stream, &wanted);
    return result == -EAGAIN ? WEFT_START(read_record, stream, wanted) : result;
}

WEFT_BEGIN(read_record, f)
    ssize_t result;
    WEFT_AWAIT_TO(result, weft__stream_begin_read(f->stream));
    if (result < 0 || f->stream->lifetime.closed)
        WEFT_RETURN(weft__stream_end_call(f->stream, result));
    result = weft__input_unless_lost(f->stream, 0);
    if (result == 0)
        result = f->wanted.take(f->stream, &f->wanted, false);
    while (result == -EAGAIN) {
        WEFT_AWAIT_TO(result, weft__input_fill(f->stream));
        if (result >= 0)
            result = f->wanted.take(f->stream, &f->wanted, result == WEFT__END);
        else if (tells_of_the_record(result))
            result = -EIO;
    }
    WEFT_RETURN(weft__stream_end_locked_call(f->stream, &f->stream->reading, result));
WEFT_END

ssize_t weft_read_line(weft_stream *stream, char *line, size_t size) {
    return read_record(stream, (record){.take = take_line, .into = line, .size = size});
}

ssize_t weft_read_until(weft_stream *stream, void *buffer, size_t size, const void *delimiter,
                        size_t delimiter_size) {
    return read_record(stream, (record){take_until, buffer, size, delimiter, delimiter_size, 0});
}

ssize_t weft_peek(weft_stream *stream, void *buffer, size_t size, size_t least) {
    return read_record(
        stream, (record){.take = take_nothing, .into = buffer, .size = size, .least = least});
}

WEFT_FRAME(int, weft_skip_line) {
    weft_stream *stream;
};

int weft_skip_line(weft_stream *stream) {
    return WEFT_START(weft_skip_line, stream);
}

WEFT_BEGIN(weft_skip_line, f)
    ssize_t result;
    /* One more than a read has refused, since the last byte kept may be the "\r" of the ending. */
    size_t kept = weft__input_held(f->stream) + 1;
    if (kept < WEFT__BUFFER_SIZE)
        kept = WEFT__BUFFER_SIZE;
    WEFT_AWAIT_TO(result, read_record(f->stream, (record){.take = drop_line, .size = kept}));
    WEFT_RETURN((int)result);
WEFT_END

/* This needs a frame of its own, because it gives an `int`. */
WEFT_FRAME(int, weft_read_exact) {
    weft_stream *stream;
    record wanted;
};

int weft_read_exact(weft_stream *stream, void *buffer, size_t size) {
    record wanted = {.take = take_exact, .into = buffer, .size = size};
    ssize_t result = try_take(stream, &wanted);
    return result == -EAGAIN ? WEFT_START(weft_read_exact, stream, wanted) : (int)result;
}

WEFT_BEGIN(weft_read_exact, f)
    ssize_t result;
    WEFT_AWAIT_TO(result, read_record(f->stream, f->wanted));
    WEFT_RETURN((int)result);
WEFT_END

WEFT_FRAME(ssize_t, weft_read_all) {
    weft_stream *stream;
    char **out;
    size_t limit;
};

ssize_t weft_read_all(weft_stream *stream, char **out, size_t limit) {
    return WEFT_START(weft_read_all, stream, out, limit);
}

WEFT_BEGIN(weft_read_all, f)
    ssize_t result;
    WEFT__CLEAR(f->out);
    WEFT_AWAIT_TO(
        result,
        read_record(f->stream, (record){.take = take_all, .into = f->out, .size = f->limit}));
    WEFT_RETURN(result);
WEFT_END
