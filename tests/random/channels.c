/* Steps on channels and events, singly and as the arms of a select. */
#include "random/items.h"
#include "random/steps.h"

enum {
    MOST_CHANNELS = 3,
    EVENTS = 2
};

typedef struct channel {
    weft_chan *handle;
    long capacity;
    /* Sends less receives. Until every decided wait has returned, it may be too high or too low. */
    long count;
    /* Tickets, or SIZE_MAX: of the close, and of the first receive that was told of it. */
    size_t closed_at;
    size_t drained_at;
    size_t last_receive;
    /* Items that the losers of races have put back, which need no room and may follow the end. */
    long returned;
} channel;

typedef struct event {
    weft_event handle;
    bool is_set;
    /* A ticket. */
    size_t cleared_at;
} event;

static channel channels[MOST_CHANNELS];
static size_t channel_count;
static event events[EVENTS];

static channel *pick_channel(void) {
    return &channels[below(channel_count)];
}

static bool is_closed(const channel *self) {
    return self->closed_at != SIZE_MAX;
}

/* A sender and a receiver that both wait are found from the receiver's side. */
static bool can_send(const waiting *wait, const void *object) {
    const channel *self = object;
    (void)wait;
    return is_closed(self) || self->count < self->capacity;
}

static bool can_receive(const waiting *wait, const void *object) {
    const channel *self = object;
    return is_closed(self) || self->count > 0 || another_waits(wait, can_send, self);
}

static bool was_set(const waiting *wait, const void *object) {
    const event *self = object;
    return self->is_set || self->cleared_at > wait->ticket;
}

/* With no other wait on the channel, its count is exact even while tasks are ready. */
static bool is_settled(const channel *self, const waiting *wait) {
    return !another_waits(wait, can_send, self) && !another_waits(wait, can_receive, self);
}

static void account_send(channel *self, size_t item, int result) {
    if (result == 0) {
        require(item < self->closed_at, "a closed channel took an item");
        mark_sent(item);
        self->count++;
    }
    require(result != -EPIPE || is_closed(self), "an open channel refused an item");
}

static void account_receive(channel *self, size_t item, size_t ticket, int result) {
    if (result == 0) {
        mark_received(self, item, ticket);
        self->count--;
        self->last_receive = ticket > self->last_receive ? ticket : self->last_receive;
    } else if (result == -EPIPE) {
        require(is_closed(self), "an open channel reported its end");
        /* A racer may have let later receives go first. */
        ticket = is_racing() ? next_ticket() : ticket;
        self->drained_at = ticket < self->drained_at ? ticket : self->drained_at;
    }
    if (result < 0 && item != 0) {
        require(is_racing(), "a failed receive took item %zu", item);
        mark_raced(item);
        self->returned++;
    }
    require(self->last_receive < self->drained_at || self->returned > 0,
            "a channel reported its end before an item");
}

static int try_receive(channel *self) {
    size_t item = 0;
    int result = weft_chan_try_recv(self->handle, &item);
    account_receive(self, item, next_ticket(), result);
    if (result == -EAGAIN && is_settled(self, NULL))
        require(!can_receive(NULL, self), "a channel that was ready gave -EAGAIN");
    return result;
}

static int try_send(channel *self) {
    size_t item = new_item(self);
    int result = weft_chan_try_send(self->handle, &item);
    account_send(self, item, result);
    if (result == -EAGAIN && is_settled(self, NULL))
        require(!can_send(NULL, self), "a channel that was ready gave -EAGAIN");
    return result;
}

void channels_begin(void) {
    channel_count = 1 + below(MOST_CHANNELS);
    for (size_t i = 0; i < channel_count; i++) {
        size_t capacity = one_in(3) ? 0 : 1 + below(3);
        channels[i] = (channel){.handle = weft_chan_new(sizeof(size_t), capacity),
                                .capacity = (long)capacity,
                                .closed_at = SIZE_MAX,
                                .drained_at = SIZE_MAX};
        require(channels[i].handle, "out of memory");
    }
    for (size_t i = 0; i < EVENTS; i++)
        events[i] = (event){0};
}

void channels_end(void) {
    for (channel *self = channels; self < channels + channel_count; self++) {
        require(self->count <= self->capacity + self->returned,
                "more items are missing than a buffer can hold");
        while (try_receive(self) == 0)
            record(0, LEFT_IN_BUFFER, DONE);
        settle_items(self);
        weft_chan_free(self->handle);
        self->handle = NULL;
    }
}

async void send_item(scope *here) {
    channel *self = pick_channel();
    size_t item = new_item(self);
    waiting *wait = begin_wait_for(here, SEND, can_send, self);
    int result = await weft_chan_send(self->handle, &item);
    account_send(self, item, result);
    end_wait(wait, result);
}

async void receive_item(scope *here) {
    channel *self = pick_channel();
    size_t item = 0;
    waiting *wait = begin_wait_for(here, RECV, can_receive, self);
    int result = await weft_chan_recv(self->handle, &item);
    account_receive(self, item, wait->ticket, result);
    end_wait(wait, result);
}

async void try_channel(scope *here) {
    if (one_in(2))
        record(here->task->id, TRY_SEND, outcome_of(try_send(pick_channel())));
    else
        record(here->task->id, TRY_RECV, outcome_of(try_receive(pick_channel())));
}

/* It mostly holds back, since a closed channel is of little use to the rest of the run. */
async void close_channel(scope *here) {
    (void)here;
    channel *self = pick_channel();
    if (!one_in(3))
        return;
    if (!is_closed(self))
        self->closed_at = next_ticket();
    weft_chan_close(self->handle);
}

async void wait_for_event(scope *here) {
    event *self = &events[below(EVENTS)];
    waiting *wait = begin_wait_for(here, EVENT_WAIT, was_set, self);
    int result = await weft_event_wait(&self->handle);
    require(result < 0 || was_set(wait, self), "a wait ended although its event was not set");
    end_wait(wait, result);
}

/* Half the time it clears the event at once, which must not take the wake back. */
async void change_event(scope *here) {
    (void)here;
    event *self = &events[below(EVENTS)];
    weft_event_set(&self->handle);
    self->is_set = one_in(2);
    if (!self->is_set) {
        weft_event_clear(&self->handle);
        self->cleared_at = next_ticket();
    }
}

typedef struct arm {
    operation kind;
    channel *channel;
    event *event;
    size_t item;
    int64_t deadline;
} arm;

static weft_arm draw_arm(arm *self, waiting *wait) {
    static const operation kinds[] = {ARM_SEND, ARM_SEND,  ARM_SEND,     ARM_RECV,   ARM_RECV,
                                      ARM_RECV, ARM_EVENT, ARM_DEADLINE, ARM_DEFAULT};
    *self = (arm){.kind = kinds[below(sizeof kinds / sizeof kinds[0])]};
    self->channel = pick_channel();
    self->event = &events[below(EVENTS)];
    switch (self->kind) {
    case ARM_SEND:
        self->item = new_item(self->channel);
        add_reason(wait, can_send, self->channel);
        return weft_on_send(self->channel->handle, &self->item);
    case ARM_RECV:
        add_reason(wait, can_receive, self->channel);
        return weft_on_recv(self->channel->handle, &self->item);
    case ARM_EVENT:
        add_reason(wait, was_set, self->event);
        return weft_on_event(&self->event->handle);
    case ARM_DEADLINE:
        self->deadline = weft_now() + some_duration();
        wait->until = self->deadline < wait->until ? self->deadline : wait->until;
        return weft_on_deadline(self->deadline - weft_now());
    default:
        wait->until = weft_now();
        return weft_on_default();
    }
}

/* An arm that was not chosen counts as cancelled: it must have had no effect. */
static void account_arm(const arm *self, const waiting *wait, int result) {
    if (self->kind == ARM_SEND)
        account_send(self->channel, self->item, result);
    else if (self->kind == ARM_RECV)
        account_receive(self->channel, self->item, wait->ticket, result);
    else if (self->kind == ARM_EVENT && result == 0)
        require(was_set(wait, self->event), "a select chose an event that was not set");
    else if (self->kind == ARM_DEADLINE && result == 0)
        require(is_on_time(self->deadline), "a select chose a deadline at the wrong time");
}

/* Whether the arm is known to be ready, so that a default must not be chosen. */
static bool is_surely_ready(const arm *self, const waiting *wait) {
    if (self->kind == ARM_SEND || self->kind == ARM_RECV)
        return is_settled(self->channel, wait) &&
               (self->kind == ARM_SEND ? can_send : can_receive)(wait, self->channel);
    if (self->kind == ARM_EVENT)
        return self->event->is_set;
    return self->kind == ARM_DEADLINE && self->deadline == weft_now();
}

async void select_arms(scope *here) {
    arm models[MOST_REASONS];
    weft_arm arms[MOST_REASONS];
    size_t count = 1 + below(MOST_REASONS);
    waiting *wait = begin_wait(here, SELECT);
    bool has_ready_arm = false;
    for (size_t i = 0; i < count; i++) {
        arms[i] = draw_arm(&models[i], wait);
        has_ready_arm |= is_surely_ready(&models[i], wait);
    }
    size_t chosen = SIZE_MAX;
    int result = await weft_select(&chosen, arms, count);
    require(result == -ECANCELED ? chosen == count : chosen < count, "a select chose arm %zu",
            chosen);
    for (size_t i = 0; i < count; i++)
        account_arm(&models[i], wait, i == chosen ? result : -ECANCELED);
    if (chosen < count) {
        record(here->task->id, models[chosen].kind, outcome_of(result));
        require(models[chosen].kind != ARM_DEFAULT || !has_ready_arm || is_racing(),
                "a select chose its default over an arm that was ready");
    }
    end_wait(wait, result);
}
