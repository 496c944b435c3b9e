/* What the parts of the network share: its state for a simulation, for a host and for a socket. */
#ifndef WEFT_BACKEND_SIM_STACK_H
#define WEFT_BACKEND_SIM_STACK_H

#include "backend/sim/network.h"
#include "backend/sim/reactor.h"
#include "backend/sim/table.h"

/* What has been said of a pair, of a host or of all. Of those that cover a pair, the one with the
 * highest stamp holds. A stamp of 0 means that nothing has been said. */
typedef struct weft__sim_rules {
    uint64_t cut_stamp;
    uint64_t link_stamp;
    bool is_cut;
    weft_sim_link link;
} weft__sim_rules;

typedef struct weft__sim_network {
    weft__sim_rules rules;
    uint64_t last_stamp;
    /* Only the pairs that have rules of their own. */
    weft__sim_table pairs;
    /* Follows a partition or a heal. NULL stands for every host. */
    void (*on_change)(weft_sim *sim, weft__sim_host *one, weft__sim_host *other);
    weft__sim_table bindings;
    /* The datagrams under way, and the last of them from each host to each other. */
    weft__list datagrams;
    weft__sim_table last_datagrams;
    /* Events tell connections apart by their numbers. */
    unsigned long connections_made;
} weft__sim_network;

/* It lasts through crashes. */
typedef struct weft__sim_stack {
    weft__list sockets;
    /* Its ends of connections with other hosts, for as long as either end is open. */
    weft__list remote_ends;
    size_t remote_count;
    /* Where the search for a free port goes on, or 0. */
    uint16_t next_port;
    weft__sim_rules rules;
} weft__sim_stack;

/* The start of the `object` of every socket and pipe. */
typedef struct weft__sim_socket {
    weft__sim_source source;
    /* NULL once that has crashed. The simulation may then be gone too. */
    weft__sim_host *host;
    /* In the `sockets` of its host. */
    weft__node node;
    weft__handle_kind kind;
    /* As in a handle. */
    bool is_unix;
} weft__sim_socket;

static inline weft__sim_stack *weft__sim_stack_of(weft__sim_host *host) {
    if (!host->stack)
        host->stack = weft__sim_alloc(sizeof *host->stack);
    return host->stack;
}

static inline void weft__sim_socket_begin(weft__sim_socket *socket, weft__sim_host *host,
                                          weft__handle_kind kind) {
    socket->host = host;
    socket->kind = kind;
    weft__list_append(&weft__sim_stack_of(host)->sockets, &socket->node);
}

static inline void weft__sim_socket_end(weft__sim_socket *socket) {
    weft__list_remove(&socket->node);
    socket->host = NULL;
}

static inline weft__handle weft__sim_handle_for(weft__sim_socket *socket, unsigned traits) {
    return (weft__handle){.system = &weft__sim_system,
                          .object = socket,
                          .fd = -1,
                          .kind = (uint8_t)socket->kind,
                          .traits = (uint8_t)traits,
                          .is_open = true,
                          .is_unix = socket->is_unix};
}

/* The key in a table for the way from one host to another. */
static inline uint64_t weft__sim_way(const weft__sim_host *from, const weft__sim_host *to) {
    return (uint64_t)from->index << 32 | to->index;
}

#endif
