/* The ways to wait on a shared channel: as a task, as a thread, and as an arm of a select. */
#include "core/allocator.h"
#include "sync/select.h"
#include "thread/exchange.h"

static weft__party party_for(weft_shared_chan *chan, weft__side side, const void *item,
                             size_t size) {
    return (weft__party){.chan = chan, .side = side, .item = (void *)item, .size = size};
}

static int run_plain(int (*operation)(weft__party *), weft__party party) {
    int error = weft__party_check(&party, false);
    return error < 0 ? error : operation(&party);
}

int weft__shared_chan_try_send(weft_shared_chan *chan, const void *item, size_t size) {
    return run_plain(weft__party_try, party_for(chan, WEFT__SENDING, item, size));
}

int weft__shared_chan_try_recv(weft_shared_chan *chan, void *item, size_t size) {
    return run_plain(weft__party_try, party_for(chan, WEFT__RECEIVING, item, size));
}

int weft__shared_chan_blocking_send(weft_shared_chan *chan, const void *item, size_t size) {
    return run_plain(weft__party_block, party_for(chan, WEFT__SENDING, item, size));
}

int weft__shared_chan_blocking_recv(weft_shared_chan *chan, void *item, size_t size) {
    return run_plain(weft__party_block, party_for(chan, WEFT__RECEIVING, item, size));
}

/* A party, and the waiter of its task or arm. */
typedef struct waiting_party {
    weft__party party;
    weft__list waiter;
} waiting_party;

/* Both the message and a cancel lead here. The channel's lock decides which came first. */
static void end_wait(weft__waiter *waiter) {
    waiting_party *self = waiter->data;
    int result = weft__party_leave(&self->party);
    weft__wake(waiter, result == -EAGAIN ? -ECANCELED : result);
}

static void task_served(weft__message *message) {
    end_wait(weft__first_waiter(&WEFT__CONTAINER(message, waiting_party, party.message)->waiter));
}

static int attempt(weft__party *party) {
    int error = weft__cancelled() ? -ECANCELED : weft__party_check(party, false);
    if (error < 0)
        return error;
    error = weft__message_expect(&party->message, weft__current.loop, task_served);
    int result = error < 0 ? weft__party_try(party) : weft__party_join(party);
    if (result != -EAGAIN)
        weft__message_withdraw(&party->message);
    return result == -EAGAIN && error < 0 ? error : result;
}

WEFT_FRAME(int, shared_transfer) {
    waiting_party self;
};

static const weft__wait_kind waiting[] = {
    [WEFT__SENDING] = {.name = "weft_shared_chan_send", .cancel = end_wait},
    [WEFT__RECEIVING] = {.name = "weft_shared_chan_recv", .cancel = end_wait},
};

/* A racer only takes offers, as an arm does. */
static int transfer(waiting_party *self) {
    weft__party *party = &self->party;
    if (weft__running()->is_racer && weft__party_check(party, true) == 0)
        return weft__select_as_racer(
            party->side == WEFT__SENDING
                ? weft__on_shared_send(party->chan, party->item, party->size)
                : weft__on_shared_recv(party->chan, party->item, party->size));
    return weft__finish_or_park(attempt(party), &self->waiter, &waiting[party->side], self);
}

WEFT__RETRY(shared_transfer, transfer(&f->self))

static __attribute__((noinline)) int transfer_in_frame(weft_shared_chan *chan, weft__side side,
                                                       const void *item, size_t size) {
    return WEFT_START(shared_transfer, {.party = party_for(chan, side, item, size)});
}

/* An operation that does not have to wait needs neither a frame nor the loop's inbox. */
static int try_then_transfer(weft_shared_chan *chan, weft__side side, const void *item,
                             size_t size) {
    if (!weft__must_stop() && !weft__cancelled() && !weft__running()->is_racer &&
        weft__exchange_at_once(chan, side, (void *)item, size))
        return weft__finish(0);
    return transfer_in_frame(chan, side, item, size);
}

int weft__shared_chan_send(weft_shared_chan *chan, const void *item, size_t size) {
    return try_then_transfer(chan, WEFT__SENDING, item, size);
}

int weft__shared_chan_recv(weft_shared_chan *chan, void *item, size_t size) {
    return try_then_transfer(chan, WEFT__RECEIVING, item, size);
}

/* While an arm is enlisted, its `extra` is a `waiting_party`. */
static const weft__arm_kind arm_kinds[WEFT__SIDES];

static weft__party party_of(const weft__arm *arm) {
    weft__side side = (weft__side)(arm->kind - arm_kinds);
    return party_for(arm->object, side, arm->waiter.data, arm->item_size);
}

/* Only an attempt can tell: another thread could change any answer before it is used. */
static bool may_be_ready(const weft__arm *arm) {
    (void)arm;
    return true;
}

static int perform(const weft__arm *arm) {
    waiting_party *self = arm->extra;
    if (self)
        return weft__party_accept(&self->party);
    weft__party party = party_of(arm);
    int error = weft__party_check(&party, true);
    return error < 0 ? error : weft__party_try(&party);
}

static void arm_served(weft__message *message) {
    waiting_party *self = WEFT__CONTAINER(message, waiting_party, party.message);
    weft__wake(weft__first_waiter(&self->waiter), self->party.result);
}

static int enlist(weft__arm *arm, weft_loop *loop) {
    waiting_party *self = arm->extra;
    if (self) {
        weft__message_expect(&self->party.message, loop, arm_served);
        weft__party_rejoin(&self->party);
    } else {
        self = WEFT__NEW(waiting_party);
        *self = (waiting_party){.party = party_of(arm)};
        self->party.is_arm = true;
        int error = weft__message_expect(&self->party.message, loop, arm_served);
        if (error < 0) {
            WEFT__DELETE(waiting_party, self);
            return error;
        }
        weft__party_join(&self->party);
        arm->extra = self;
    }
    weft__list_append(&self->waiter, &arm->waiter.node);
    return 0;
}

static void withdraw(weft__arm *arm, weft_loop *loop) {
    (void)loop;
    waiting_party *self = arm->extra;
    if (!self)
        return;
    weft__party_leave(&self->party);
    WEFT__DELETE(waiting_party, self);
    arm->extra = NULL;
}

static const weft__arm_kind arm_kinds[WEFT__SIDES] = {
    {.is_ready = may_be_ready, .perform = perform, .enlist = enlist, .withdraw = withdraw},
    {.is_ready = may_be_ready, .perform = perform, .enlist = enlist, .withdraw = withdraw},
};

weft_arm weft__on_shared_send(weft_shared_chan *chan, const void *item, size_t size) {
    return weft__arm_new(&arm_kinds[WEFT__SENDING], chan, (void *)item, size);
}

weft_arm weft__on_shared_recv(weft_shared_chan *chan, void *item, size_t size) {
    return weft__arm_new(&arm_kinds[WEFT__RECEIVING], chan, item, size);
}
