/* What a file can do beyond what every stream can. */
#include "fs/file.h"
#include "stream/calls.h"

#include <string.h>
#include <weft/buffered.h>

/* Ends a call that has nothing to do, or nothing to do it on. */
static int finish_early(int result) {
    return weft__finish(weft__cancelled() ? -ECANCELED : result);
}

/* Counts a call, and gives `refusal` or else flushes. Await it. */
static int begin_call(weft_stream *stream, int refusal) {
    weft__call_begin(&stream->lifetime);
    return refusal == 0 && weft__owes_output(stream) ? weft_flush(stream) : finish_early(refusal);
}

static int check_offset(const weft_stream *stream, int64_t offset) {
    if (!weft__is_file(stream))
        return -ESPIPE;
    return offset < 0 ? -EINVAL : 0;
}

#define END_CALL(stream, result) WEFT_RETURN((int)weft__stream_end_call(stream, result))

WEFT_FRAME(ssize_t, weft_file_read_at) {
    weft_stream *stream;
    void *buffer;
    weft__file_op op;
    /* A racer reads into this copy: its buffer may be a rival's too, so a job must not fill it. */
    void *aside;
};

ssize_t weft_file_read_at(weft_stream *file, void *buffer, size_t size, int64_t offset) {
    return WEFT_START(weft_file_read_at, file, buffer,
                      {.kind = WEFT__FILE_READ, .into = buffer, .size = size, .offset = offset});
}

WEFT_BEGIN(weft_file_read_at, f)
    int result = f->op.size == 0 ? -EINVAL : check_offset(f->stream, f->op.offset);
    WEFT_AWAIT_TO(result, begin_call(f->stream, result));
    if (result == 0 && weft__running()->is_racer) {
        /* The alignment is for O_DIRECT. */
        f->op.into = f->aside = weft__os_alloc(f->op.size, 4096);
        result = f->aside ? 0 : -ENOMEM;
    }
    if (result == 0)
        WEFT_AWAIT_TO(result, weft__file_call(f->stream, &f->op));
    if (result >= 0 && weft__has_lost(weft__running()))
        result = -ECANCELED;
    if (result > 0 && f->aside)
        memcpy(f->buffer, f->aside, (size_t)result);
    weft__os_free(f->aside);
    END_CALL(f->stream, result);
WEFT_END

WEFT_FRAME(int, weft_file_write_at) {
    weft_stream *stream;
    const char *buffer;
    size_t size;
    int64_t offset;
    weft__file_op op;
};

int weft_file_write_at(weft_stream *file, const void *buffer, size_t size, int64_t offset) {
    return WEFT_START(weft_file_write_at, file, buffer, size, offset);
}

WEFT_BEGIN(weft_file_write_at, f)
    int result;
    WEFT_AWAIT_TO(result, begin_call(f->stream, check_offset(f->stream, f->offset)));
    if (result < 0)
        END_CALL(f->stream, result);
    while (f->size > 0) {
        f->op = (weft__file_op){
            .kind = WEFT__FILE_WRITE, .from = f->buffer, .size = f->size, .offset = f->offset};
        WEFT_AWAIT_TO(result, weft__file_call(f->stream, &f->op));
        if (result <= 0 || f->stream->lifetime.closed)
            END_CALL(f->stream, result == 0 ? -EIO : result);
        f->buffer += result;
        f->size -= (size_t)result;
        f->offset += result;
    }
    END_CALL(f->stream, 0);
WEFT_END

WEFT_FRAME(int, file_update) {
    weft_stream *stream;
    weft__file_op op;
};

WEFT_BEGIN(file_update, f)
    int error;
    WEFT_AWAIT_TO(error, begin_call(f->stream, weft__is_file(f->stream) ? 0 : -EINVAL));
    if (error == 0)
        WEFT_AWAIT_TO(error, weft__file_call(f->stream, &f->op));
    END_CALL(f->stream, error);
WEFT_END

int weft_file_sync(weft_stream *file) {
    return WEFT_START(file_update, file, {.kind = WEFT__FILE_FSYNC});
}

int weft_file_sync_data(weft_stream *file) {
    return WEFT_START(file_update, file, {.kind = WEFT__FILE_FDATASYNC});
}

int weft_file_truncate(weft_stream *file, int64_t size) {
    return WEFT_START(file_update, file, {.kind = WEFT__FILE_FTRUNCATE, .offset = size});
}

WEFT_FRAME(int, weft_file_stat) {
    weft_stream *stream;
    weft_file_status *status;
    weft__file_op op;
    weft_file_status buffer;
};

int weft_file_stat(weft_stream *file, weft_file_status *status) {
    return WEFT_START(weft_file_stat, file, status);
}

WEFT_BEGIN(weft_file_stat, f)
    f->op = (weft__file_op){
        .kind = WEFT__FILE_FSTAT, .handle = f->stream->handle, .status = &f->buffer};
    int error;
    if (weft__is_file(f->stream)) {
        WEFT_AWAIT_TO(error, begin_call(f->stream, 0));
        if (error == 0)
            WEFT_AWAIT_TO(error, weft__file_call(f->stream, &f->op));
    } else {
        /* Other kinds close their handle at once and ask no disk, so this uses no job. */
        weft__call_begin(&f->stream->lifetime);
        bool is_open = f->op.handle && weft__handle_is_open(f->op.handle);
        WEFT_AWAIT_TO(error, finish_early(is_open ? weft__file_op_call(&f->op) : -ENOTSUP));
    }
    error = (int)weft__stream_end_call(f->stream, error);
    if (error == 0)
        *f->status = f->buffer;
    WEFT_RETURN(error);
WEFT_END

WEFT_FRAME(int, weft_file_seek) {
    weft_stream *stream;
    int64_t offset;
    int whence;
    int64_t *position;
};

int weft_file_seek(weft_stream *file, int64_t offset, int whence, int64_t *position) {
    return WEFT_START(weft_file_seek, file, offset, whence, position);
}

WEFT_BEGIN(weft_file_seek, f)
    static const weft__wait_kind seeking = {.name = "weft_file_seek",
                                            .cancel = weft__wake_cancelled};
    weft__call_begin(&f->stream->lifetime);
    int error;
    WEFT_AWAIT_TO(error, weft__is_file(f->stream) ? weft__lock_take(&f->stream->reading, &seeking)
                                                  : finish_early(-ESPIPE));
    if (error < 0 || f->stream->lifetime.closed)
        END_CALL(f->stream, error);
    WEFT_AWAIT_TO(error, weft__lock_take(&f->stream->writing, &seeking));
    if (error == 0 && !f->stream->lifetime.closed) {
        if (weft__owes_output(f->stream))
            WEFT_AWAIT_TO(error, weft__output_flush(f->stream));
        if (error == 0)
            WEFT_AWAIT_TO(error, weft__file_move(f->stream, f->offset, f->whence, f->position));
        weft__lock_pass(&f->stream->writing);
    }
    weft__lock_pass(&f->stream->reading);
    END_CALL(f->stream, error);
WEFT_END
