/* The descriptors that come with a Unix socket's bytes, kept for as long as those are in its
 * buffer. */
#ifndef WEFT_STREAM_RIGHTS_H
#define WEFT_STREAM_RIGHTS_H

#include "stream/handle_stream.h"

/* As `weft__stream_try_read`, for bytes that go to the end of the stream's buffer. */
ssize_t weft__rights_fill(weft__handle_stream *socket, void *buffer, size_t size);

/* As `weft_read_fds`, for the holder of the `reading` lock. It gives -EAGAIN rather than wait. */
ssize_t weft__rights_read(weft__handle_stream *socket, void *buffer, size_t size, int *fds,
                          size_t room, size_t *count);

/* Moves past `count` bytes of the buffer, and closes the descriptors that came with them alone. */
void weft__rights_pass(weft__handle_stream *socket, size_t count);

/* The `put_back` of a connection: keeps each descriptor with the bytes that it came with. */
void weft__rights_shift(weft_stream *socket, size_t count);

#endif
