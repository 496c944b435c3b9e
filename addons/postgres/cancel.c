/*
 * PQcancel blocks until the server has signalled the session, and libpq 15 has no other way to use
 * the session's key. It runs on a detached thread, because `weft_blocking` would wait for a silent
 * server for ever.
 */
#include "cancel.h"

#include <pthread.h>
#include <signal.h>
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

/* The thread must take none of the program's signals, nor raise SIGPIPE by PQcancel's write. */
static bool start_thread(request *self) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, deliver, self);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error == 0)
        pthread_detach(thread);
    return error == 0;
}

async int weft_postgres__request_cancel(PGconn *native) {
    request *self = atomic_load(&strays) < MOST_STRAYS ? calloc(1, sizeof *self) : NULL;
    if (!self)
        return 0;
    self->key = PQgetCancel(native);
    atomic_init(&self->owners, 2);
    if (!self->key || !start_thread(self)) {
        free_request(self);
        return 0;
    }
    int error = await weft_waker_wait(&self->done);
    if (error < 0) {
        self->is_stray = true;
        atomic_fetch_add(&strays, 1);
    }
    leave(self);
    return error;
}
