/* Getting a connection back from a statement that nobody waits for any more. */
#ifndef WEFT_POSTGRES_RECOVERY_H
#define WEFT_POSTGRES_RECOVERY_H

#include "connection.h"

/* Spawns a task that ends the running statement and, with `rolls_back`, any open transaction. */
void weft_postgres__abandon(weft_postgres *self, bool rolls_back);

/* Waits until the connection is ready for a statement, or lost. Returns 0 or -ECANCELED. */
async int weft_postgres__settle(weft_postgres *self);

bool weft_postgres__in_transaction(const weft_postgres *self);

#endif
