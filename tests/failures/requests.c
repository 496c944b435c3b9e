/* Fails a request to io_uring: in its place goes one that does nothing. */
#include "faults.h"

#include "backend/io_uring/requests.h"
#include <stdatomic.h>

static weft__request *_Atomic replaced;

void __real_weft__request_prepare(weft__request *request, struct io_uring_sqe *entry);
void __real_weft__request_end(weft__request *request, int result);

void __wrap_weft__request_prepare(weft__request *request, struct io_uring_sqe *entry) {
    if (!is_to_fail("request")) {
        __real_weft__request_prepare(request, entry);
        return;
    }
    replaced = request;
    io_uring_prep_nop(entry);
}

void __wrap_weft__request_end(weft__request *request, int result) {
    weft__request *expected = request;
    bool was_replaced = atomic_compare_exchange_strong(&replaced, &expected, NULL);
    __real_weft__request_end(request, was_replaced ? -ENOBUFS : result);
}
