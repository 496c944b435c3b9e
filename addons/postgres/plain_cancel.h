/* The cancel request of libpq 16 and earlier, which is never encrypted. */
#ifndef WEFT_POSTGRES_PLAIN_CANCEL_H
#define WEFT_POSTGRES_PLAIN_CANCEL_H

#include <weft/postgres.h>

/* Has the contract of `weft_postgres__request_cancel`. */
async int weft_postgres__request_plain_cancel(PGconn *native);

#endif
