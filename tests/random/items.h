/*
 * The ledger of the items that pass through channels and generators. An item is a ticket, drawn as
 * its send begins. Senders and receivers are both served in the order in which they came, so the
 * tickets of the receives that succeed must rise with those of their items.
 */
#ifndef WEFT_TESTS_RANDOM_ITEMS_H
#define WEFT_TESTS_RANDOM_ITEMS_H

#include <stdbool.h>
#include <stddef.h>

void items_begin(void);

/* `route` is the channel or the generator. */
size_t new_item(const void *route);

/* The item's sender was told that it has gone. */
void mark_sent(size_t item);

void mark_received(const void *route, size_t item, size_t receive_ticket);

bool was_received(size_t item);

/* Checks the items of `route`, which nothing uses any more, and takes them off the ledger. */
void settle_items(const void *route);

/* Whether the running task is a call of a race. */
bool is_racing(void);

/* Exempts an item from the check of order. */
void mark_raced(size_t item);

#endif
