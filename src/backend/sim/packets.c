#include "backend/sim/packets.h"

#include <stdlib.h>

weft__sim_packet *weft__sim_packet_new(weft__sim_packet_kind kind, size_t size) {
    weft__sim_packet *packet = weft__sim_alloc_raw(sizeof *packet + size);
    *packet = (weft__sim_packet){.kind = kind, .size = size};
    return packet;
}

void weft__sim_packets_append(weft__sim_packets *packets, weft__sim_packet *packet) {
    packet->next = NULL;
    *(packets->first ? &packets->last->next : &packets->first) = packet;
    packets->last = packet;
    packets->bytes += packet->size;
}

weft__sim_packet *weft__sim_packets_take(weft__sim_packets *packets) {
    weft__sim_packet *packet = packets->first;
    packets->first = packet->next;
    packets->bytes -= packet->size - packet->start;
    return packet;
}

void weft__sim_packets_clear(weft__sim_packets *packets) {
    while (packets->first)
        free(weft__sim_packets_take(packets));
}

void weft__sim_packets_trim(weft__sim_packets *packets, size_t bytes, bool keeps_fin) {
    weft__sim_packets rest = *packets;
    *packets = (weft__sim_packets){0};
    while (rest.first && (keeps_fin || rest.first->kind != WEFT__SIM_FIN) &&
           (bytes > 0 || rest.first->size == 0)) {
        weft__sim_packet *packet = weft__sim_packets_take(&rest);
        bool is_whole = packet->size <= bytes;
        packet->size = is_whole ? packet->size : bytes;
        bytes -= packet->size;
        weft__sim_packets_append(packets, packet);
        if (!is_whole)
            break;
    }
    weft__sim_packets_clear(&rest);
}
