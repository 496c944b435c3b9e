/* Keeps the memory of a closed handle until the calls that were under way have returned. */
#ifndef WEFT_IO_LIFETIME_H
#define WEFT_IO_LIFETIME_H

#include <stdbool.h>

/* It starts zeroed. */
typedef struct weft__lifetime {
    unsigned calls;
    bool closed;
} weft__lifetime;

static inline void weft__call_begin(weft__lifetime *lifetime) {
    lifetime->calls++;
}

/* Each of these two returns whether the memory is to be freed now. A call that ends on a closed
 * handle gives -EBADF, since even success would invite its caller to use the handle again. */
static inline bool weft__call_end(weft__lifetime *lifetime) {
    return --lifetime->calls == 0 && lifetime->closed;
}

static inline bool weft__lifetime_close(weft__lifetime *lifetime) {
    lifetime->closed = true;
    return lifetime->calls == 0;
}

#endif
