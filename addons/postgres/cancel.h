/* Asking the server to cancel a statement. */
#ifndef WEFT_POSTGRES_CANCEL_H
#define WEFT_POSTGRES_CANCEL_H

#include <weft/postgres.h>

/*
 * Returns 0 once the request can do nothing more: the server has acted on it, or it could not be
 * sent. After an error it may still cancel a later statement, so the session must run no other.
 */
async int weft_postgres__request_cancel(PGconn *native);

#endif
