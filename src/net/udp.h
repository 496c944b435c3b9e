/* A UDP socket, as udp_open.c, udp_option.c and udp_transfer.c share it. */
#ifndef WEFT_NET_UDP_H
#define WEFT_NET_UDP_H

#include "backend/backend.h"
#include "core/lifetime.h"
#include "os/posix/address.h"
#include "sync/call_lock.h"
#include <weft/udp.h>

struct weft_udp {
    weft__handle handle;
    weft__call_lock turns[WEFT__DIRECTIONS];
    weft__lifetime lifetime;
    int family;
};

/* Keeps multicasts from `fd` unless it has joined their group itself. Returns 0 or an error. */
int weft__udp_hear_own_groups_only(int fd, int family);

/* Gives `to` the form that the socket takes. Returns 0 or -EAFNOSUPPORT. */
int weft__udp_destination(const weft_udp *udp, weft__address *out, const weft_address *to);

#endif
