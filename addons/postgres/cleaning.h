/* What makes a connection fit for its next user. */
#ifndef WEFT_POSTGRES_CLEANING_H
#define WEFT_POSTGRES_CLEANING_H

#include "connection.h"

/* Whether the connection is not known to be lost, and has no statement, transaction or channel. */
bool weft_postgres__is_clean(const weft_postgres *self);

/* Makes the connection clean, or else marks it lost. No recovery task is running afterwards. */
async void weft_postgres__clean(weft_postgres *self);

/* From now on, each statement sets `is_used`. Returns 0 or -ENOMEM. */
int weft_postgres__watch_use(weft_postgres *self);

/* Drops the last user's error and notifications, and clears `is_used`. */
void weft_postgres__wipe(weft_postgres *self);

/* Whether an idle connection has input, which usually means that the server is closing it. */
bool weft_postgres__has_input(const weft_postgres *self);

#endif
