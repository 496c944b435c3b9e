#include "stream/background.h"

#include "core/task.h"
#include <stdlib.h>

/* The loop has detached `tasks` before it frees its attachments. */
static void free_background(weft__attachment *attachment) {
    free(attachment);
}

static void tell_of_fork(weft__attachment *attachment) {
    weft__guards_tell(&((weft__background *)attachment)->fork_guards);
}

weft__background *weft__background_of(weft_loop *loop) {
    static const weft__attachment_kind kind = {.free = free_background, .in_child = tell_of_fork};
    weft__background *self = weft__attachment_find(loop, &kind);
    if (!self && (self = calloc(1, sizeof *self))) {
        weft__group_attach(&self->tasks, &loop->owned);
        weft__attach(loop, &self->attachment, &kind);
    }
    return self;
}
