/* A listener, as listen.c opens it and accept.c uses it. */
#ifndef WEFT_NET_LISTENER_H
#define WEFT_NET_LISTENER_H

#include "backend/backend.h"
#include "backend/posix/bound_path.h"
#include "core/lifetime.h"
#include "sync/call_lock.h"
#include <weft/socket.h>

struct weft_listener {
    weft__handle handle;
    /* The handle's, for other threads, which must not read that while the reactor writes it. */
    int fd;
    weft__call_lock accepting;
    weft__lifetime lifetime;
    /* Tasks and arms that wait for a shortage to pass. While there are any, the timer runs on
     * `pausing_loop`. */
    weft__list paused;
    weft__timer timer;
    weft_loop *pausing_loop;
    /* The last pause since a connection was accepted, or 0. */
    int64_t pause;
    /* The last try met a shortage. */
    bool is_short;
    /* The last try took a connection, which may have been the only one. */
    bool may_be_empty;
    /* Weft made the socket, so its connections are TCP with nothing on top. */
    bool is_plain_tcp;
    /* As `weft_listener_port`. */
    int port;
    /* To be set on each accepted socket, since a Unix one does not inherit them; or 0. */
    int receive_buffer;
    int send_buffer;
    /* May be NULL. */
    weft__bound_path *file;
};

/* Wakes all that wait for a shortage to pass. */
void weft__listener_resume(weft_listener *listener, int result);

#endif
