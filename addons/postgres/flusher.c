/*
 * Each time the socket fills up, `PQflush` moves all that is unsent to the front of its buffer, at
 * a cost that grows with the square of a statement's size. libpq's blocking mode avoids that, but
 * cannot be entered with output queued. So the socket itself is made to block for a while.
 */
#include "flusher.h"

#include "thread.h"
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>
#include <weft.h>

struct weft_postgres__flusher {
    PGconn *native;
    /* A duplicate, since libpq closes its own descriptor if the connection fails. */
    int socket;
    pthread_t thread;
    weft_waker done;
    int result;
};

static bool limit_wait(int socket, int direction, int64_t duration) {
    struct timeval limit = {.tv_sec = (time_t)(duration / WEFT_SEC(1)),
                            .tv_usec = (suseconds_t)(duration % WEFT_SEC(1) / WEFT_US(1))};
    return setsockopt(socket, SOL_SOCKET, direction, &limit, sizeof limit) == 0;
}

static void *flush(void *argument) {
    weft_postgres__flusher *self = argument;
    int flags = fcntl(self->socket, F_GETFL);
    fcntl(self->socket, F_SETFL, flags & ~O_NONBLOCK);
    self->result = PQflush(self->native);
    fcntl(self->socket, F_SETFL, flags);
    weft_waker_set(&self->done);
    return NULL;
}

weft_postgres__flusher *weft_postgres__flusher_start(PGconn *native, int64_t timeout) {
    weft_postgres__flusher *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->native = native;
    self->socket = fcntl(PQsocket(native), F_DUPFD_CLOEXEC, 0);
    /* After a short write libpq reads, and expects not to wait. */
    if (self->socket >= 0 && limit_wait(self->socket, SO_SNDTIMEO, timeout) &&
        limit_wait(self->socket, SO_RCVTIMEO, WEFT_US(1)) &&
        weft_postgres__start_thread(&self->thread, flush, self))
        return self;
    if (self->socket >= 0)
        close(self->socket);
    free(self);
    return NULL;
}

async int weft_postgres__flusher_wait(weft_postgres__flusher *self) {
    return await weft_waker_wait(&self->done);
}

void weft_postgres__flusher_abort(weft_postgres__flusher *self) {
    shutdown(self->socket, SHUT_RDWR);
}

int weft_postgres__flusher_finish(weft_postgres__flusher *self) {
    pthread_join(self->thread, NULL);
    int result = self->result;
    close(self->socket);
    free(self);
    return result;
}
