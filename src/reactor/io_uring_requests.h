/* Operations in io_uring's terms. */
#ifndef WEFT_REACTOR_IO_URING_REQUESTS_H
#define WEFT_REACTOR_IO_URING_REQUESTS_H

#include "reactor/file.h"
#include "reactor/op.h"
#include <liburing.h>

void weft__io_uring_prepare(struct io_uring_sqe *request, const weft__op *op);
void weft__io_uring_prepare_file(struct io_uring_sqe *request, const weft__file_op *op);

/* Puts what the kernel wrote into the form that file.h promises, and returns `result`. */
int weft__io_uring_finish_file(weft__file_op *op, int result);

#endif
