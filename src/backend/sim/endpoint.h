/* The IP addresses of a simulation, and where each leads. */
#ifndef WEFT_BACKEND_SIM_ENDPOINT_H
#define WEFT_BACKEND_SIM_ENDPOINT_H

#include "backend/sim/world.h"

typedef struct weft__sim_endpoint {
    /* Zero is every interface. The only other host in IPv6 is ::1, which is 1. */
    uint32_t ip;
    uint16_t port;
    bool is_ipv6;
} weft__sim_endpoint;

typedef struct weft__sim_route {
    weft__sim_host *host;
    weft__sim_endpoint from;
    weft__sim_endpoint to;
} weft__sim_route;

typedef struct weft__sim_label {
    char text[WEFT_ADDRESS_TEXT_SIZE];
} weft__sim_label;

static inline bool weft__sim_same_ip(weft__sim_endpoint one, weft__sim_endpoint other) {
    return one.ip == other.ip && one.is_ipv6 == other.is_ipv6;
}

static inline bool weft__sim_same_endpoint(weft__sim_endpoint one, weft__sim_endpoint other) {
    return weft__sim_same_ip(one, other) && one.port == other.port;
}

/* These two make a mapped IPv4 host plain. The first gives -ENETUNREACH for an IPv6 host that no
 * simulation has, and the second -EADDRNOTAVAIL for any that `host` cannot bind to. */
int weft__sim_endpoint_of(weft__sim_endpoint *out, const weft_address *address);
int weft__sim_own_endpoint(weft__sim_endpoint *out, const weft__sim_host *host,
                           const weft_address *address);

void weft__sim_endpoint_address(weft__sim_endpoint endpoint, weft_address *out);

/* Finds where `to` is for a socket of `host` that is bound to `from`, and fills in what either
 * leaves open. Returns 0, -EHOSTUNREACH, -ENETUNREACH, or -EINVAL if loopback would be left. */
int weft__sim_find_route(weft__sim_route *out, weft__sim_host *host, weft__sim_endpoint from,
                         weft__sim_endpoint to);

/* For events. The first has the name of a host in place of its address. */
weft__sim_label weft__sim_endpoint_label(const weft_sim *sim, weft__sim_endpoint endpoint);
weft__sim_label weft__sim_address_label(const weft_address *address);

#endif
