/* Answering from the host that was asked. Routing would choose the source of what a UDP socket on
 * every interface sends, and a connected client or a NAT drops an answer from another address. */
#ifndef WEFT_BACKEND_POSIX_ASKED_HOST_H
#define WEFT_BACKEND_POSIX_ASKED_HOST_H

#include "backend/backend.h"
#include <sys/socket.h>

/* Leaves room for what the program may have asked for on the descriptor, such as timestamps. */
typedef struct weft__control {
    _Alignas(size_t) char bytes[160];
} weft__control;

/* Has `socket` learn the host of each datagram, if `bound` is every interface. Returns 0 or an
 * error. */
int weft__asked_host_enable(weft__handle *socket, const weft_address *bound);

/* Gives `sender` the host that the control messages of `received` name, if any. */
void weft__asked_host_read(weft_address *sender, struct msghdr *received);

/* Makes the host that `to` had asked, if any, the source of `header`, which then uses `room`. */
void weft__asked_host_write(struct msghdr *header, weft__control *room, const weft_address *to);

#endif
