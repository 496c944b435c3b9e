#include "backend/sim/flow.h"

#include "backend/sim/links.h"
#include <stdlib.h>
#include <weft/time.h>

/* About how long Linux tries to connect, and to have data acknowledged. */
#define CONNECT_PATIENCE WEFT_SEC(127)
#define DATA_PATIENCE WEFT_SEC(924)

static void send_signal(weft__sim_end *from, weft__sim_packet_kind kind) {
    weft__sim_transmit(from, weft__sim_packet_new(kind, 0));
}

/* It does not touch the simulation for a timer that is stopped, since that may be gone. */
static void stop_timer(weft__sim_end *end, weft__timer *timer) {
    if (weft__timer_running(timer))
        weft__timer_stop(&end->home->sim->timers, timer);
}

static void set_patience(weft__sim_end *end, int64_t duration, void (*fire)(weft__timer *)) {
    weft_sim *sim = end->home->sim;
    stop_timer(end, &end->patience);
    weft__timer_start(&sim->timers, &end->patience, weft__time_after(sim->now, duration), fire);
}

void weft__sim_flow_stop(weft__sim_end *end) {
    stop_timer(end, &end->carrier);
    stop_timer(end, &end->patience);
    weft__sim_packets_clear(&end->in_flight);
    end->is_stalled = false;
}

static void fail(weft__sim_end *end, int error) {
    weft__sim_flow_stop(end);
    end->state = WEFT__SIM_BROKEN;
    end->error = error;
    weft__sim_notify(&end->socket.source, WEFT__INPUT);
    weft__sim_notify(&end->socket.source, WEFT__OUTPUT);
}

/* Once the peer's end has come, Linux takes a reset to say only that nobody reads. */
static void take_reset(weft__sim_end *end) {
    if (end->state != WEFT__SIM_BROKEN)
        fail(end, end->has_got_fin ? -EPIPE : -ECONNRESET);
}

static void reset_both(weft__sim_end *end) {
    if (end->state == WEFT__SIM_BROKEN && end->peer->state == WEFT__SIM_BROKEN)
        return;
    WEFT__SIM_EVENT(end->home->sim, NULL, "reset of connection %lu, between %s and %s",
                    end->connection->number, end->home->name, end->peer->home->name);
    take_reset(end);
    take_reset(end->peer);
}

static void send_reset(weft__sim_end *end, size_t bytes, bool keeps_fin) {
    bool is_known = end->peer->state != WEFT__SIM_UNBORN;
    weft__sim_packets_trim(&end->in_flight, bytes, keeps_fin);
    if (!is_known || end->is_stalled || !end->in_flight.first)
        weft__sim_flow_stop(end);
    stop_timer(end, &end->patience);
    end->state = WEFT__SIM_BROKEN;
    end->is_silent = false;
    if (is_known)
        send_signal(end, WEFT__SIM_RESET);
}

/* What does not fit the peer's buffer would still be in the sender's. */
void weft__sim_abort(weft__sim_end *end) {
    size_t window = end->peer->tuning.receive_buffer;
    size_t unread = end->peer->unread.bytes;
    send_reset(end, window > unread ? window - unread : 0, true);
}

void weft__sim_flow_crash(weft__sim_end *end) {
    if (end->state == WEFT__SIM_UNBORN || (end->state == WEFT__SIM_BROKEN && !end->is_silent))
        return;
    /* All and nothing are the likeliest, so each has a third of the draws. */
    int64_t bytes = (int64_t)end->in_flight.bytes;
    int64_t kept = weft__sim_between(end->home->sim, -bytes, 2 * bytes);
    send_reset(end, kept > 0 ? (size_t)kept : 0, false);
}

static bool is_window_shut(const weft__sim_end *end) {
    return end->peer->unread.bytes > end->peer->tuning.receive_buffer;
}

static void send_probe(weft__timer *timer) {
    send_signal(WEFT__CONTAINER(timer, weft__sim_end, patience), WEFT__SIM_PROBE);
}

/* A probe is sent only if it could fail. Otherwise a run would never be found to be deadlocked. */
static void plan_probe(weft__sim_end *end) {
    if (end->state != WEFT__SIM_OPEN || !end->is_held || weft__timer_running(&end->patience) ||
        !(end->peer->is_silent || weft__sim_is_cut(end->home, end->peer->home)))
        return;
    int64_t idle = end->tuning.keep_alive.idle;
    if (is_window_shut(end))
        set_patience(end, 0, send_probe);
    else if (idle > 0)
        set_patience(end, idle - (end->home->sim->now - end->last_heard) % idle, send_probe);
}

void weft__sim_probe_anew(weft__sim_end *end) {
    if (end->state != WEFT__SIM_OPEN || end->is_stalled)
        return;
    stop_timer(end, &end->patience);
    plan_probe(end);
}

static void give_up(weft__timer *timer) {
    weft__sim_end *end = WEFT__CONTAINER(timer, weft__sim_end, patience);
    WEFT__SIM_END_EVENT(end, "%s", "times out on");
    fail(end, -ETIMEDOUT);
    end->is_silent = true;
    plan_probe(end->peer);
}

/* A connect has its own limit, and a reset waits for as long as it takes. */
static void stall(weft__sim_end *end) {
    end->is_stalled = true;
    if (end->socket.host)
        WEFT__SIM_END_EVENT(end, "cannot reach %s, which stalls", end->peer->home->name);
    if (end->state != WEFT__SIM_OPEN)
        return;
    const weft_keep_alive *keep_alive = &end->tuning.keep_alive;
    bool is_idle = end->in_flight.first->kind == WEFT__SIM_PROBE && keep_alive->idle > 0 &&
                   !is_window_shut(end);
    set_patience(end, is_idle ? keep_alive->interval * keep_alive->count : DATA_PATIENCE, give_up);
}

static void arrive(weft__sim_end *end, weft__sim_packet *packet);

static void carry(weft__timer *timer) {
    weft__sim_end *end = WEFT__CONTAINER(timer, weft__sim_end, carrier);
    weft_sim *sim = end->home->sim;
    if (weft__sim_is_cut(end->home, end->peer->home)) {
        stall(end);
        return;
    }
    weft__sim_packet *packet = weft__sim_packets_take(&end->in_flight);
    if (end->in_flight.first) {
        int64_t next = end->in_flight.first->arrival;
        weft__timer_start(&sim->timers, timer, next > sim->now ? next : sim->now, carry);
    }
    arrive(end->peer, packet);
}

static void launch(weft__sim_end *from, weft__sim_packet *packet, int64_t arrival) {
    packet->arrival = arrival;
    if (!from->in_flight.first)
        weft__timer_start(&from->home->sim->timers, &from->carrier, arrival, carry);
    weft__sim_packets_append(&from->in_flight, packet);
}

void weft__sim_transmit(weft__sim_end *from, weft__sim_packet *packet) {
    if (!from->connection->is_remote) {
        arrive(from->peer, packet);
        return;
    }
    weft_sim *sim = from->home->sim;
    const weft_sim_link *link = weft__sim_enter_link(from->home, from->peer->home);
    if (packet->kind != WEFT__SIM_RESET && weft__sim_chance(sim, link->reset)) {
        free(packet);
        reset_both(from);
        return;
    }
    launch(from, packet, weft__sim_arrival(sim, link));
}

void weft__sim_dial(weft__sim_end *client) {
    client->state = WEFT__SIM_CONNECTING;
    set_patience(client, CONNECT_PATIENCE, give_up);
    send_signal(client, WEFT__SIM_SYN);
}

bool weft__sim_admit(weft__sim_backlog *backlog, weft__sim_end *server) {
    /* Linux too takes one more than it was asked to. */
    if (backlog->count > backlog->limit)
        return false;
    weft__sim_socket_begin(&server->socket, server->home, WEFT__CONNECTION);
    server->state = WEFT__SIM_OPEN;
    server->is_held = true;
    server->tuning = backlog->tuning;
    weft__list_append(&backlog->waiting, &server->in_backlog);
    backlog->count++;
    backlog->on_arrival(backlog);
    return true;
}

static void answer_syn(weft__sim_end *server) {
    weft__sim_connection *connection = server->connection;
    weft__sim_route route = {server->home, server->peer->address, server->address};
    weft__sim_binding *binding = weft__sim_bound_at(WEFT__SIM_TCP_LISTENER, &route);
    if (!binding) {
        WEFT__SIM_END_EVENT(server, "%s, and refuses",
                            server->home->boot ? "has no such listener" : "is down");
        send_reset(server, 0, false);
    } else if (weft__sim_admit(WEFT__CONTAINER(binding, weft__sim_backlog, binding), server)) {
        send_signal(server, WEFT__SIM_SYN_ACK);
    } else {
        WEFT__SIM_END_EVENT(server, "%s", "has a full backlog, and ignores");
        connection->pause = connection->pause > 0 ? 2 * connection->pause : WEFT_SEC(1);
        launch(server->peer, weft__sim_packet_new(WEFT__SIM_SYN, 0),
               weft__time_after(server->home->sim->now, connection->pause));
    }
}

static void take_signal(weft__sim_end *end, weft__sim_packet_kind kind) {
    if (kind == WEFT__SIM_SYN) {
        answer_syn(end);
    } else if (kind == WEFT__SIM_SYN_ACK) {
        WEFT__SIM_END_EVENT(end, "%s", "has made");
        stop_timer(end, &end->patience);
        end->state = WEFT__SIM_OPEN;
        weft__sim_notify(&end->socket.source, WEFT__OUTPUT);
    } else if (kind == WEFT__SIM_FIN) {
        if (end->is_held)
            WEFT__SIM_END_EVENT(end, "%s", "gets the end of");
        end->has_got_fin = true;
        weft__sim_notify(&end->socket.source, WEFT__INPUT);
    } else if (kind == WEFT__SIM_RESET && end->state == WEFT__SIM_CONNECTING) {
        WEFT__SIM_END_EVENT(end, "%s", "is refused");
        fail(end, -ECONNREFUSED);
    } else if (kind == WEFT__SIM_RESET) {
        if (end->is_held)
            WEFT__SIM_END_EVENT(end, "%s", "gets a reset of");
        take_reset(end);
    }
}

static void arrive(weft__sim_end *end, weft__sim_packet *packet) {
    weft__sim_packet_kind kind = packet->kind;
    bool is_broken = end->state == WEFT__SIM_BROKEN;
    end->last_heard = end->home->sim->now;
    if (kind == WEFT__SIM_DATA && end->is_held && !is_broken) {
        if (end->connection->is_remote)
            WEFT__SIM_END_EVENT(end, "gets %zu bytes on", packet->size);
        weft__sim_packets_append(&end->unread, packet);
        weft__sim_notify(&end->socket.source, WEFT__INPUT);
        return;
    }
    free(packet);
    if (is_broken ? end->is_silent && kind != WEFT__SIM_RESET : kind == WEFT__SIM_DATA) {
        WEFT__SIM_END_EVENT(end, "%s", "no longer has, and resets");
        weft__sim_abort(end);
    } else if (!is_broken) {
        take_signal(end, kind);
    }
}

static void review_end(weft__sim_end *end) {
    if (!end->is_stalled) {
        plan_probe(end);
        return;
    }
    if (weft__sim_is_cut(end->home, end->peer->home))
        return;
    weft_sim *sim = end->home->sim;
    end->is_stalled = false;
    if (end->state == WEFT__SIM_OPEN)
        stop_timer(end, &end->patience);
    weft__timer_start(&sim->timers, &end->carrier,
                      weft__sim_arrival(sim, weft__sim_link_between(end->home, end->peer->home)),
                      carry);
}

static void review_both(weft__sim_end *end) {
    review_end(end);
    review_end(end->peer);
}

static void visit_host(const weft__sim_host *host, const weft__sim_host *peer, bool clients_only,
                       void (*visit)(weft__sim_end *)) {
    if (!host->stack)
        return;
    const weft__list *ends = &host->stack->remote_ends;
    for (weft__node *node = weft__list_first(ends); node; node = weft__list_next(ends, node)) {
        weft__sim_end *end = WEFT__CONTAINER(node, weft__sim_end, in_remote_ends);
        if ((!peer || end->peer->home == peer) &&
            (!clients_only || end == &end->connection->client))
            visit(end);
    }
}

static size_t count_of(const weft__sim_host *host) {
    return host->stack ? host->stack->remote_count : 0;
}

/* Visits one end of each connection between the two, from the host that has fewer. */
static void visit_between(weft_sim *sim, const weft__sim_host *one, const weft__sim_host *other,
                          void (*visit)(weft__sim_end *)) {
    if (one && (!other || count_of(one) < count_of(other)))
        visit_host(one, other, false, visit);
    else if (other)
        visit_host(other, one, false, visit);
    else
        for (uint32_t i = 0; i < sim->host_count; i++)
            visit_host(sim->hosts[i], NULL, true, visit);
}

void weft__sim_flows_review(weft_sim *sim, weft__sim_host *one, weft__sim_host *other) {
    visit_between(sim, one, other, review_both);
}

void weft_sim_reset(weft_sim *sim, const char *one, const char *other) {
    const weft__sim_host *first = weft__sim_host_or_all(sim, one, __func__);
    visit_between(sim, first, weft__sim_host_or_all(sim, other, __func__), reset_both);
}
