/**
 * @file
 * Pipes as streams. Their descriptors are closed on exec.
 *
 * A stream that goes one way gives -ENOTSUP for a call in the other. No write raises SIGPIPE.
 */
#ifndef WEFT_PIPE_H
#define WEFT_PIPE_H

#include <weft/stream.h>

/**
 * Makes a pipe: what is written to `*writer` can be read from `*reader`. It needs no task.
 *
 * Once the writer is closed or shut down, the reader gets the rest and then the end. Once the
 * reader is closed, writes give -EPIPE.
 *
 * @return 0; -EMFILE, -ENFILE or -ENOMEM, with both set to NULL.
 */
WEFT__API int weft_pipe(weft_stream **reader, weft_stream **writer);

#endif
