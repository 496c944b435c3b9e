/* The part of the spy that stands between the library and io_uring. */
#include "spy.h"

#include "backend/io_uring/requests.h"

/* A request that was kept from the kernel, and the result that it is to have. */
static const weft__request *replaced;
static int replacement;

void __real_weft__request_prepare(weft__request *request, struct io_uring_sqe *entry);
void __real_weft__request_end(weft__request *request, int result);

static bool is_replaced(const weft__op *op) {
    if (op->kind == WEFT__WRITE && spy.trickles)
        replacement = 1;
    else if (op->kind == WEFT__WRITE ? spy_fails(&spy.send)
                                     : op->kind == WEFT__READ && spy_fails(&spy.recv))
        replacement = -errno;
    else
        return false;
    return true;
}

void __wrap_weft__request_prepare(weft__request *request, struct io_uring_sqe *entry) {
    if (!is_replaced(request->op)) {
        __real_weft__request_prepare(request, entry);
        return;
    }
    replaced = request;
    io_uring_prep_nop(entry);
}

void __wrap_weft__request_end(weft__request *request, int result) {
    spy.events++;
    if (request == replaced) {
        result = replacement;
        replaced = NULL;
    }
    __real_weft__request_end(request, result);
}
