/* Batches of datagrams, for a system that moves them one at a time. */
#include "backend/op.h"

static weft__op part_of(const weft__op *batch, size_t index) {
    if (batch->kind == WEFT__RECEIVE_DATAGRAMS) {
        weft_udp_slot *slot = &batch->slots[index];
        return (weft__op){.kind = WEFT__RECEIVE_DATAGRAM,
                          .handle = batch->handle,
                          .into = slot->buffer,
                          .size = slot->size,
                          .datagram = &slot->datagram};
    }
    const weft_udp_message *message = &batch->messages[index];
    return (weft__op){.kind = WEFT__SEND_DATAGRAM,
                      .handle = batch->handle,
                      .from = message->buffer,
                      .size = message->size,
                      .address = message->to};
}

int weft__op_attempt_singly(const weft__op *op) {
    for (size_t i = 0; i < op->size; i++) {
        weft__op part = part_of(op, i);
        int result = op->handle->system->attempt(&part);
        if (result < 0)
            return i > 0 ? (int)i : result;
    }
    return (int)op->size;
}
