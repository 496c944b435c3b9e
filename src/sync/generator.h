/* What a generator shares with a coroutine, which is one with a loop of its own. */
#ifndef WEFT_SYNC_GENERATOR_H
#define WEFT_SYNC_GENERATOR_H

#include "core/wait.h"
#include <weft/generator.h>

struct weft_generator {
    weft__group tasks;
    /* The captured call, until it starts. */
    weft__frame *call;
    size_t item_size;
    /* Each consumer's data is where it wants an item, or NULL to drop it. */
    weft__list consumers;
    /* Emitters whose item, their data, has no consumer yet; and those whose item was taken. */
    weft__list offering;
    weft__list resting;
    /* The only emitter, while it and `borrower` take turns on the borrower's stack and nothing else
     * uses the generator. It rests in no list. */
    weft__task *partner;
    /* The task that was last lent an item. `loan` waits in the loop's `loans` for it to end. */
    weft__task *borrower;
    weft__waiter loan;
    /* The borrower may still be using the item, so its emitter rests and no other is handed over.
     */
    bool is_lent;
    long result;
    bool has_ended;
};

/* The waits of the emitters in the two lists. */
extern const weft__wait_kind weft__offering;
extern const weft__wait_kind weft__resting;

/* Hosted systems map nothing at the lowest addresses, so small numbers are no pointers. */
static inline bool weft__may_point(const char *item, size_t size) {
    for (uintptr_t word; size >= sizeof word; item += sizeof word, size -= sizeof word) {
        __builtin_memcpy(&word, item, sizeof word);
        if (word > (WEFT__HOSTED ? 0xffff : 0))
            return true;
    }
    return false;
}

void weft__generator_set_borrower(weft_generator *self, weft__task *task);

/* Hands the items on offer to the consumers that wait, or else sets the emitters going. */
void weft__generator_serve(weft_generator *self);

/* Takes an item for the running task, or parks it until there is one. */
int weft__generator_wait(weft_generator *self, void *item);

/* Starts the call on `loop`, unless it has started. */
void weft__generator_start(weft_generator *self, weft_loop *loop);

/* Takes an item that is on offer for `task`, or for a driver if that is NULL, into `item` unless
 * that is NULL, or gives -EPIPE at the end. Otherwise sets the generator going and gives -EAGAIN.
 */
int weft__generator_poll(weft_generator *self, weft__task *task, void *item);

#endif
