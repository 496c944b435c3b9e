#include "backend/sim/transfer.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* One in so many is cut short. Cutting a write or a packet costs the peer another turn. */
    READ_ODDS = 4,
    WRITE_ODDS = 8,
    /* Linux puts a write of up to so many bytes into a pipe whole, or not at all. */
    ATOMIC_WRITE = 4096,
};

static size_t smaller(size_t one, size_t other) {
    return one < other ? one : other;
}

/* `size` is at most INT_MAX. */
static size_t cut(weft_sim *sim, size_t size, uint32_t odds) {
    if (size < 2 || sim->options.orderly || weft_sim_random(sim, odds) != 0)
        return size;
    return 1 + weft_sim_random(sim, (uint32_t)size - 1);
}

static size_t capacity_of(const weft__sim_end *writer) {
    return writer->tuning.send_buffer + writer->peer->tuning.receive_buffer;
}

static size_t room_of(const weft__sim_end *writer) {
    size_t held = writer->in_flight.bytes + writer->peer->unread.bytes;
    return capacity_of(writer) - smaller(held, capacity_of(writer));
}

/* The largest write that is never cut. */
static size_t unit_of(const weft__sim_end *writer) {
    return writer->socket.kind == WEFT__PIPE ? smaller(ATOMIC_WRITE, capacity_of(writer)) : 1;
}

bool weft__sim_end_is_ready(const weft__sim_end *end, weft__direction direction) {
    if (end->error != 0)
        return true;
    if (direction == WEFT__INPUT)
        return end->unread.first || end->has_got_fin;
    return end->state == WEFT__SIM_OPEN && (end->has_sent_fin || room_of(end) >= unit_of(end));
}

static int read_bytes(weft__sim_end *end, char *into, size_t size) {
    weft__sim_packets *unread = &end->unread;
    if (!unread->first && !end->has_got_fin)
        return end->error != 0 ? end->error : -EAGAIN;
    size_t count = cut(end->home->sim, smaller(smaller(size, INT_MAX), unread->bytes), READ_ODDS);
    if (count == 0)
        return 0;
    WEFT__SIM_END_EVENT(end, "reads %zu of %zu bytes from", count, unread->bytes);
    bool was_full = room_of(end->peer) < unit_of(end->peer);
    for (size_t done = 0; done < count && unread->first;) {
        weft__sim_packet *packet = unread->first;
        size_t part = smaller(count - done, packet->size - packet->start);
        memcpy(into + done, packet->bytes + packet->start, part);
        done += part;
        packet->start += part;
        unread->bytes -= part;
        if (packet->start == packet->size)
            free(weft__sim_packets_take(unread));
    }
    if (was_full)
        weft__sim_notify(&end->peer->socket.source, WEFT__OUTPUT);
    return (int)count;
}

/* A place in the pieces of a write. */
typedef struct cursor {
    const struct iovec *piece;
    size_t offset;
} cursor;

static weft__sim_packet *gather(cursor *from, size_t size) {
    weft__sim_packet *packet = weft__sim_packet_new(WEFT__SIM_DATA, size);
    for (size_t done = 0; done < size;) {
        /* The pieces hold `size` more bytes. NOLINTNEXTLINE(clang-analyzer-core.Undefined*) */
        while (from->offset == from->piece->iov_len)
            *from = (cursor){from->piece + 1, 0};
        size_t part = smaller(size - done, from->piece->iov_len - from->offset);
        memcpy(packet->bytes + done, (const char *)from->piece->iov_base + from->offset, part);
        done += part;
        from->offset += part;
    }
    return packet;
}

static int write_pieces(weft__sim_end *end, const struct iovec *pieces, size_t piece_count) {
    if (end->error != 0 || end->has_sent_fin)
        return end->error != 0 && end->connection->is_tcp ? end->error : -EPIPE;
    size_t size = 0;
    for (size_t i = 0; i < piece_count; i++)
        size += smaller(pieces[i].iov_len, INT_MAX - size);
    if (size == 0)
        return 0;
    size_t room = room_of(end);
    bool is_atomic = size <= unit_of(end);
    if (room < (is_atomic ? size : 1))
        return -EAGAIN;
    weft_sim *sim = end->home->sim;
    size_t count = is_atomic ? size : cut(sim, smaller(size, room), WRITE_ODDS);
    WEFT__SIM_END_EVENT(end, "writes %zu of %zu bytes to", count, size);
    cursor from = {pieces, 0};
    for (size_t left = count; left > 0 && end->error == 0;) {
        size_t part = end->connection->is_remote ? cut(sim, left, WRITE_ODDS) : left;
        weft__sim_transmit(end, gather(&from, part));
        left -= part;
    }
    return (int)count;
}

int weft__sim_transfer(weft__sim_end *end, const weft__op *op) {
    bool reads = weft__op_direction(op) == WEFT__INPUT;
    if (end->socket.kind == WEFT__PIPE &&
        !weft__handle_has(op->handle, reads ? WEFT__READS : WEFT__WRITES))
        return -ENOTSUP;
    if (reads)
        return read_bytes(end, op->into, op->size);
    if (op->kind == WEFT__WRITE_PIECES)
        return write_pieces(end, op->pieces, op->size);
    if (op->kind == WEFT__WRITE_DESCRIPTORS && op->descriptors->count > 0)
        return -ENOTSUP;
    return write_pieces(end, &(struct iovec){.iov_base = op->into, .iov_len = op->size}, 1);
}
