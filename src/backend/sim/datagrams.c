#include "backend/sim/datagrams.h"

#include "backend/sim/links.h"
#include "backend/sim/ports.h"
#include <stdlib.h>
#include <string.h>
#include <weft/time.h>

enum {
    LARGEST_IPV4 = 65507,
    LARGEST_IPV6 = 65527,
    /* What a datagram takes of a buffer besides its bytes, so that empty ones fill it too. */
    OVERHEAD = 128,
    /* A socket sends other hosts at most this much in a `SENDING_PERIOD`, which is about a gigabit
     * a second. Otherwise a sender that never waits would fill all memory. */
    QUOTA = 1024 * 1024,
};

#define SENDING_PERIOD WEFT_MS(10)

struct weft__sim_udp {
    weft__sim_socket socket;
    /* A connect narrows its `local` to the address that the peer sees. */
    weft__sim_binding binding;
    weft__sim_endpoint opened_on;
    weft__list queue;
    size_t queued;
    size_t capacity;
    /* The answer to an earlier datagram, for the next call, or 0. */
    int error;
    size_t quota_used;
    int64_t period_end;
    /* While it runs, a send has to wait. */
    weft__timer pause;
};

typedef struct datagram {
    /* In the network's `datagrams`, and then in a socket's `queue`. */
    weft__node node;
    weft__timer timer;
    /* In the network's `last_datagrams`, if `is_last`. */
    weft__sim_entry entry;
    bool is_last;
    /* It only says that nobody had the port to which one was sent. */
    bool is_refusal;
    /* How much of a buffer it takes with those before it that arrive at the same moment. */
    size_t burst;
    weft__sim_host *sender;
    weft__sim_route route;
    size_t size;
    char bytes[];
} datagram;

static void discard_all(weft_sim *sim, weft__list *list) {
    for (weft__node *node = weft__list_first(list); node;) {
        datagram *each = WEFT__CONTAINER(node, datagram, node);
        node = weft__list_next(list, node);
        weft__timer_stop(&sim->timers, &each->timer);
        free(each);
    }
    *list = (weft__list){0};
}

static datagram *new_datagram(weft__sim_host *sender, const weft__sim_route *route,
                              const void *bytes, size_t size) {
    datagram *self = weft__sim_alloc_raw(sizeof *self + size);
    *self = (datagram){.sender = sender, .route = *route, .size = size};
    if (size > 0)
        memcpy(self->bytes, bytes, size);
    return self;
}

static void lose(datagram *self, const char *reason) {
    weft_sim *sim = self->sender->sim;
    if (!self->is_refusal)
        WEFT__SIM_EVENT(sim, NULL, "loss of a datagram of %zu bytes from %s to %s: %s", self->size,
                        weft__sim_endpoint_label(sim, self->route.from).text,
                        weft__sim_endpoint_label(sim, self->route.to).text, reason);
    free(self);
}

static void post(datagram *self);

static void refuse(datagram *self) {
    weft__sim_route back = {self->sender, self->route.to, self->route.from};
    datagram *refusal = new_datagram(self->route.host, &back, NULL, 0);
    refusal->is_refusal = true;
    lose(self, self->route.host->boot ? "the port is closed" : "the host is down");
    post(refusal);
}

static void deliver(datagram *self) {
    const weft__sim_host *host = self->route.host;
    weft__sim_binding *binding = weft__sim_bound_at(WEFT__SIM_UDP, &self->route);
    weft__sim_udp *udp = binding ? WEFT__CONTAINER(binding, weft__sim_udp, binding) : NULL;
    if (self->is_refusal) {
        if (udp && binding->peer.port != 0) {
            udp->error = -ECONNREFUSED;
            weft__sim_notify(&udp->socket.source, WEFT__INPUT);
        }
        free(self);
    } else if (!udp) {
        refuse(self);
    } else if (udp->queued >= udp->capacity) {
        lose(self, "the buffer is full");
    } else {
        WEFT__SIM_EVENT(host->sim, host, "gets a datagram of %zu bytes from %s", self->size,
                        weft__sim_endpoint_label(host->sim, self->route.from).text);
        udp->queued += self->size + OVERHEAD;
        weft__list_append(&udp->queue, &self->node);
        weft__sim_notify(&udp->socket.source, WEFT__INPUT);
    }
}

static void land(weft__timer *timer) {
    datagram *self = WEFT__CONTAINER(timer, datagram, timer);
    weft__list_remove(&self->node);
    if (self->is_last)
        weft__sim_table_remove(&self->sender->sim->network->last_datagrams, &self->entry);
    if (weft__sim_is_cut(self->sender, self->route.host))
        lose(self, "a partition");
    else
        deliver(self);
}

/* Gives an arrival that is no earlier than that of the last datagram on the same way. A long burst
 * is spread out, or it would overflow a buffer before even the fastest reader had a turn. */
static int64_t keep_order(datagram *self, int64_t arrival) {
    weft_sim *sim = self->sender->sim;
    weft__sim_table *table = &sim->network->last_datagrams;
    uint64_t way = weft__sim_way(self->sender, self->route.host);
    weft__sim_entry *entry = weft__sim_table_find(table, way);
    self->burst = self->size + OVERHEAD;
    if (entry) {
        datagram *last = WEFT__CONTAINER(entry, datagram, entry);
        weft__sim_table_remove(table, entry);
        last->is_last = false;
        if (arrival <= last->timer.deadline) {
            bool is_long = last->burst >= sim->options.socket_buffer / 16;
            arrival = weft__time_after(last->timer.deadline, is_long ? WEFT_US(1) : 0);
            self->burst += is_long ? 0 : last->burst;
        }
    }
    self->is_last = true;
    weft__sim_table_add(table, &self->entry, way);
    return arrival;
}

static void launch(datagram *self, const weft_sim_link *link) {
    weft_sim *sim = self->sender->sim;
    int64_t arrival = weft__sim_arrival(sim, link);
    if (weft__sim_chance(sim, link->reorder)) {
        int64_t longest = link->most_latency > WEFT_MS(1) ? link->most_latency : WEFT_MS(1);
        arrival = weft__time_after(arrival, weft__sim_between(sim, 1, longest));
    } else {
        arrival = keep_order(self, arrival);
    }
    weft__list_append(&sim->network->datagrams, &self->node);
    weft__timer_start(&sim->timers, &self->timer, arrival, land);
}

static void post(datagram *self) {
    weft__sim_host *from = self->sender;
    weft__sim_host *to = self->route.host;
    if (from == to) {
        deliver(self);
        return;
    }
    const weft_sim_link *link = weft__sim_enter_link(from, to);
    bool is_cut = weft__sim_is_cut(from, to);
    if (is_cut || weft__sim_chance(from->sim, link->loss)) {
        lose(self, is_cut ? "a partition" : "chance");
        return;
    }
    launch(self, link);
    if (!self->is_refusal && weft__sim_chance(from->sim, link->repeat)) {
        WEFT__SIM_EVENT(from->sim, NULL, "repeat of that datagram");
        launch(new_datagram(from, &self->route, self->bytes, self->size), link);
    }
}

void weft__sim_datagrams_end(weft_sim *sim) {
    discard_all(sim, &sim->network->datagrams);
    free(sim->network->last_datagrams.buckets);
}

static int set_buffers(weft__sim_udp *self, int receive, int send) {
    if (receive < 0 || send < 0)
        return -EINVAL;
    self->capacity = receive > 0 ? (size_t)receive : self->capacity;
    return 0;
}

int weft__sim_open_udp(weft__sim_host *host, weft__handle *out, const weft_address *at,
                       const weft_udp_options *options) {
    weft__sim_udp *self = weft__sim_alloc(sizeof *self);
    self->capacity = host->sim->options.socket_buffer;
    self->binding = (weft__sim_binding){.use = WEFT__SIM_UDP,
                                        .is_ipv6_only = options->ipv6_only,
                                        .reuses_address = options->reuse_address,
                                        .reuses_port = options->reuse_port};
    int error = set_buffers(self, options->receive_buffer, options->send_buffer);
    if (error == 0)
        error = weft__sim_bind_address(&self->binding, host, at);
    if (error < 0) {
        WEFT__SIM_EVENT(host->sim, host, "cannot open UDP on %s: %s",
                        weft__sim_address_label(at).text, weft_strerror(error));
        free(self);
        return error;
    }
    self->opened_on = self->binding.local;
    WEFT__SIM_EVENT(host->sim, host, "opens UDP on %s",
                    weft__sim_endpoint_label(host->sim, self->opened_on).text);
    weft__sim_socket_begin(&self->socket, host, WEFT__DATAGRAMS);
    *out = weft__sim_handle_for(&self->socket,
                                weft__address_family(at) == WEFT__IPV6 ? WEFT__IS_IPV6 : 0);
    return 0;
}

static int route_to(weft__sim_route *out, const weft__sim_udp *self, const weft_address *address) {
    weft__sim_endpoint to;
    if (weft__sim_endpoint_of(&to, address) < 0)
        return weft__address_parts_of(address).host[0] == UINT8_MAX ? -ENOTSUP : -ENETUNREACH;
    /* Broadcast is never allowed, and 224.0.0.0/4 is multicast. */
    if (to.ip == UINT32_MAX || to.ip >> 28 == 0xe)
        return to.ip == UINT32_MAX ? -EACCES : -ENOTSUP;
    if (to.is_ipv6 && !self->opened_on.is_ipv6)
        return -EAFNOSUPPORT;
    if (!to.is_ipv6 && self->binding.is_ipv6_only)
        return -ENETUNREACH;
    return weft__sim_find_route(out, self->socket.host, self->binding.local, to);
}

/* Makes the host that `to` had asked the source of `route`, if the socket can send from there. */
static void answer_as_asked(weft__sim_route *route, const weft__sim_udp *self,
                            const weft_address *to) {
    weft__address_parts parts = weft__address_asked(to);
    if (self->opened_on.ip != 0 || parts.family == WEFT__NO_FAMILY)
        return;
    weft_address asked;
    weft__sim_endpoint from;
    parts.port = route->from.port;
    weft__address_make(&asked, &parts);
    if (weft__sim_own_endpoint(&from, self->socket.host, &asked) == 0)
        weft__sim_find_route(route, self->socket.host, from, route->to);
}

static int take_error(weft__sim_udp *self) {
    int error = self->error;
    self->error = 0;
    return error;
}

static void end_pause(weft__timer *timer) {
    weft__sim_notify(&WEFT__CONTAINER(timer, weft__sim_udp, pause)->socket.source, WEFT__OUTPUT);
}

static void use_quota(weft__sim_udp *self, size_t size) {
    weft_sim *sim = self->socket.host->sim;
    if (sim->now >= self->period_end) {
        self->period_end = weft__time_after(sim->now, SENDING_PERIOD);
        self->quota_used = 0;
    }
    self->quota_used += size + OVERHEAD;
    if (self->quota_used >= QUOTA)
        weft__timer_start(&sim->timers, &self->pause, self->period_end, end_pause);
}

static int send_datagram(weft__sim_udp *self, const weft__op *op) {
    weft__sim_host *host = self->socket.host;
    weft__sim_route route;
    int error = -EDESTADDRREQ;
    if (op->address)
        error = weft_address_port(op->address) == 0 ? -EINVAL : route_to(&route, self, op->address);
    else if (self->binding.peer.port != 0)
        error = weft__sim_find_route(&route, host, self->binding.local, self->binding.peer);
    if (error != 0)
        return error;
    if (op->address)
        answer_as_asked(&route, self, op->address);
    if (op->size > (route.to.is_ipv6 ? LARGEST_IPV6 : LARGEST_IPV4))
        return -EMSGSIZE;
    if (self->error != 0)
        return take_error(self);
    if (weft__timer_running(&self->pause))
        return -EAGAIN;
    if (route.host != host)
        use_quota(self, op->size);
    WEFT__SIM_EVENT(host->sim, host, "sends a datagram of %zu bytes to %s", op->size,
                    weft__sim_endpoint_label(host->sim, route.to).text);
    post(new_datagram(host, &route, op->from, op->size));
    return (int)op->size;
}

static void name_sender(weft_address *out, const weft__sim_udp *self,
                        const weft__sim_route *route) {
    weft__sim_endpoint_address(route->from, out);
    if (self->opened_on.ip != 0)
        return;
    weft_address asked;
    weft__sim_endpoint_address(route->to, &asked);
    weft__address_parts parts = weft__address_parts_of(&asked);
    weft__address_set_asked(out, &parts);
}

static int receive_datagram(weft__sim_udp *self, const weft__op *op) {
    if (self->error != 0)
        return take_error(self);
    weft__node *node = weft__list_first(&self->queue);
    if (!node)
        return -EAGAIN;
    weft__list_remove(node);
    datagram *oldest = WEFT__CONTAINER(node, datagram, node);
    size_t size = oldest->size < op->size ? oldest->size : op->size;
    if (size > 0)
        memcpy(op->into, oldest->bytes, size);
    if (op->datagram) {
        op->datagram->size = size;
        op->datagram->truncated = size < oldest->size;
        name_sender(&op->datagram->from, self, &oldest->route);
    }
    self->queued -= oldest->size + OVERHEAD;
    free(oldest);
    return (int)size;
}

int weft__sim_udp_attempt(weft__sim_udp *udp, const weft__op *op) {
    return op->kind == WEFT__SEND_DATAGRAM ? send_datagram(udp, op) : receive_datagram(udp, op);
}

static int set_peer(weft__sim_udp *self, const weft_address *peer) {
    weft__sim_route route = {.from = self->opened_on};
    int error = peer ? route_to(&route, self, peer) : 0;
    if (error != 0)
        return error;
    self->binding.local = route.from;
    self->binding.peer = route.to;
    return 0;
}

int weft__sim_udp_set(weft__sim_udp *udp, const weft__option *option) {
    switch (option->setting) {
    case WEFT__BUFFERS:
        return set_buffers(udp, option->value, option->second);
    case WEFT__PEER:
        return set_peer(udp, option->address);
    case WEFT__BROADCAST:
        return option->value ? -ENOTSUP : 0;
    case WEFT__TTL:
        return 0;
    default:
        return -ENOTSUP;
    }
}

bool weft__sim_udp_is_ready(const weft__sim_udp *udp, weft__direction direction) {
    if (direction == WEFT__OUTPUT)
        return !weft__timer_running(&udp->pause);
    return udp->error != 0 || !weft__list_empty(&udp->queue);
}

int weft__sim_udp_address(const weft__sim_udp *udp, bool of_peer, weft_address *out) {
    if (of_peer && udp->binding.peer.port == 0)
        return -ENOTCONN;
    weft__sim_endpoint_address(of_peer ? udp->binding.peer : udp->binding.local, out);
    return 0;
}

void weft__sim_udp_cut_off(weft__sim_udp *udp) {
    const weft__sim_host *host = udp->socket.host;
    if (host->boot)
        WEFT__SIM_EVENT(host->sim, host, "closes UDP on %s",
                        weft__sim_endpoint_label(host->sim, udp->opened_on).text);
    weft__timer_stop(&host->sim->timers, &udp->pause);
    weft__sim_socket_end(&udp->socket);
    weft__sim_unbind(&udp->binding);
    discard_all(host->sim, &udp->queue);
}
