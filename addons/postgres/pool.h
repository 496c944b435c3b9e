/* The private interface of the connection pool. */
#ifndef WEFT_POSTGRES_POOL_H
#define WEFT_POSTGRES_POOL_H

#include <weft/postgres.h>

/* Tells `pool` that a connection which it had lent is closed. */
void weft_postgres__pool_forget(weft_postgres_pool *pool);

#endif
