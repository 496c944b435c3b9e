/* The tasks that streams start for themselves. */
#ifndef WEFT_IO_BACKGROUND_H
#define WEFT_IO_BACKGROUND_H

#include "core/runtime.h"

/* Their group, which is cancelled once the program's tasks on `loop` have ended; or NULL for lack
 * of memory. It needs no task. */
weft__group *weft__background_tasks(weft_loop *loop);

#endif
