#include "backend/sim/network.h"

#include "backend/sim/connection.h"
#include "backend/sim/datagrams.h"
#include "backend/sim/links.h"
#include "backend/sim/listener.h"
#include "backend/sim/unix_datagrams.h"
#include <stdlib.h>

void weft__sim_network_begin(weft_sim *sim) {
    sim->network = weft__sim_alloc(sizeof *sim->network);
    sim->network->on_change = weft__sim_flows_review;
    weft__sim_links_begin(sim);
}

static weft__sim_end *end_at(weft__node *node) {
    return WEFT__CONTAINER(node, weft__sim_end, in_remote_ends);
}

/* They go before the listeners, which would otherwise close the queued ones in good order. */
static void cut_off_ends(weft__list *sockets) {
    for (weft__node *node = weft__list_first(sockets); node;) {
        weft__sim_socket *socket = WEFT__CONTAINER(node, weft__sim_socket, node);
        node = weft__list_next(sockets, node);
        if (socket->kind != WEFT__CONNECTION && socket->kind != WEFT__PIPE)
            continue;
        weft__sim_end *end = (weft__sim_end *)socket;
        if (!end->connection->is_remote)
            weft__sim_flow_stop(end);
        weft__sim_end_cut_off(end);
    }
}

void weft__sim_network_crash(weft__sim_host *host) {
    if (!host->stack)
        return;
    const weft__list *ends = &host->stack->remote_ends;
    for (weft__node *node = weft__list_first(ends); node; node = weft__list_next(ends, node))
        weft__sim_flow_crash(end_at(node));
    cut_off_ends(&host->stack->sockets);
    for (weft__node *node; (node = weft__list_first(&host->stack->sockets));) {
        weft__sim_socket *socket = WEFT__CONTAINER(node, weft__sim_socket, node);
        if (socket->kind == WEFT__LISTENER)
            weft__sim_listener_crash((weft__sim_listener *)socket);
        else if (socket->is_unix)
            weft__sim_unix_crash((weft__sim_unix *)socket);
        else
            weft__sim_udp_cut_off((weft__sim_udp *)socket);
    }
}

void weft__sim_network_end(weft_sim *sim) {
    for (uint32_t i = 0; i < sim->host_count; i++) {
        weft__sim_stack *stack = sim->hosts[i]->stack;
        for (weft__node *node; stack && (node = weft__list_first(&stack->remote_ends));)
            weft__sim_end_forget(end_at(node));
        free(stack);
    }
    weft__sim_datagrams_end(sim);
    weft__sim_links_end(sim);
    free(sim->network->bindings.buckets);
    free(sim->network);
}
