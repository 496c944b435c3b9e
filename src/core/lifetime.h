/* Keeps the memory of a closed handle until the calls that were under way have returned, and tells
 * the selects and races that name it. */
#ifndef WEFT_CORE_LIFETIME_H
#define WEFT_CORE_LIFETIME_H

#include "core/fork.h"
#include "core/racer.h"

/* Starts zeroed. */
typedef struct weft__lifetime {
    weft__list guards;
    unsigned calls;
    /* The `weft__generation` of the process that has used the handle, or 0. */
    uint16_t generation;
    bool closed;
} weft__lifetime;

#ifdef WEFT_FREESTANDING
static inline void weft__lifetime_use(weft__lifetime *lifetime) {
    (void)lifetime;
}
#else
static inline bool weft__is_inherited(const weft__lifetime *lifetime) {
    return lifetime->generation != 0 && lifetime->generation != (uint16_t)weft__generation;
}

/* Stops a forked child that uses its parent's handle: the two would take each other's input. */
static inline void weft__lifetime_use(weft__lifetime *lifetime) {
    if (WEFT__RARELY(weft__is_inherited(lifetime)))
        weft__fatal("fork", "the child used a handle that the parent had used", "");
    lifetime->generation = (uint16_t)weft__generation;
}
#endif

static inline void weft__call_begin(weft__lifetime *lifetime) {
    weft__lifetime_use(lifetime);
    lifetime->calls++;
    weft__racer *racer = weft__running_racer();
    if (WEFT__RARELY(racer))
        weft__racer_begins_call(racer, &lifetime->guards);
}

/* This and `weft__lifetime_close` return whether to free the memory now. A call that ends on a
 * closed handle gives -EBADF, since even success would invite its caller to use it again. */
static inline bool weft__call_end(weft__lifetime *lifetime) {
    weft__racer *racer = weft__running_racer();
    if (WEFT__RARELY(racer))
        weft__racer_ends_call(racer, &lifetime->guards);
    return --lifetime->calls == 0 && lifetime->closed;
}

static inline bool weft__lifetime_close(weft__lifetime *lifetime) {
    lifetime->closed = true;
    weft__guards_tell(&lifetime->guards);
    return lifetime->calls == 0;
}

#endif
