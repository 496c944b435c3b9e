#include "backend/sim/connection.h"

#include <stdlib.h>
#include <weft/time.h>

/* Linux's defaults and limits for keep-alive. */
#define PROBE_INTERVAL WEFT_SEC(75)
#define LONGEST_KEEP_ALIVE WEFT_SEC(32767)
enum {
    PROBES = 9,
    MOST_PROBES = 127,
};

static int set_buffers(weft__sim_tuning *tuning, int receive, int send) {
    if (receive < 0 || send < 0)
        return -EINVAL;
    tuning->receive_buffer = receive > 0 ? (size_t)receive : tuning->receive_buffer;
    tuning->send_buffer = send > 0 ? (size_t)send : tuning->send_buffer;
    return 0;
}

static int64_t whole_seconds(int64_t duration) {
    if (duration > LONGEST_KEEP_ALIVE)
        return LONGEST_KEEP_ALIVE;
    return (duration + WEFT_SEC(1) - 1) / WEFT_SEC(1) * WEFT_SEC(1);
}

static int set_keep_alive(weft_keep_alive *own, const weft_keep_alive *wanted) {
    if (wanted->idle < 0 || wanted->interval < 0 || wanted->count < 0 ||
        wanted->count > MOST_PROBES ||
        (wanted->idle == 0 && (wanted->interval > 0 || wanted->count > 0)))
        return -EINVAL;
    own->idle = whole_seconds(wanted->idle);
    own->interval = wanted->interval > 0 ? whole_seconds(wanted->interval) : own->interval;
    own->count = wanted->count > 0 ? wanted->count : own->count;
    return 0;
}

int weft__sim_tune(weft__sim_tuning *out, const weft_sim *sim, int receive_buffer, int send_buffer,
                   const weft_keep_alive *keep_alive) {
    size_t both = sim->options.socket_buffer;
    *out = (weft__sim_tuning){.receive_buffer = both - both / 2,
                              .send_buffer = both / 2,
                              .keep_alive = {.interval = PROBE_INTERVAL, .count = PROBES}};
    int error = set_buffers(out, receive_buffer, send_buffer);
    return error == 0 && keep_alive ? set_keep_alive(&out->keep_alive, keep_alive) : error;
}

static weft__sim_connection *new_connection(weft__sim_host *client, weft__sim_host *server) {
    weft__sim_connection *self = weft__sim_alloc(sizeof *self);
    self->number = ++client->sim->network->connections_made;
    self->is_remote = client != server;
    self->client = (weft__sim_end){.connection = self, .peer = &self->server, .home = client};
    self->server = (weft__sim_end){.connection = self, .peer = &self->client, .home = server};
    weft__sim_end *ends[] = {&self->client, &self->server};
    for (int i = 0; i < 2; i++) {
        weft__sim_tune(&ends[i]->tuning, client->sim, 0, 0, NULL);
        if (!self->is_remote)
            continue;
        weft__sim_stack *stack = weft__sim_stack_of(ends[i]->home);
        weft__list_append(&stack->remote_ends, &ends[i]->in_remote_ends);
        stack->remote_count++;
    }
    return self;
}

void weft__sim_end_forget(weft__sim_end *end) {
    weft__sim_end *ends[] = {end, end->peer};
    for (int i = 0; i < 2; i++) {
        weft__sim_flow_stop(ends[i]);
        if (!end->connection->is_remote)
            continue;
        weft__list_remove(&ends[i]->in_remote_ends);
        ends[i]->home->stack->remote_count--;
    }
    end->connection->is_remote = false;
}

static void free_connection(weft__sim_connection *self) {
    weft__sim_end_forget(&self->client);
    free(self->name);
    free(self);
}

static weft__handle hold(weft__sim_end *end, weft__handle_kind kind, unsigned traits) {
    weft__sim_socket_begin(&end->socket, end->home, kind);
    end->is_held = true;
    return weft__sim_handle_for(&end->socket, traits | WEFT__BYTES_ONLY);
}

void weft__sim_open_pair(weft__sim_host *host, weft__handle *first, weft__handle *second,
                         weft__handle_kind kind) {
    weft__sim_connection *self = new_connection(host, host);
    self->client.state = self->server.state = WEFT__SIM_OPEN;
    *first = hold(&self->client, kind, WEFT__READS);
    *second = hold(&self->server, kind, WEFT__WRITES);
    WEFT__SIM_END_EVENT(&self->client, "%s", "opens both ends of");
}

static int open_tcp(weft__sim_connection **out, weft__sim_host *host, const weft_address *peer,
                    const weft_address *source) {
    weft__sim_endpoint from = {0};
    weft__sim_endpoint to;
    weft__sim_route route;
    int error = source ? weft__sim_own_endpoint(&from, host, source) : 0;
    if (error == 0)
        error = weft__sim_endpoint_of(&to, peer);
    if (error == 0)
        error = weft__sim_find_route(&route, host, from, to);
    if (error != 0)
        return error;
    weft__sim_connection *self = new_connection(host, route.host);
    self->is_tcp = true;
    self->client_port =
        (weft__sim_binding){.use = WEFT__SIM_TCP_CLIENT, .local = route.from, .peer = route.to};
    error = weft__sim_bind(&self->client_port, host);
    if (error != 0) {
        free_connection(self);
        return error;
    }
    self->client.address = self->client_port.local;
    self->server.address = route.to;
    *out = self;
    return 0;
}

static weft__sim_connection *open_unix(weft__sim_host *host, const weft_address *peer) {
    weft__sim_connection *self = new_connection(host, host);
    self->name = weft__sim_alloc(sizeof *self->name);
    *self->name = *peer;
    return self;
}

int weft__sim_open_client(weft__sim_host *host, weft__handle *out, const weft_address *peer,
                          const weft_address *source, const weft_connect_options *options) {
    weft__family family = weft__address_family(peer);
    if (family == WEFT__NO_FAMILY)
        return -EAFNOSUPPORT;
    weft__sim_tuning tuning;
    int error = weft__sim_tune(&tuning, host->sim, options->receive_buffer, options->send_buffer,
                               family == WEFT__UNIX ? NULL : &options->keep_alive);
    weft__sim_connection *self = NULL;
    if (error == 0 && family == WEFT__UNIX)
        self = open_unix(host, peer);
    else if (error == 0)
        error = open_tcp(&self, host, peer, source);
    if (error != 0) {
        WEFT__SIM_EVENT(host->sim, host, "cannot connect to %s: %s",
                        weft__sim_address_label(peer).text, weft_strerror(error));
        return error;
    }
    self->client.tuning = tuning;
    *out = hold(&self->client, WEFT__CONNECTION, 0);
    return 0;
}

static int connect_unix(weft__sim_end *end) {
    const weft_address *name = end->connection->name;
    WEFT__SIM_END_EVENT(end, "connects to %s, as", weft__sim_address_label(name).text);
    weft__sim_binding *binding;
    int error = weft__sim_bound_to_name(&binding, end->home, name, false);
    if (error < 0)
        return error;
    if (!weft__sim_admit(WEFT__CONTAINER(binding, weft__sim_backlog, binding), end->peer))
        return -EAGAIN;
    end->state = WEFT__SIM_OPEN;
    return 0;
}

int weft__sim_end_connect(weft__sim_end *end) {
    if (end->state != WEFT__SIM_UNBORN)
        return end->state == WEFT__SIM_CONNECTING ? -EINPROGRESS : end->error;
    if (!end->connection->is_tcp)
        return connect_unix(end);
    WEFT__SIM_END_EVENT(end, "connects to %s, as",
                        weft__sim_endpoint_label(end->home->sim, end->peer->address).text);
    weft__sim_dial(end);
    return -EINPROGRESS;
}

static bool is_over(const weft__sim_end *end) {
    return end->connection->is_tcp &&
           (end->state != WEFT__SIM_OPEN ||
            (end->has_sent_fin && end->has_got_fin && !end->in_flight.first));
}

static void send_fin(weft__sim_end *end) {
    if (end->has_sent_fin)
        return;
    end->has_sent_fin = true;
    weft__sim_transmit(end, weft__sim_packet_new(WEFT__SIM_FIN, 0));
}

int weft__sim_end_shutdown(weft__sim_end *end) {
    if (is_over(end))
        return -ENOTCONN;
    WEFT__SIM_END_EVENT(end, "%s", "shuts down");
    send_fin(end);
    weft__sim_notify(&end->socket.source, WEFT__OUTPUT);
    return 0;
}

int weft__sim_end_set(weft__sim_end *end, const weft__option *option) {
    int error = 0;
    switch (option->setting) {
    case WEFT__BUFFERS:
        error = set_buffers(&end->tuning, option->value, option->second);
        weft__sim_notify(&end->socket.source, WEFT__OUTPUT);
        weft__sim_notify(&end->peer->socket.source, WEFT__OUTPUT);
        return error;
    case WEFT__KEEP_ALIVE:
        error = set_keep_alive(&end->tuning.keep_alive, option->keep_alive);
        weft__sim_probe_anew(end);
        return error;
    case WEFT__RESET_ON_CLOSE:
        end->resets_on_close = option->value && end->connection->is_tcp;
        return end->connection->is_tcp ? 0 : -EAFNOSUPPORT;
    default:
        return option->setting == WEFT__NAGLE ? 0 : -ENOPROTOOPT;
    }
}

int weft__sim_end_address(const weft__sim_end *end, bool of_peer, weft_address *out) {
    const weft__sim_connection *connection = end->connection;
    if (of_peer && is_over(end))
        return -ENOTCONN;
    const weft__sim_end *asked = of_peer ? end->peer : end;
    if (connection->is_tcp)
        weft__sim_endpoint_address(asked->address, out);
    else if (connection->name && asked == &connection->server)
        *out = *connection->name;
    else
        weft__address_make(out, &(weft__address_parts){.family = WEFT__UNIX});
    return 0;
}

void weft__sim_end_cut_off(weft__sim_end *end) {
    weft__sim_socket_end(&end->socket);
    weft__sim_packets_clear(&end->unread);
    if (end == &end->connection->client)
        weft__sim_unbind(&end->connection->client_port);
}

/* The peer of a Unix socket or a pipe learns at once that nobody reads. */
static void hang_up(weft__sim_end *end, bool resets) {
    weft__sim_end *peer = end->peer;
    peer->has_got_fin = !resets;
    peer->error = resets ? -ECONNRESET : -EPIPE;
    weft__sim_notify(&peer->socket.source, WEFT__INPUT);
    weft__sim_notify(&peer->socket.source, WEFT__OUTPUT);
}

static void say_goodbye(weft__sim_end *end, bool resets) {
    bool has_unread = end->unread.first && end->socket.kind != WEFT__PIPE;
    resets = resets || has_unread || end->resets_on_close || end->state == WEFT__SIM_CONNECTING;
    bool is_live = end->state == WEFT__SIM_OPEN || end->state == WEFT__SIM_CONNECTING;
    WEFT__SIM_END_EVENT(end, "%s%s", has_unread ? "leaves input unread, and " : "",
                        resets && is_live ? "resets" : "closes");
    if (!is_live)
        return;
    if (!end->connection->is_tcp)
        hang_up(end, resets);
    else if (resets)
        weft__sim_abort(end);
    else
        send_fin(end);
}

void weft__sim_end_close(weft__sim_end *end, bool resets) {
    end->is_held = false;
    if (end->socket.host) {
        say_goodbye(end, resets);
        weft__sim_end_cut_off(end);
    }
    if (!end->peer->is_held)
        free_connection(end->connection);
}
