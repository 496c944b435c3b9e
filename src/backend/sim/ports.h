/* Which socket of a host has which port or Unix name. */
#ifndef WEFT_BACKEND_SIM_PORTS_H
#define WEFT_BACKEND_SIM_PORTS_H

#include "backend/sim/endpoint.h"
#include "backend/sim/stack.h"

typedef enum weft__sim_port_use {
    WEFT__SIM_TCP_LISTENER,
    /* Its port can serve one connection to each peer. */
    WEFT__SIM_TCP_CLIENT,
    WEFT__SIM_UDP,
    WEFT__SIM_UNIX_NAME,
} weft__sim_port_use;

/* Its owner sets all but the first two members before it binds. */
typedef struct weft__sim_binding {
    weft__sim_entry entry;
    /* NULL unless it is bound. */
    weft__sim_host *host;
    weft__sim_port_use use;
    weft__sim_endpoint local;
    /* The only one that it hears, unless the port is 0. */
    weft__sim_endpoint peer;
    bool is_ipv6_only;
    bool reuses_address;
    bool reuses_port;
    /* Whether `name` is a datagram socket's, and not a listener's. */
    bool is_for_datagrams;
    /* That of a Unix socket. */
    const weft_address *name;
    /* The number of its file, which binding sets; or 0 for an abstract name. */
    uint64_t file;
} weft__sim_binding;

/* Picks a port in place of 0. Returns 0, -EADDRINUSE, the error of a path, or for a client
 * -EADDRNOTAVAIL. */
int weft__sim_bind(weft__sim_binding *binding, weft__sim_host *host);

/* The same with `local` taken from `at`, which may also give -EADDRNOTAVAIL or -EINVAL. */
int weft__sim_bind_address(weft__sim_binding *binding, weft__sim_host *host,
                           const weft_address *at);

/* Leaves one that is not bound alone. */
void weft__sim_unbind(weft__sim_binding *binding);

/* The binding that gets what takes `route`, or NULL. */
weft__sim_binding *weft__sim_bound_at(weft__sim_port_use use, const weft__sim_route *route);

/* Finds a Unix listener or datagram socket. Returns 0, -ECONNREFUSED, the error of the path, or
 * -EPROTOTYPE if the path is one of the other kind's. Each kind has its own abstract names. */
int weft__sim_bound_to_name(weft__sim_binding **out, weft__sim_host *host, const weft_address *name,
                            bool for_datagrams);

#endif
