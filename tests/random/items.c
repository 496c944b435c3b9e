#include "random/items.h"

#include "core/runtime.h"
#include "random/record.h"
#include <string.h>

typedef struct entry {
    const void *route;
    bool was_sent;
    /* A racer sent or received it, and may have lost its place in the queue to let a rival lead. */
    bool was_raced;
    size_t receive_ticket;
} entry;

static entry ledger[MOST_TICKETS];
static size_t newest;

void items_begin(void) {
    memset(ledger, 0, (newest + 1) * sizeof ledger[0]);
    newest = 0;
}

bool is_racing(void) {
    return weft__running() && weft__running()->is_racer;
}

void mark_raced(size_t item) {
    ledger[item].was_raced = true;
}

size_t new_item(const void *route) {
    newest = next_ticket();
    ledger[newest].route = route;
    ledger[newest].was_raced = is_racing();
    return newest;
}

void mark_sent(size_t item) {
    ledger[item].was_sent = true;
}

void mark_received(const void *route, size_t item, size_t receive_ticket) {
    require(item <= newest && ledger[item].route == route, "item %zu came from nowhere", item);
    require(ledger[item].receive_ticket == 0, "item %zu was delivered twice", item);
    ledger[item].receive_ticket = receive_ticket;
    ledger[item].was_raced |= is_racing();
}

bool was_received(size_t item) {
    return ledger[item].receive_ticket != 0;
}

void settle_items(const void *route) {
    size_t previous = 0;
    for (size_t item = 1; item <= newest; item++) {
        entry *own = &ledger[item];
        if (own->route != route)
            continue;
        own->route = NULL;
        if (!own->was_sent) {
            require(own->receive_ticket == 0, "item %zu was delivered, but its send failed", item);
            continue;
        }
        require(own->receive_ticket != 0, "item %zu was lost", item);
        if (own->was_raced)
            continue;
        require(own->receive_ticket > previous, "item %zu overtook an older one", item);
        previous = own->receive_ticket;
    }
}
