/* Stream sockets: what listening and connecting share. */
#ifndef WEFT_STREAM_HANDLE_STREAM_H
#define WEFT_STREAM_HANDLE_STREAM_H

#include "backend/op.h"
#include "os/posix/address.h"
#include "stream/stream.h"
#include <weft/socket.h>
#include <weft/time.h>

typedef struct weft__socket {
    weft_stream stream;
    weft__handle handle;
    /* Descriptors that came with bytes which are still in the stream's buffer, or NULL. */
    struct weft__rights *rights;
    /* Weft made it, and not as a Unix socket, so no descriptor can come. */
    bool is_plain_tcp;
} weft__socket;

/* Returns a stream with no descriptor yet, which `weft_close` frees; NULL for lack of memory. */
weft__socket *weft__socket_new(void);

/* Makes a stream that owns `fd`, a connected socket, blocking or not, and changes none of its
 * flags. Returns 0; or -ENOMEM, with `*out` NULL and `fd` still the caller's. */
int weft__socket_adopt(weft_stream **out, int fd);

/* Returns a stream socket that has `options`, which may be NULL, and is ready to connect to `peer`:
 * non-blocking, closed on exec and bound if they say so. Besides the system's errors, it gives
 * those of parsing the local address, and -EAFNOSUPPORT if that is not of the peer's family. */
int weft__socket_open_for(const weft__address *peer, const weft_connect_options *options);

/* The same for a listener on `address`. It is not bound yet. */
int weft__socket_open_at(const weft__address *address, const weft_listen_options *options);

/* The pause to follow one of `previous`, or the first if that is 0, before another try at something
 * that no event will announce. */
static inline int64_t weft__next_pause(int64_t previous) {
    if (previous == 0)
        return WEFT_MS(1);
    return previous < WEFT_MS(50) ? 2 * previous : WEFT_MS(100);
}

#endif
