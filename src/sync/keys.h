/* Tables of waiters by their `key`. */
#ifndef WEFT_SYNC_KEYS_H
#define WEFT_SYNC_KEYS_H

#include "core/runtime.h"

void weft__key_add(weft__key_table *table, weft__waiter *waiter);
void weft__key_remove(weft__key_table *table, weft__waiter *waiter);

/* Wakes the waiters of `key` with 0, and returns how many there were. */
size_t weft__key_wake(weft__key_table *table, uint64_t key);

#endif
