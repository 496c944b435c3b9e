/* Connecting without blocking. */
#ifndef WEFT_POSTGRES_DIAL_H
#define WEFT_POSTGRES_DIAL_H

#include <weft/postgres.h>

/* Gives a connection in non-blocking mode, or an error of `weft_postgres_connect`. */
async int weft_postgres__dial(PGconn **out, const char *conninfo,
                              const weft_postgres_options *options);

#endif
