/* `PQflush` on a thread, for a statement much larger than the socket's buffer. */
#ifndef WEFT_POSTGRES_FLUSHER_H
#define WEFT_POSTGRES_FLUSHER_H

#include <weft/postgres.h>

typedef struct weft_postgres__flusher weft_postgres__flusher;

/*
 * Starts to send what `native` has queued, waiting up to `timeout` for room. Nothing else may
 * change `native` until the flusher is finished. Returns NULL if the thread cannot be set up.
 */
weft_postgres__flusher *weft_postgres__flusher_start(PGconn *native, int64_t timeout);

/* Waits until the thread is done. Returns 0, or an error of `weft_waker_wait`. */
async int weft_postgres__flusher_wait(weft_postgres__flusher *self);

/* Shuts the socket down, which ends the thread at once. */
void weft_postgres__flusher_abort(weft_postgres__flusher *self);

/* Frees a flusher that was waited for or aborted, and returns what `PQflush` did. */
int weft_postgres__flusher_finish(weft_postgres__flusher *self);

#endif
