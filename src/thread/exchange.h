/* The state of a shared channel, apart from the ways to wait on it. */
#ifndef WEFT_THREAD_EXCHANGE_H
#define WEFT_THREAD_EXCHANGE_H

#include "os/thread.h"
#include "thread/inbox.h"
#include <weft/shared_channel.h>

typedef enum weft__side {
    WEFT__SENDING,
    WEFT__RECEIVING,
    WEFT__SIDES
} weft__side;

/* One send or receive. The caller sets the first five members, and zeroes the rest. */
typedef struct weft__party {
    weft_shared_chan *chan;
    weft__side side;
    void *item;
    size_t size;
    /* The party is an arm, whose select may choose another, so it only gets offers. */
    bool is_arm;

    /* How a blocked thread learns that it has been served. */
    weft__condition *served;
    /* How a loop learns that the party has been served, if `is_waiting`. */
    weft__message message;
    bool is_waiting;
    /* The party watches this in place of the message. Whoever clears it first decides which. */
    _Atomic bool is_spinning;
    /* -EAGAIN while the party is queued, and 0 for an arm that has an offer. */
    int result;
    bool has_offer;
    weft__node node;
} weft__party;

/* Does an operation for which the channel has a place or an item to spare, and so needs no party.
 * Returns false, with nothing done, for any other. */
bool weft__exchange_at_once(weft_shared_chan *chan, weft__side side, void *item, size_t size);

/* Returns 0, or why the operation can never be done. The calls below take only one that passes. */
int weft__party_check(const weft__party *party, bool in_select);

/* Does the operation if that takes no waiting, and returns its result; or -EAGAIN. */
int weft__party_try(weft__party *party);

/* Does the operation, blocking the thread until it can, and returns its result; or, in a job that
 * is cancelled first, -ECANCELED. */
int weft__party_block(weft__party *party);

/* Does the operation and returns its result, or queues the party and returns -EAGAIN. Then its
 * message, which must be expected, tells when it is served, and the channel stays in memory until
 * `weft__party_leave`. An arm is always queued, or has its message posted. */
int weft__party_join(weft__party *party);

/* For an arm whose message has come: does what it was offered and returns the result. If that is no
 * longer possible it returns -EAGAIN, and `weft__party_rejoin` queues the arm again. */
int weft__party_accept(weft__party *party);
void weft__party_rejoin(weft__party *party);

/* Withdraws the party, its offer and its message. Returns its result, or -EAGAIN if it had none. */
int weft__party_leave(weft__party *party);

#endif
