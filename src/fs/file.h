/* The kind of stream for what cannot be polled: regular files, folders and block devices. */
#ifndef WEFT_FS_FILE_H
#define WEFT_FS_FILE_H

#include "fs/job.h"
#include "stream/stream.h"

/* Makes the kind of stream that fits `handle`, and takes that over; or returns -ENOMEM. */
int weft__stream_for(weft_stream **out, const weft__handle *handle);

bool weft__is_file(const weft_stream *stream);

/* An async call on a file that does `op`, which must lie in a frame and needs no `handle`. */
int weft__file_call(weft_stream *stream, weft__file_op *op);

/* An async `lseek` that also drops what was read ahead. The caller holds both call locks. */
int weft__file_move(weft_stream *stream, int64_t offset, int whence, int64_t *position);

/* Whether appended bytes are unwritten or lost. A write that stopped midway has told its caller. */
static inline bool weft__owes_output(const weft_stream *stream) {
    return stream->output || (stream->write_error < 0 && stream->write_error != -EPIPE);
}

#endif
