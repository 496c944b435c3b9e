/* A copy whose progress another call follows. */
#ifndef WEFT_STREAM_COPY_H
#define WEFT_STREAM_COPY_H

#include <weft/stream.h>

typedef struct weft__progress {
    /* Called whenever bytes have been read or written. */
    void (*moved)(struct weft__progress *progress);
} weft__progress;

/* As `weft_copy`, with the `copied` of `weft_copy_up_to`. */
weft_async ssize_t weft__copy(weft_stream *to, weft_stream *from, size_t *copied,
                              weft__progress *progress);

#endif
