/*
 * Keeps the tasks of two copies of libweft apart. An await sees only the suspensions of its own
 * copy, so while one copy runs a loop, the gates of the others must be closed.
 */
#ifndef WEFT_CORE_COPIES_H
#define WEFT_CORE_COPIES_H

#include "os/copies.h"

/* The copy whose task or capture has called one of this copy's loops. */
typedef struct weft__outer_copy {
    const weft__copy *copy;
    weft__aside saved;
} weft__outer_copy;

/* Has the active copy stand aside, if that is another one. Otherwise `copy` is NULL. */
void weft__displace_copy(weft__outer_copy *outer);

/* Stops the program if the call of `function` has come from a task or capture of another copy. */
void weft__check_copy(const char *function);

#endif
