#include "backend/posix/datagram.h"

#include "backend/posix/asked_host.h"
#include "backend/posix/socket.h"

/* What the header of one message points to. */
typedef struct envelope {
    struct iovec bytes;
    weft__address peer;
    weft__control control;
} envelope;

static struct msghdr header_to_receive(envelope *room, const weft__handle *socket, void *buffer,
                                       size_t size) {
    room->bytes = (struct iovec){buffer, size};
    struct msghdr header = {.msg_name = &room->peer,
                            .msg_namelen = sizeof room->peer.room,
                            .msg_iov = &room->bytes,
                            .msg_iovlen = 1};
    if (socket->learns_asked_host) {
        header.msg_control = &room->control;
        header.msg_controllen = sizeof room->control;
    }
    return header;
}

static void describe(weft_datagram *out, struct msghdr *header, size_t size) {
    out->size = size;
    out->truncated = (header->msg_flags & MSG_TRUNC) != 0;
    weft__address_report(&out->from, header->msg_name, header->msg_namelen);
    weft__asked_host_read(&out->from, header);
}

int weft__receive_datagram(const weft__op *op) {
    envelope room;
    struct msghdr header = header_to_receive(&room, op->handle, op->into, op->size);
    ssize_t size = recvmsg(op->handle->fd, &header, WEFT__RECEIVE_FLAGS);
    if (size < 0)
        return -errno;
    if (op->datagram)
        describe(op->datagram, &header, (size_t)size);
    return (int)size;
}

static struct msghdr header_to_send(envelope *room, const weft__handle *socket, const void *buffer,
                                    size_t size, const weft_address *to) {
    room->bytes = (struct iovec){(void *)buffer, size};
    struct msghdr header = {.msg_iov = &room->bytes, .msg_iovlen = 1};
    if (!to)
        return header;
    room->peer = weft__address_for_socket(socket, to);
    header.msg_name = &room->peer;
    header.msg_namelen = room->peer.size;
    if (socket->learns_asked_host)
        weft__asked_host_write(&header, &room->control, to);
    return header;
}

int weft__send_datagram(const weft__op *op) {
    envelope room;
    struct msghdr header = header_to_send(&room, op->handle, op->from, op->size, op->address);
    ssize_t size = sendmsg(op->handle->fd, &header, WEFT__SEND_FLAGS);
    /* The host that was asked is a broadcast address, or this machine has since lost it. */
    if (size < 0 && header.msg_control && (errno == EINVAL || errno == ENETUNREACH)) {
        header.msg_control = NULL;
        header.msg_controllen = 0;
        size = sendmsg(op->handle->fd, &header, WEFT__SEND_FLAGS);
    }
    return size < 0 ? -errno : (int)size;
}
