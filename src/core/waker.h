#ifndef WEFT_CORE_WAKER_H
#define WEFT_CORE_WAKER_H

#include "core/runtime.h"

/* Wakes the tasks of `loop` whose wakers have been set. Returns false if none has. */
bool weft__wakers_collect(weft_loop *loop);

/* Closes the bell of `loop`, once no thread is still ringing it. */
void weft__wakers_close(weft_loop *loop);

#endif
