/*
 * PQcancel blocks until the server has signalled the session, and before libpq 17 there is no other
 * way to use the session's key. It runs on a detached thread.
 */
#include "plain_cancel.h"

#include "thread.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <weft/waker.h>

enum {
    /* With this many threads stuck on silent servers, no more are started. */
    MOST_STRAYS = 64
};

typedef struct request {
    PGcancel *key;
    weft_waker done;
    /* The task and the thread. The last to leave frees it. */
    atomic_int owners;
    bool is_stray;
} request;

static atomic_int strays;

static void free_request(request *self) {
    if (self->is_stray)
        atomic_fetch_sub(&strays, 1);
    PQfreeCancel(self->key);
    free(self);
}

static void leave(request *self) {
    if (atomic_fetch_sub(&self->owners, 1) == 1)
        free_request(self);
}

static void *deliver(void *argument) {
    request *self = argument;
    char reason[256];
    PQcancel(self->key, reason, sizeof reason);
    weft_waker_set(&self->done);
    leave(self);
    return NULL;
}

async int weft_postgres__request_plain_cancel(PGconn *native) {
    request *self = atomic_load(&strays) < MOST_STRAYS ? calloc(1, sizeof *self) : NULL;
    if (!self)
        return 0;
    self->key = PQgetCancel(native);
    atomic_init(&self->owners, 2);
    pthread_t thread;
    if (!self->key || !weft_postgres__start_thread(&thread, deliver, self)) {
        free_request(self);
        return 0;
    }
    pthread_detach(thread);
    int error = await weft_waker_wait(&self->done);
    if (error < 0) {
        self->is_stray = true;
        atomic_fetch_add(&strays, 1);
    }
    leave(self);
    return error;
}
