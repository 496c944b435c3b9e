#include "wire.h"

#include <string.h>
#include <sys/socket.h>

/* Weak, since it is there only if libpq was built with OpenSSL. */
extern int SSL_pending(const void *session) __attribute__((__weak__));

int weft_postgres__lose(weft_postgres *self) {
    /* The server should not keep the session's locks until the owner gets round to closing. */
    if (!self->is_lost && PQsocket(self->native) >= 0)
        shutdown(PQsocket(self->native), SHUT_RDWR);
    self->is_lost = true;
    return -ECONNRESET;
}

/* libpq may take only part of a TLS record. The socket then shows nothing of the rest. */
static bool has_decrypted_input(PGconn *native) {
    const void *session = PQsslStruct(native, "OpenSSL");
    return session && SSL_pending && SSL_pending(session) > 0;
}

static int consume(weft_postgres *self) {
    return PQconsumeInput(self->native) ? 0 : weft_postgres__lose(self);
}

async int weft_postgres__receive(weft_postgres *self) {
    if (self->is_lost || PQstatus(self->native) != CONNECTION_OK)
        return weft_postgres__lose(self);
    if (has_decrypted_input(self->native))
        return consume(self);
    int error = await weft_wait_readable(PQsocket(self->native));
    return error < 0 ? error : consume(self);
}

/* The server may not read on until its own output has been taken. */
static async int make_room(weft_postgres *self) {
    int fd = PQsocket(self->native);
    weft_arm arms[] = {weft_on_writable(fd), weft_on_readable(fd)};
    int error = await weft_select(NULL, arms, 2);
    return error < 0 ? error : consume(self);
}

async int weft_postgres__next_result(weft_postgres *self, PGresult **out) {
    *out = NULL;
    int unsent;
    while ((unsent = PQflush(self->native)) > 0) {
        int error = await make_room(self);
        if (error < 0)
            return error;
    }
    if (unsent < 0)
        return weft_postgres__lose(self);
    while (PQisBusy(self->native)) {
        int error = await weft_postgres__receive(self);
        if (error < 0)
            return error;
    }
    if (PQstatus(self->native) != CONNECTION_OK)
        return weft_postgres__lose(self);

    *out = PQgetResult(self->native);
    if (!*out)
        self->heard_at = weft_now();
    else if (strcmp(PQcmdStatus(*out), "LISTEN") == 0)
        self->has_listened = true;
    return 0;
}

bool weft_postgres__is_copy(const PGresult *result) {
    ExecStatusType status = PQresultStatus(result);
    return status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH;
}

bool weft_postgres__is_failure(const PGresult *result) {
    ExecStatusType status = PQresultStatus(result);
    return status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE;
}

static async bool succeeds(weft_postgres *self, const char *sql, char *error) {
    if (self->is_lost || !PQsendQuery(self->native, sql))
        return false;
    PGresult *result;
    while (await weft_postgres__next_result(self, &result) == 0) {
        if (!result)
            return true;
        defer PQclear(result);
        if (weft_postgres__is_failure(result)) {
            weft_postgres__describe(error, PQresultErrorMessage(result));
            return false;
        }
        if (weft_postgres__is_copy(result))
            return false;
    }
    return false;
}

async int weft_postgres__command(weft_postgres *self, const char *sql, char *error) {
    WEFT_DEADLINE(patience, self->recovery_timeout);
    if (await succeeds(self, sql, error))
        return 0;
    weft_postgres__lose(self);
    return weft_scope_expired(&patience) ? -ETIMEDOUT : -ECONNRESET;
}
