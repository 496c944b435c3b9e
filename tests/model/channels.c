/* Channels, with and without a buffer. The far end is plain code, or a helper that may race too. */
#include "model/wait.h"

static async void open_channel(source *self) {
    size_t capacity = one_in(2) ? 0 : 1 + below(3);
    self->chan = weft_chan_new(sizeof(size_t), capacity);
    require(self->chan, SETUP "out of memory");
    note("  source %zu is a channel of capacity %zu", self->number, capacity);
}

static bool wants_race(void) {
    return one_in(4) && may_use(RACES);
}

/* Nothing but the end of the step may stop a helper. */
static bool has_stopped(long error) {
    require(error == 0 || (error == -ECANCELED && weft_cancelled()),
            ERRORS "the far end of a channel got error %ld", error);
    return error < 0;
}

/* An inbox carries the numbers from 1 up. */
static async void send_owed(source *self, bool races) {
    for (; self->owed > 0; self->owed--) {
        size_t item = self->given + 1;
        long error = races ? await weft_race(NULL, weft_chan_send(self->chan, &item),
                                             weft_sleep(WEFT_FOREVER))
                           : await weft_chan_send(self->chan, &item);
        if (has_stopped(error))
            break;
        self->given++;
    }
    self->owed = 0;
}

static bool try_to_send(source *self) {
    size_t item = self->given + 1;
    bool is_sent = self->owed == 0 && weft_chan_try_send(self->chan, &item) == 0;
    self->given += is_sent;
    return is_sent;
}

static void have_sent(source *self, weft_group *helpers) {
    if (self->owed++ == 0)
        weft_spawn(helpers, send_owed(self, wants_race()));
}

static void feed_inbox(source *self, weft_group *helpers) {
    if (one_in(2) || !try_to_send(self))
        have_sent(self, helpers);
}

static bool supply_inbox(const call *wanting, weft_group *helpers) {
    source *self = wanting->source;
    if (self->given == self->taken && !try_to_send(self))
        have_sent(self, helpers);
    return self->given > self->taken;
}

static void take_item(source *self, size_t item) {
    self->taken++;
    require(item == self->taken, ONCE "a channel gave item %zu in place of item %zu", item,
            self->taken);
    require(item <= self->given, ONCE "item %zu arrived, though its send failed", item);
}

static void take_received(const call *winner, long result) {
    require(result == 0, ERRORS "%s gave %ld", name_of(winner), result);
    take_item(winner->source, *winner->into.item);
}

static async void finish_inbox(source *self) {
    size_t item;
    while (weft_chan_try_recv(self->chan, &item) == 0)
        take_item(self, item);
    require(self->taken == self->given, ONCE "a channel lost item %zu", self->taken + 1);
    weft_chan_free(self->chan);
}

const source_kind inbox_kind = {.first = RECEIVE,
                                .last = RECEIVE,
                                .open = open_channel,
                                .feed = feed_inbox,
                                .supply = supply_inbox,
                                .take = take_received,
                                .finish = finish_inbox};

/* Each send to an outbox has an item of its own, so one from a loser stands out. */
static void keep_received(source *self, size_t item) {
    require(self->taken < MOST_ENTRIES, ONCE "a channel gives items without end");
    self->received_items[self->taken++] = item;
}

static async void receive_owed(source *self, bool races) {
    for (; self->owed > 0; self->owed--) {
        size_t item = 0;
        long error = races ? await weft_race(NULL, weft_sleep(WEFT_FOREVER),
                                             weft_chan_recv(self->chan, &item))
                           : await weft_chan_recv(self->chan, &item);
        if (has_stopped(error))
            break;
        keep_received(self, item);
    }
    self->owed = 0;
}

static bool try_to_receive(source *self) {
    size_t item;
    if (self->owed > 0 || weft_chan_try_recv(self->chan, &item) < 0)
        return false;
    keep_received(self, item);
    return true;
}

static void have_received(source *self, weft_group *helpers, size_t count) {
    if (self->owed == 0)
        weft_spawn(helpers, receive_owed(self, wants_race()));
    self->owed += count;
}

static void feed_outbox(source *self, weft_group *helpers) {
    if (one_in(2) || !try_to_receive(self))
        have_received(self, helpers, 1);
}

static bool supply_outbox(const call *wanting, weft_group *helpers) {
    have_received(wanting->source, helpers, MOST_ENTRIES);
    return false;
}

static void take_sent(const call *winner, long result) {
    require(result == 0, ERRORS "%s gave %ld", name_of(winner), result);
    winner->source->sent_items[winner->source->given++] = winner->size;
}

static void audit_outbox(source *self) {
    for (size_t i = 0; i < self->taken; i++)
        require(i < self->given && self->received_items[i] == self->sent_items[i],
                LOSERS "an item arrived in the place of a send that did not win");
}

static async void finish_outbox(source *self) {
    while (try_to_receive(self))
        continue;
    audit_outbox(self);
    require(self->taken == self->given, ONCE "an item that was sent did not arrive");
    weft_chan_free(self->chan);
}

const source_kind outbox_kind = {.first = SEND,
                                 .last = SEND,
                                 .open = open_channel,
                                 .feed = feed_outbox,
                                 .supply = supply_outbox,
                                 .take = take_sent,
                                 .audit = audit_outbox,
                                 .finish = finish_outbox};
