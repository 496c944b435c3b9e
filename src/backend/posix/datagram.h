/* The system calls that move datagrams. Each gives the result of its operation, or -EINTR. */
#ifndef WEFT_BACKEND_POSIX_DATAGRAM_H
#define WEFT_BACKEND_POSIX_DATAGRAM_H

#include "backend/op.h"

int weft__receive_datagram(const weft__op *op);
int weft__send_datagram(const weft__op *op);
int weft__receive_datagrams(const weft__op *op);
int weft__send_datagrams(const weft__op *op);

#endif
