#include "io/background.h"

#include "core/task.h"
#include <stdlib.h>

typedef struct background {
    weft__extension extension;
    weft__group tasks;
} background;

/* The loop has detached the group by then. */
static void free_background(weft__extension *extension) {
    free(extension);
}

weft__group *weft__background_tasks(weft_loop *loop) {
    background *self = weft__extension_find(loop, free_background);
    if (!self && (self = malloc(sizeof *self))) {
        weft__group_attach(&self->tasks, &loop->owned);
        weft__extension_add(loop, &self->extension, free_background);
    }
    return self ? &self->tasks : NULL;
}
