/* The tasks that streams start for themselves. */
#ifndef WEFT_STREAM_BACKGROUND_H
#define WEFT_STREAM_BACKGROUND_H

#include "core/attachment.h"
#include "core/guard.h"

typedef struct weft__background {
    weft__attachment attachment;
    /* Cancelled once the program's tasks have ended. */
    weft__group tasks;
    /* Called in the child of a fork, if the loop's wake-up descriptor is open. */
    weft__list fork_guards;
} weft__background;

/* Returns NULL for lack of memory. It needs no task. */
weft__background *weft__background_of(weft_loop *loop);

#endif
