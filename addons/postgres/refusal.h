/*
 * Why a server refused a connection. libpq gives the SQLSTATE of a failed handshake nowhere but in
 * its verbose message.
 */
#ifndef WEFT_POSTGRES_REFUSAL_H
#define WEFT_POSTGRES_REFUSAL_H

#include <weft/postgres.h>

typedef struct weft_postgres__refusal {
    /* -EACCES, -ENOENT or -ECONNREFUSED. */
    int error;
    /* Whether no other address or host is to be tried. */
    bool is_final;
    /* libpq's message, without the SQLSTATE and LOCATION that verbose mode adds. */
    char message[WEFT_POSTGRES_ERROR_SIZE];
} weft_postgres__refusal;

/* The handshake of `native` must have failed under `PQERRORS_VERBOSE`. */
void weft_postgres__read_refusal(weft_postgres__refusal *out, const PGconn *native);

#endif
