/* Operations in io_uring's terms. */
#ifndef WEFT_BACKEND_IO_URING_REQUESTS_H
#define WEFT_BACKEND_IO_URING_REQUESTS_H

#include "backend/op.h"
#include <liburing.h>

/* For any kind but a connect. The request does not wait: it gives -EAGAIN instead. */
void weft__io_uring_prepare(struct io_uring_sqe *request, const weft__op *op);

#endif
