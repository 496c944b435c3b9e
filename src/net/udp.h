/* A UDP socket, as the files udp_*.c share it. */
#ifndef WEFT_NET_UDP_H
#define WEFT_NET_UDP_H

#include "backend/backend.h"
#include "sync/call_lock.h"
#include <stdlib.h>
#include <weft/event.h>

struct weft_udp {
    weft__handle handle;
    weft__call_lock locks[WEFT__DIRECTIONS];
    weft__lifetime lifetime;
    /* Ends the pause of a send to a full Unix socket. */
    weft_event closed;
};

/* Returns 0 if the socket can send to `to`, or else -EAFNOSUPPORT. */
static inline int weft__udp_check_peer(const weft_udp *udp, const weft_address *to) {
    weft__family family = weft__address_family(to);
    if (weft__handle_is_unix_datagrams(&udp->handle))
        return family == WEFT__UNIX ? 0 : -EAFNOSUPPORT;
    bool is_ipv6 = weft__handle_has(&udp->handle, WEFT__IS_IPV6);
    return family == WEFT__IPV4 || (family == WEFT__IPV6 && is_ipv6) ? 0 : -EAFNOSUPPORT;
}

/* Await it. Gives 0 with the call lock taken, and either way must be followed by the next. */
static inline int weft__udp_begin_call(weft_udp *udp, weft__direction direction) {
    static const weft__wait_kind awaiting_lock[] = {
        [WEFT__INPUT] = {.name = "weft_udp_recv", .cancel = weft__wake_cancelled},
        [WEFT__OUTPUT] = {.name = "weft_udp_send", .cancel = weft__wake_cancelled},
    };
    weft__call_begin(&udp->lifetime);
    return weft__lock_take(&udp->locks[direction], &awaiting_lock[direction]);
}

/* Gives the result of the call, and may free `udp`. */
static inline int weft__udp_end_call(weft_udp *udp, int result) {
    if (udp->lifetime.closed)
        result = -EBADF;
    if (weft__call_end(&udp->lifetime))
        free(udp);
    return result;
}

#endif
