/* The loop's link to the kernel, and the descriptors that it knows. op.h and watch.h are the two
 * ways to wait there. Neither spends the task's budget: the public call does. */
#ifndef WEFT_BACKEND_BACKEND_H
#define WEFT_BACKEND_BACKEND_H

#include "core/runtime.h"

typedef struct weft__reactor weft__reactor;
typedef struct weft__op weft__op;

typedef enum weft__direction {
    WEFT__INPUT,
    WEFT__OUTPUT,
    WEFT__DIRECTIONS
} weft__direction;

/* Owns a descriptor. It starts as `{.fd = fd}` and must not move once it is used. It belongs to no
 * loop: it joins a reactor when it first has to wait there, and may outlive that. */
typedef struct weft__handle {
    weft__reactor *reactor;
    /* One at a time in each direction, since a completion queue would not keep several in order. */
    weft__op *submitted[WEFT__DIRECTIONS];
    weft__list watchers[WEFT__DIRECTIONS];
    int fd;
    /* The back end's own mark of what it has asked the kernel to report, or 0. */
    uint32_t armed[WEFT__DIRECTIONS];
    /* The last system call left nothing to do, and no event has come since. It only saves system
     * calls, so code that makes its own may leave it false. */
    bool blocked[WEFT__DIRECTIONS];
    /* A short read leaves nothing behind. The owner may set it for a new TCP socket that nobody
     * else can reach, and the back end clears it once that stops being true. */
    bool short_read_drains;
    /* The owner sets it for a stream socket, whose `failure` then keeps the error that broke it. */
    bool is_connection;
    int16_t failure;
    /* Its calls are to end, though the descriptor may stay open for a while. */
    bool is_closed;
    /* Its watchers count as one of the poller's pending operations. */
    bool watched;
    /* The reactor made it for another's descriptor, and frees it once nobody watches. */
    bool foreign;
} weft__handle;

/* Gives `loop` its reactor, unless it has one. Returns 0; -ENOTSUP in a coroutine, or if
 * WEFT_BACKEND names no available back end; or the system's error. */
int weft__reactor_open(weft_loop *loop);

/* Wakes the watchers of `handle` with -EBADF, ends its operations and takes it out of its reactor.
 * The kernel has let go of the descriptor on return. Needs no task and no loop. */
void weft__handle_release(weft__handle *handle);

/* Releases `handle` and closes its descriptor, unless that is negative. */
void weft__handle_close(weft__handle *handle);

#endif
