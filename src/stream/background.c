#include "stream/background.h"

#include "core/task.h"
#include <stdlib.h>

/* The loop has detached the group by then. */
static void free_background(weft__extension *extension) {
    free(extension);
}

static void tell_of_fork(weft__extension *extension) {
    weft__guards_tell(&((weft__background *)extension)->fork_guards);
}

weft__background *weft__background_of(weft_loop *loop) {
    weft__background *self = weft__extension_find(loop, free_background);
    if (!self && (self = calloc(1, sizeof *self))) {
        weft__group_attach(&self->tasks, &loop->owned);
        weft__extension_add(loop, &self->extension, free_background);
        self->extension.in_child = tell_of_fork;
    }
    return self;
}
