#include "backend/sim/unix_datagrams.h"

#include "backend/sim/ports.h"
#include <stdlib.h>
#include <string.h>

enum {
    /* What Linux's default `max_dgram_qlen` admits. */
    LONGEST_QUEUE = 11
};

struct weft__sim_unix {
    weft__sim_socket socket;
    weft__sim_binding binding;
    weft_address name;
    size_t largest;
    weft__list queue;
    size_t queued;
    /* It stays connected to a peer that has closed until a send finds out. `peer` is NULL then. */
    bool is_connected;
    weft__sim_unix *peer;
    weft_address peer_name;
    /* The sockets whose peer this one is, and its own place in such a list. */
    weft__list senders;
    weft__node among_senders;
};

typedef struct datagram {
    weft__node node;
    weft_address from;
    size_t size;
    char bytes[];
} datagram;

static bool has_name(const weft_address *address) {
    weft__address_parts parts = weft__address_parts_of(address);
    return parts.is_abstract || parts.name_length > 0;
}

int weft__sim_open_unix_datagrams(weft__sim_host *host, weft__handle *out, const weft_address *at,
                                  const weft_udp_options *options) {
    if (options->receive_buffer < 0 || options->send_buffer < 0)
        return -EINVAL;
    weft__sim_unix *self = weft__sim_alloc(sizeof *self);
    self->name = *at;
    self->largest =
        options->send_buffer > 0 ? (size_t)options->send_buffer : host->sim->options.socket_buffer;
    self->binding = (weft__sim_binding){
        .use = WEFT__SIM_UNIX_NAME, .is_for_datagrams = true, .name = &self->name};
    int error = has_name(at) ? weft__sim_bind(&self->binding, host) : 0;
    if (error < 0) {
        WEFT__SIM_EVENT(host->sim, host, "cannot open %s: %s", weft__sim_address_label(at).text,
                        weft_strerror(error));
        free(self);
        return error;
    }
    WEFT__SIM_EVENT(host->sim, host, "opens %s", weft__sim_address_label(at).text);
    weft__sim_socket_begin(&self->socket, host, WEFT__DATAGRAMS);
    self->socket.is_unix = true;
    *out = weft__sim_handle_for(&self->socket, 0);
    return 0;
}

static weft__sim_unix *sender_at(weft__node *node) {
    return WEFT__CONTAINER(node, weft__sim_unix, among_senders);
}

static void tell_senders(const weft__sim_unix *self) {
    const weft__list *all = &self->senders;
    for (weft__node *node = weft__list_first(all); node; node = weft__list_next(all, node))
        weft__sim_notify(&sender_at(node)->socket.source, WEFT__OUTPUT);
}

static void discard_queue(weft__sim_unix *self) {
    for (weft__node *node = weft__list_first(&self->queue); node;) {
        datagram *each = WEFT__CONTAINER(node, datagram, node);
        node = weft__list_next(&self->queue, node);
        free(each);
    }
    self->queue = (weft__list){0};
    self->queued = 0;
    tell_senders(self);
}

static void disconnect(weft__sim_unix *self) {
    if (self->peer)
        weft__list_remove(&self->among_senders);
    if (self->is_connected)
        discard_queue(self);
    self->peer = NULL;
    self->is_connected = false;
}

static bool hears(const weft__sim_unix *self, const weft__sim_unix *sender) {
    return !self->is_connected || self->peer == sender;
}

static int find(weft__sim_unix **out, const weft__sim_unix *self, const weft_address *name) {
    if (!has_name(name))
        return -EINVAL;
    weft__sim_binding *binding;
    int error = weft__sim_bound_to_name(&binding, self->socket.host, name, true);
    if (error < 0)
        return error;
    *out = WEFT__CONTAINER(binding, weft__sim_unix, binding);
    return hears(*out, self) ? 0 : -EPERM;
}

static int find_peer(weft__sim_unix **out, weft__sim_unix *self) {
    *out = self->peer;
    if (*out)
        return hears(*out, self) ? 0 : -EPERM;
    int error = self->is_connected ? -ECONNREFUSED : -EDESTADDRREQ;
    disconnect(self);
    return error;
}

static int send_datagram(weft__sim_unix *self, const weft__op *op) {
    if (op->size > self->largest)
        return -EMSGSIZE;
    weft__sim_unix *to;
    int error = op->address ? find(&to, self, op->address) : find_peer(&to, self);
    if (error != 0)
        return error;
    if (to->queued == LONGEST_QUEUE)
        return op->address ? -ENOBUFS : -EAGAIN;
    const weft__sim_host *host = self->socket.host;
    WEFT__SIM_EVENT(host->sim, host, "sends a datagram of %zu bytes to %s", op->size,
                    weft__sim_address_label(&to->name).text);
    datagram *sent = weft__sim_alloc_raw(sizeof *sent + op->size);
    *sent = (datagram){.from = self->name, .size = op->size};
    if (op->size > 0)
        memcpy(sent->bytes, op->from, op->size);
    weft__list_append(&to->queue, &sent->node);
    to->queued++;
    weft__sim_notify(&to->socket.source, WEFT__INPUT);
    return (int)op->size;
}

static int receive_datagram(weft__sim_unix *self, const weft__op *op) {
    weft__node *node = weft__list_first(&self->queue);
    if (!node)
        return -EAGAIN;
    weft__list_remove(node);
    if (self->queued-- == LONGEST_QUEUE)
        tell_senders(self);
    datagram *oldest = WEFT__CONTAINER(node, datagram, node);
    size_t size = oldest->size < op->size ? oldest->size : op->size;
    if (size > 0)
        memcpy(op->into, oldest->bytes, size);
    if (op->datagram)
        *op->datagram =
            (weft_datagram){.from = oldest->from, .size = size, .truncated = size < oldest->size};
    free(oldest);
    return (int)size;
}

int weft__sim_unix_attempt(weft__sim_unix *self, const weft__op *op) {
    return op->kind == WEFT__SEND_DATAGRAM ? send_datagram(self, op) : receive_datagram(self, op);
}

int weft__sim_unix_set(weft__sim_unix *self, const weft__option *option) {
    if (option->setting != WEFT__PEER)
        return -ENOTSUP;
    weft__sim_unix *peer = NULL;
    int error = option->address ? find(&peer, self, option->address) : 0;
    if (error != 0 || (peer && peer == self->peer))
        return error;
    disconnect(self);
    weft__sim_notify(&self->socket.source, WEFT__OUTPUT);
    if (peer) {
        self->is_connected = true;
        self->peer = peer;
        self->peer_name = peer->name;
        weft__list_append(&peer->senders, &self->among_senders);
    }
    return 0;
}

bool weft__sim_unix_is_ready(const weft__sim_unix *self, weft__direction direction) {
    if (direction == WEFT__INPUT)
        return self->queued > 0;
    return !self->peer || self->peer->queued < LONGEST_QUEUE;
}

int weft__sim_unix_address(const weft__sim_unix *self, bool of_peer, weft_address *out) {
    if (of_peer && !self->is_connected)
        return -ENOTCONN;
    *out = of_peer ? self->peer_name : self->name;
    return 0;
}

void weft__sim_unix_cut_off(weft__sim_unix *self) {
    const weft__sim_host *host = self->socket.host;
    if (host->boot)
        WEFT__SIM_EVENT(host->sim, host, "closes %s", weft__sim_address_label(&self->name).text);
    disconnect(self);
    discard_queue(self);
    for (weft__node *node; (node = weft__list_first(&self->senders));) {
        weft__list_remove(node);
        sender_at(node)->peer = NULL;
    }
    weft__sim_socket_end(&self->socket);
    weft__sim_unbind(&self->binding);
}

void weft__sim_unix_crash(weft__sim_unix *self) {
    self->binding.file = 0;
    weft__sim_unix_cut_off(self);
}
