/* The kinds of stream over a handle that can be watched: connections and pipes. */
#ifndef WEFT_STREAM_HANDLE_STREAM_H
#define WEFT_STREAM_HANDLE_STREAM_H

#include "stream/stream.h"

typedef struct weft__handle_stream {
    weft_stream stream;
    weft__handle handle;
    /* Descriptors that came with bytes which are still in the stream's buffer, or NULL. */
    struct weft__rights *rights;
} weft__handle_stream;

/* Returns a stream whose handle has yet to be opened, which `weft_close` frees; NULL for lack of
 * memory. Making it first means that a shortage loses no connection. */
weft_stream *weft__handle_stream_new(weft__handle_kind kind);

/* As `weft_socket_pair` or `weft_pipe`. */
int weft__handle_stream_pair(weft_stream **first, weft_stream **second, weft__handle_kind kind);

#endif
