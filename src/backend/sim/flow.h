/*
 * A connection as two flows of packets, and what a packet does where it arrives. TCP, Unix sockets
 * and pipes all use it. Within one host a packet arrives as it is sent.
 *
 * Nothing is acknowledged or sent again. A packet that meets a partition waits at the head of its
 * flow, which is then stalled.
 */
#ifndef WEFT_BACKEND_SIM_FLOW_H
#define WEFT_BACKEND_SIM_FLOW_H

#include "backend/sim/packets.h"
#include "backend/sim/ports.h"

typedef enum weft__sim_state {
    /* A client before its connect, and a server before it is admitted. */
    WEFT__SIM_UNBORN,
    WEFT__SIM_CONNECTING,
    WEFT__SIM_OPEN,
    WEFT__SIM_BROKEN,
} weft__sim_state;

/* The options that a listener hands down to its connections. */
typedef struct weft__sim_tuning {
    /* A flow holds the sum of its writer's `send_buffer` and its reader's `receive_buffer`. */
    size_t receive_buffer;
    size_t send_buffer;
    weft_keep_alive keep_alive;
} weft__sim_tuning;

typedef struct weft__sim_end {
    weft__sim_socket socket;
    struct weft__sim_connection *connection;
    struct weft__sim_end *peer;
    /* Unlike the socket's host, it stays after a close or a crash. */
    weft__sim_host *home;
    weft__sim_state state;
    /* What its writes give, or 0. */
    int error;
    /* By a handle or a backlog. */
    bool is_held;
    bool has_sent_fin;
    bool has_got_fin;
    bool is_stalled;
    /* It broke and did not tell the peer. */
    bool is_silent;
    bool resets_on_close;
    weft__sim_packets unread;
    weft__sim_packets in_flight;
    weft__sim_tuning tuning;
    int64_t last_heard;
    /* For the first packet in flight. */
    weft__timer carrier;
    /* For the next probe, or for giving up. */
    weft__timer patience;
    weft__sim_endpoint address;
    weft__node in_remote_ends;
    weft__node in_backlog;
} weft__sim_end;

/* It is freed once neither end is held. */
typedef struct weft__sim_connection {
    unsigned long number;
    bool is_tcp;
    /* Its ends are in the `remote_ends` of two hosts. */
    bool is_remote;
    /* For a pipe, these are the reader and the writer. */
    weft__sim_end client;
    weft__sim_end server;
    weft__sim_binding client_port;
    /* How long the client last waited for room in a backlog. */
    int64_t pause;
    /* That of the Unix listener, or NULL. */
    weft_address *name;
} weft__sim_connection;

/* What the clones of a listener share. */
typedef struct weft__sim_backlog {
    weft__sim_binding binding;
    weft__sim_tuning tuning;
    weft__list waiting;
    int count;
    int limit;
    /* Tells the listeners that a connection waits. */
    void (*on_arrival)(struct weft__sim_backlog *backlog);
} weft__sim_backlog;

/* An event at one end, which is followed by the connection's number. */
#define WEFT__SIM_END_EVENT(end, format, ...)                                                      \
    WEFT__SIM_EVENT((end)->home->sim, (end)->home, format " %s %lu", __VA_ARGS__,                  \
                    (end)->socket.kind == WEFT__PIPE ? "pipe" : "connection",                      \
                    (end)->connection->number)

/* Takes `packet` over. By the time it returns, either end may have broken. */
void weft__sim_transmit(weft__sim_end *from, weft__sim_packet *packet);

/* Starts the handshake of TCP. */
void weft__sim_dial(weft__sim_end *client);

/* Opens `server` and queues it, unless `backlog` is full. */
bool weft__sim_admit(weft__sim_backlog *backlog, weft__sim_end *server);

/* Stops all that `end` has under way, and tells the peer nothing. */
void weft__sim_flow_stop(weft__sim_end *end);

/* Breaks a TCP end, and sends a reset after what has left already. */
void weft__sim_abort(weft__sim_end *end);

/* The same for a loss of power, after which chance decides what has left. */
void weft__sim_flow_crash(weft__sim_end *end);

/* Must follow a change in the keep-alive of `end`. */
void weft__sim_probe_anew(weft__sim_end *end);

/* The network's `on_change`. */
void weft__sim_flows_review(weft_sim *sim, weft__sim_host *one, weft__sim_host *other);

#endif
