/* Operations in io_uring's terms. */
#ifndef WEFT_BACKEND_IO_URING_REQUESTS_H
#define WEFT_BACKEND_IO_URING_REQUESTS_H

#include "backend/posix/attempt.h"
#include <liburing.h>

typedef struct weft__request {
    weft__op *op;
    weft__message_header header;
} weft__request;

/* Prepares a transfer on a connection. The request does not wait: it gives -EAGAIN instead. */
void weft__request_prepare(weft__request *request, struct io_uring_sqe *entry);

/* Takes the kernel's result: completes the operation, or has it await a report. */
void weft__request_end(weft__request *request, int result);

#endif
