/* The role, settings and advisory locks with which each borrower of a connection starts. */
#ifndef WEFT_POSTGRES_BASELINE_H
#define WEFT_POSTGRES_BASELINE_H

#include "connection.h"

/* Runs `setup` and cleans up after it. Returns 0; its error; -ECONNRESET. */
async int weft_postgres__set_up(weft_postgres *self, weft_postgres_setup *setup, void *argument);

/* `weft_postgres__set_up`, then records the baseline. May also give -ENOMEM or a wait's error. */
async int weft_postgres__set_up_baseline(weft_postgres *self, weft_postgres_setup *setup,
                                         void *argument);

/* The statements that return the session to its baseline, or NULL if none can. */
const char *weft_postgres__restore_sql(const weft_postgres *self);

#endif
