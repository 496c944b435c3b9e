/* Stream sockets: what listening and connecting share. */
#ifndef WEFT_IO_SOCKET_H
#define WEFT_IO_SOCKET_H

#include "io/stream.h"
#include "reactor/op.h"
#include <weft/time.h>

typedef struct weft__socket {
    weft_stream stream;
    weft__handle handle;
    /* The error that broke the connection, or 0. */
    int failure;
} weft__socket;

/* Returns a stream with no descriptor yet, which `weft_close` frees; NULL for lack of memory. */
weft__socket *weft__socket_new(void);

/* Returns a descriptor that is non-blocking and closed on exec, or an error. */
int weft__socket_open(int family, bool nagle);

int weft__socket_set(int fd, int level, int option, int value);

/* The pause to follow one of `previous`, or the first if that is 0, before another try at something
 * that no event will announce. */
static inline int64_t weft__next_pause(int64_t previous) {
    if (previous == 0)
        return WEFT_MS(1);
    return previous < WEFT_MS(50) ? 2 * previous : WEFT_MS(100);
}

#endif
