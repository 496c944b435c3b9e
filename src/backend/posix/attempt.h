/* The system calls behind operations. */
#ifndef WEFT_BACKEND_POSIX_ATTEMPT_H
#define WEFT_BACKEND_POSIX_ATTEMPT_H

#include "backend/op.h"
#include "os/posix/address.h"

int weft__posix_attempt(weft__op *op);

/* What `sendmsg` or `recvmsg` takes for a datagram or for pieces. It must not move once filled. */
typedef struct weft__message_header {
    struct msghdr message;
    struct iovec bytes;
    struct sockaddr_in6 peer;
} weft__message_header;

struct msghdr *weft__header_for(const weft__op *op, weft__message_header *header);

/* Describes a datagram that has been received, unless `result` is an error. Returns `result`. */
int weft__header_report(const weft__op *op, const weft__message_header *header, int result);

#endif
