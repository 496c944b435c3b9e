/* The packets of a connection, and queues of them. */
#ifndef WEFT_BACKEND_SIM_PACKETS_H
#define WEFT_BACKEND_SIM_PACKETS_H

#include "backend/sim/world.h"

typedef enum weft__sim_packet_kind {
    WEFT__SIM_DATA,
    WEFT__SIM_SYN,
    WEFT__SIM_SYN_ACK,
    WEFT__SIM_FIN,
    WEFT__SIM_RESET,
    /* It only finds out whether the peer is still there. */
    WEFT__SIM_PROBE,
} weft__sim_packet_kind;

typedef struct weft__sim_packet {
    struct weft__sim_packet *next;
    int64_t arrival;
    weft__sim_packet_kind kind;
    /* What has not been read lies from `start` to `size`. */
    size_t start;
    size_t size;
    char bytes[];
} weft__sim_packet;

typedef struct weft__sim_packets {
    weft__sim_packet *first;
    weft__sim_packet *last;
    size_t bytes;
} weft__sim_packets;

/* Its bytes are left for the caller to fill. */
weft__sim_packet *weft__sim_packet_new(weft__sim_packet_kind kind, size_t size);

void weft__sim_packets_append(weft__sim_packets *packets, weft__sim_packet *packet);

/* Takes the first off, for the caller to free. */
weft__sim_packet *weft__sim_packets_take(weft__sim_packets *packets);
void weft__sim_packets_clear(weft__sim_packets *packets);

/* Keeps the first `bytes` of packets that nobody has read from, and the signals among them. */
void weft__sim_packets_trim(weft__sim_packets *packets, size_t bytes, bool keeps_fin);

#endif
