/* The kind of stream for what can be polled but is no socket: pipes, terminals and devices. */
#ifndef WEFT_IO_PIPE_H
#define WEFT_IO_PIPE_H

#include "io/stream.h"

/* Takes over a non-blocking end of a pipe: the reading one for WEFT__INPUT. Returns NULL for lack
 * of memory, and then leaves `fd` open. */
weft_stream *weft__pipe_new(int fd, weft__direction direction);

#endif
