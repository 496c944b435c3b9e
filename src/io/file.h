/* The kind of stream for what cannot be polled: regular files, folders and block devices. */
#ifndef WEFT_IO_FILE_H
#define WEFT_IO_FILE_H

#include "io/file_op.h"
#include "io/stream.h"

/* Takes over `fd`. Returns NULL for lack of memory, and then leaves it open. */
weft_stream *weft__file_new(int fd, bool position_needs_thread);

bool weft__is_file(const weft_stream *stream);

/* An async call on a file that does `op`, which must lie in a frame and needs no `fd`. */
int weft__file_call(weft_stream *stream, weft__file_op *op);

#endif
