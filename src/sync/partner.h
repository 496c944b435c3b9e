#ifndef WEFT_SYNC_PARTNER_H
#define WEFT_SYNC_PARTNER_H

#include "sync/generator.h"

/* Makes the emitter the running task's partner, if it is the only one, rests, and has no other
 * consumer. Firmware has neither this nor `weft__partner_step`. */
bool weft__partner_find(weft_generator *self);

/* `weft_generator_next` for a task that has a partner. It may suspend. */
int weft__partner_step(weft_generator *self, void *item);

/* Ends the partnership. It comes before any use of the lists of emitters. */
static inline void weft__partner_part(weft_generator *self) {
    if (!WEFT__HOSTED || !self->partner)
        return;
    if (self->partner->waiter.kind == &weft__resting)
        weft__list_append(&self->resting, &self->partner->waiter.node);
    self->partner = NULL;
}

#endif
