/* A UDP socket, as udp_open.c, udp_option.c and udp_transfer.c share it. */
#ifndef WEFT_NET_UDP_H
#define WEFT_NET_UDP_H

#include "backend/backend.h"
#include "sync/call_lock.h"

struct weft_udp {
    weft__handle handle;
    weft__call_lock locks[WEFT__DIRECTIONS];
    weft__lifetime lifetime;
};

/* Returns 0 if the socket can send to `to`, or else -EAFNOSUPPORT. */
static inline int weft__udp_check_peer(const weft_udp *udp, const weft_address *to) {
    weft__family family = weft__address_family(to);
    bool is_ipv6 = weft__handle_has(&udp->handle, WEFT__IS_IPV6);
    return family == WEFT__IPV4 || (family == WEFT__IPV6 && is_ipv6) ? 0 : -EAFNOSUPPORT;
}

#endif
