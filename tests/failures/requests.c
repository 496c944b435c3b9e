/* Fails a request to io_uring: in its place goes one that does nothing. */
#include "faults.h"

#include "backend/io_uring/requests.h"
#include <stdatomic.h>

static const void *_Atomic replaced;

void __real_weft__io_uring_prepare(struct io_uring_sqe *request, const weft__op *op);
void __real_weft__op_end(weft__op *op, int result);

static void replace(struct io_uring_sqe *request, const void *op) {
    replaced = op;
    io_uring_prep_nop(request);
}

static bool was_replaced(const void *op) {
    return atomic_compare_exchange_strong(&replaced, &op, NULL);
}

void __wrap_weft__io_uring_prepare(struct io_uring_sqe *request, const weft__op *op) {
    if (is_to_fail("request"))
        replace(request, op);
    else
        __real_weft__io_uring_prepare(request, op);
}

void __wrap_weft__op_end(weft__op *op, int result) {
    __real_weft__op_end(op, was_replaced(op) ? -ENOBUFS : result);
}
