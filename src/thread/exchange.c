/*
 * An operation that cannot be done at once joins the queue of its side, and `settle` serves the
 * queues in order. Items are copied under the lock, so an item is always in exactly one place, and
 * a cancel finds its operation either done or untouched.
 *
 * Only its own loop can decide a select, so an arm is served with an offer instead: an item or a
 * place is set aside until the arm takes it or passes it on. So arms keep their place, and one item
 * wakes one of them.
 */
#include "thread/exchange.h"

#include "core/fork.h"
#include "core/simulation.h"
#include "core/wait.h"
#include "thread/spin.h"
#include "thread/workers.h"
#include <stdlib.h>

struct weft_shared_chan {
    weft__os_lock lock;
    /* Only a hint, for backing off. */
    atomic_bool is_locked;
    weft__list queues[WEFT__SIDES];
    size_t queued[WEFT__SIDES];
    size_t offers[WEFT__SIDES];
    /* Parties that will still take the lock. After a free, the last one destroys the channel. */
    size_t parties;
    /* A loop that has been posted a message, and is to be signalled after the unlock. */
    weft_loop *unaware;
    size_t item_size;
    size_t capacity;
    size_t count;
    size_t oldest;
    unsigned generation;
    bool closed;
    bool freed;
    char items[];
};

weft_shared_chan *weft_shared_chan_new(size_t item_size, size_t capacity) {
    size_t size;
    if (__builtin_mul_overflow(item_size, capacity, &size) ||
        size > PTRDIFF_MAX - sizeof(weft_shared_chan))
        return NULL;
    weft_shared_chan *chan = weft__follow_forks() == 0 ? malloc(sizeof *chan + size) : NULL;
    if (chan)
        *chan = (weft_shared_chan){.lock = WEFT__LOCK_INITIALIZER,
                                   .item_size = item_size,
                                   .capacity = capacity,
                                   .generation = weft__generation};
    return chan;
}

static bool is_inherited(const weft_shared_chan *chan) {
    return chan->generation != weft__generation;
}

/* A forked child has none of the threads at the other end, and would wait for them for ever. */
static void lock(weft_shared_chan *chan) {
    if (is_inherited(chan))
        weft__fatal("weft_shared_chan", "the channel was made before a fork",
                    ": make another in the child");
    if (atomic_load_explicit(&chan->is_locked, memory_order_relaxed))
        weft__back_off();
    weft__os_lock_take(&chan->lock);
    atomic_store_explicit(&chan->is_locked, true, memory_order_relaxed);
}

static void unlock(weft_shared_chan *chan) {
    weft_loop *unaware = chan->unaware;
    chan->unaware = NULL;
    atomic_store_explicit(&chan->is_locked, false, memory_order_relaxed);
    weft__os_lock_drop(&chan->lock);
    if (unaware)
        weft__inbox_signal(unaware);
}

static void unlock_or_destroy(weft_shared_chan *chan) {
    bool is_unused = chan->freed && chan->parties == 0;
    unlock(chan);
    if (!is_unused)
        return;
    weft__os_lock_destroy(&chan->lock);
    free(chan);
}

static weft__party *first(const weft_shared_chan *chan, weft__side side) {
    weft__node *node = weft__list_first(&chan->queues[side]);
    return node ? WEFT__CONTAINER(node, weft__party, node) : NULL;
}

static void dequeue(weft__party *party) {
    weft__list_remove(&party->node);
    party->chan->queued[party->side]--;
}

static void signal_now(weft_shared_chan *chan) {
    if (chan->unaware)
        weft__inbox_signal(chan->unaware);
    chan->unaware = NULL;
}

static void post(weft_shared_chan *chan, weft__message *message) {
    weft_loop *unaware = weft__message_post_quietly(message);
    if (!unaware)
        return;
    signal_now(chan);
    chan->unaware = unaware;
}

/* A party that is served as it joins has nobody to tell. One that spins is gone once it is told. */
static void serve(weft__party *party, int result) {
    weft_shared_chan *chan = party->chan;
    dequeue(party);
    party->result = result;
    if (party->served)
        weft__condition_signal(party->served);
    else if (party->is_waiting && atomic_exchange(&party->is_spinning, false))
        chan->parties--;
    else if (party->is_waiting)
        post(chan, &party->message);
}

static void serve_all(weft_shared_chan *chan, weft__side side, int result) {
    for (weft__party *party; (party = first(chan, side));)
        serve(party, result);
}

/* The free places for senders, or the items for receivers, those on offer included. */
static size_t supply(const weft_shared_chan *chan, weft__side side) {
    if (side == WEFT__SENDING)
        return chan->closed ? 0 : chan->capacity - chan->count;
    return chan->capacity > 0 ? chan->count : chan->queued[WEFT__SENDING];
}

static bool has_spare(const weft_shared_chan *chan, weft__side side) {
    return supply(chan, side) > chan->offers[side];
}

/* The index in `items` that lies `distance` after the oldest. */
static size_t index_at(const weft_shared_chan *chan, size_t distance) {
    size_t to_end = chan->capacity - chan->oldest;
    return distance < to_end ? chan->oldest + distance : distance - to_end;
}

static inline void transfer(weft_shared_chan *chan, weft__side side, void *item) {
    if (side == WEFT__SENDING) {
        char *place = chan->items + index_at(chan, chan->count++) * chan->item_size;
        weft__copy_item(place, item, chan->item_size);
    } else if (chan->capacity > 0) {
        weft__copy_item(item, chan->items + chan->oldest * chan->item_size, chan->item_size);
        chan->oldest = index_at(chan, 1);
        chan->count--;
    } else {
        weft__party *sender = first(chan, WEFT__SENDING);
        weft__copy_item(item, sender->item, chan->item_size);
        serve(sender, 0);
    }
}

static bool serve_next(weft_shared_chan *chan, weft__side side) {
    weft__party *party = first(chan, side);
    if (!party || !has_spare(chan, side))
        return false;
    if (party->is_arm) {
        party->has_offer = true;
        chan->offers[side]++;
    } else {
        transfer(chan, party->side, party->item);
    }
    serve(party, 0);
    return true;
}

static void serve_queues(weft_shared_chan *chan) {
    int ending = chan->freed ? -EBADF : -EPIPE;
    if (chan->closed)
        serve_all(chan, WEFT__SENDING, ending);
    while (serve_next(chan, WEFT__RECEIVING) || serve_next(chan, WEFT__SENDING))
        continue;
    if (chan->closed && chan->count == 0)
        serve_all(chan, WEFT__RECEIVING, ending);
}

static inline void settle(weft_shared_chan *chan) {
    if (chan->queued[WEFT__SENDING] > 0 || chan->queued[WEFT__RECEIVING] > 0)
        serve_queues(chan);
}

void weft_shared_chan_close(weft_shared_chan *chan) {
    if (is_inherited(chan))
        return;
    lock(chan);
    chan->closed = true;
    settle(chan);
    unlock(chan);
}

void weft_shared_chan_free(weft_shared_chan *chan) {
    if (!chan || is_inherited(chan))
        return;
    lock(chan);
    chan->closed = chan->freed = true;
    chan->count = 0;
    settle(chan);
    unlock_or_destroy(chan);
}

static void enqueue(weft__party *party) {
    party->result = -EAGAIN;
    weft__list_append(&party->chan->queues[party->side], &party->node);
    party->chan->queued[party->side]++;
    settle(party->chan);
}

/* Does the operation if it can, and otherwise queues the party. A settled channel has nothing to
 * spare for a side whose queue is not empty, so nobody is overtaken. */
static inline void begin(weft__party *party) {
    weft_shared_chan *chan = party->chan;
    if (party->is_arm || !has_spare(chan, party->side)) {
        enqueue(party);
        return;
    }
    party->result = 0;
    transfer(chan, party->side, party->item);
    settle(chan);
}

static void drop_offer(weft__party *party) {
    party->chan->offers[party->side] -= party->has_offer;
    party->has_offer = false;
}

bool weft__exchange_at_once(weft_shared_chan *chan, weft__side side, void *item, size_t size) {
    lock(chan);
    bool is_possible = size == chan->item_size && has_spare(chan, side);
    if (is_possible) {
        transfer(chan, side, item);
        settle(chan);
    }
    unlock(chan);
    return is_possible;
}

int weft__party_check(const weft__party *party, bool in_select) {
    if (party->size != party->chan->item_size)
        return -EINVAL;
    return in_select && party->side == WEFT__SENDING && party->chan->capacity == 0 ? -ENOTSUP : 0;
}

int weft__party_try(weft__party *party) {
    lock(party->chan);
    begin(party);
    if (party->result == -EAGAIN)
        dequeue(party);
    unlock(party->chan);
    return party->result;
}

static void interrupt(void *argument) {
    weft__party *party = argument;
    lock(party->chan);
    if (party->result == -EAGAIN)
        serve(party, -ECANCELED);
    unlock(party->chan);
}

/* A cancel takes the pool's lock and then the channel's, so the channel's is let go meanwhile. */
static void set_interrupt(weft__party *party, void (*function)(void *argument)) {
    if (!weft__in_job())
        return;
    unlock(party->chan);
    weft__job_on_cancel(function, party);
    lock(party->chan);
}

static void block_until_served(weft__party *party) {
    weft__condition served = WEFT__CONDITION_INITIALIZER;
    party->served = &served;
    party->chan->parties++;
    set_interrupt(party, interrupt);
    /* A sender that waits for its receive may have made an offer to an arm. */
    signal_now(party->chan);
    while (party->result == -EAGAIN)
        weft__condition_wait(&served, &party->chan->lock);
    set_interrupt(party, NULL);
    party->chan->parties--;
    party->served = NULL;
    weft__condition_destroy(&served);
}

int weft__party_block(weft__party *party) {
    if (weft_blocking_cancelled())
        return -ECANCELED;
    /* A simulation has one thread, so nobody could serve the party meanwhile. */
    if (weft__simulated)
        return weft__party_try(party) == -EAGAIN ? -ENOTSUP : party->result;
    lock(party->chan);
    begin(party);
    if (party->result == -EAGAIN)
        block_until_served(party);
    unlock_or_destroy(party->chan);
    return party->result;
}

int weft__party_join(weft__party *party) {
    weft_shared_chan *chan = party->chan;
    lock(chan);
    party->is_waiting = party->is_arm;
    begin(party);
    int result = party->is_arm ? -EAGAIN : party->result;
    party->is_waiting = result == -EAGAIN;
    chan->parties += party->is_waiting;
    bool spins = party->is_waiting && !party->is_arm && weft__spin_may_pay();
    atomic_store_explicit(&party->is_spinning, spins, memory_order_relaxed);
    unlock(chan);
    if (!spins)
        return result;
    weft__spin_while(&party->is_spinning);
    return atomic_exchange(&party->is_spinning, false) ? -EAGAIN : party->result;
}

int weft__party_accept(weft__party *party) {
    weft_shared_chan *chan = party->chan;
    lock(chan);
    drop_offer(party);
    /* A sender may have been cancelled since the offer, or the channel closed. */
    int result = supply(chan, party->side) > 0 ? 0 : -EAGAIN;
    if (result == 0)
        transfer(chan, party->side, party->item);
    settle(chan);
    unlock(chan);
    return result;
}

void weft__party_rejoin(weft__party *party) {
    lock(party->chan);
    enqueue(party);
    unlock(party->chan);
}

int weft__party_leave(weft__party *party) {
    weft_shared_chan *chan = party->chan;
    lock(chan);
    if (party->result == -EAGAIN)
        dequeue(party);
    drop_offer(party);
    settle(chan);
    chan->parties--;
    unlock_or_destroy(chan);
    weft__message_withdraw(&party->message);
    return party->result;
}
