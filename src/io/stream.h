/* What a kind of stream provides. Turns, whole writes and closing under a call are done for it. */
#ifndef WEFT_IO_STREAM_H
#define WEFT_IO_STREAM_H

#include "io/lifetime.h"
#include "io/turn.h"
#include "reactor/op.h"
#include <weft/stream.h>

/* A stream has at most one call in each direction under way, none with a size of zero, and none
 * that starts after `close`. */
typedef struct weft__stream_kind {
    /* Each does what `read` or `write` would if that takes no waiting, and otherwise gives -EAGAIN.
     * They need no task. Only a stream with a handle has them. */
    ssize_t (*try_read)(weft_stream *stream, void *buffer, size_t size);
    ssize_t (*try_write)(weft_stream *stream, const void *buffer, size_t size);

    /* As `weft_read`, `weft_write_some` and `weft_shutdown`. */
    weft_async ssize_t (*read)(weft_stream *stream, void *buffer, size_t size);
    weft_async ssize_t (*write)(weft_stream *stream, const void *buffer, size_t size);
    weft_async int (*shutdown)(weft_stream *stream);

    /* Makes the calls under way return soon, with any result. */
    void (*close)(weft_stream *stream);
    /* Follows `close`, once they have. */
    void (*free)(weft_stream *stream);

    /* The rest may be NULL. */

    /* As `weft_stream_fd`, which otherwise gives the handle's descriptor, or -ENOTSUP. */
    int (*fd)(weft_stream *stream);
} weft__stream_kind;

/* The first member of every stream. It starts zeroed but for `kind` and `handle`. */
struct weft_stream {
    /* Its address also tells the kinds apart. */
    const weft__stream_kind *kind;
    /* Its readiness tells when `try_read` and `try_write` are worth another call. May be NULL. */
    weft__handle *handle;
    weft__turn reading;
    weft__turn writing;
    weft__lifetime lifetime;
    /* A whole write stopped midway. */
    bool torn;
};

#endif
