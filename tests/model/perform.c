/*
 * Makes the calls of a wait. A race or a timeout takes written calls, so the macros write each
 * form once for every operation.
 */
#include "model/wait.h"

#define CALL_READ(c) weft_read((c)->source->stream, (c)->into.bytes, (c)->size)
#define CALL_READ_LINE(c) weft_read_line((c)->source->stream, (c)->into.bytes, (c)->size)
#define CALL_READ_EXACT(c) weft_read_exact((c)->source->stream, (c)->into.bytes, (c)->size)
#define CALL_READ_ALL(c) weft_read_all((c)->source->stream, (c)->into.text, SIZE_MAX / 2)
#define CALL_RECEIVE(c) weft_chan_recv((c)->source->chan, (c)->into.item)
#define CALL_SEND(c) weft_chan_send((c)->source->chan, &(c)->size)
#define CALL_ACQUIRE(c) weft_semaphore_acquire(&(c)->source->permits)
#define CALL_ACCEPT(c) weft_accept((c)->source->listener, (c)->into.stream)
#define CALL_CONNECT(c) weft_connect_address((c)->into.stream, &(c)->source->address, NULL)
#define CALL_SELECT(c) weft_select(&(c)->chosen, (c)->arms, (c)->part_count)

/* Awaits `FORM(CALL_READ)` or the like, whichever `what` names, and returns its result. */
#define RETURN_AWAITED(FORM, what)                                                                 \
    switch (what) {                                                                                \
    case READ:                                                                                     \
        return await FORM(CALL_READ);                                                              \
    case READ_LINE:                                                                                \
        return await FORM(CALL_READ_LINE);                                                         \
    case READ_EXACT:                                                                               \
        return await FORM(CALL_READ_EXACT);                                                        \
    case READ_ALL:                                                                                 \
        return await FORM(CALL_READ_ALL);                                                          \
    case RECEIVE:                                                                                  \
        return await FORM(CALL_RECEIVE);                                                           \
    case SEND:                                                                                     \
        return await FORM(CALL_SEND);                                                              \
    case ACQUIRE:                                                                                  \
        return await FORM(CALL_ACQUIRE);                                                           \
    case ACCEPT:                                                                                   \
        return await FORM(CALL_ACCEPT);                                                            \
    case CONNECT:                                                                                  \
        return await FORM(CALL_CONNECT);                                                           \
    default:                                                                                       \
        return await FORM(CALL_SELECT);                                                            \
    }

#define ALONE(CALL) CALL(self)
#define TIMED(CALL) weft_timeout(self->duration, CALL(self->parts))
#define BOTH_DIRECT(CALL) weft_race(&self->chosen, CALL(first), CALL(second))
#define FIRST_DIRECT(CALL) weft_race(&self->chosen, CALL(first), perform(second))
#define SECOND_DIRECT(CALL) weft_race(&self->chosen, perform(first), CALL(second))
#define FIRST_TIMED(CALL)                                                                          \
    weft_race(&self->chosen, weft_timeout(first->duration, CALL(first->parts)), perform(second))

static async long perform(call *self);

/* Each of these functions marks its call as under way with nothing in between that could suspend:
 * from then on, the call's handles may be closed. */
static async long perform_race(call *self) {
    call *first = &self->parts[0];
    call *second = &self->parts[1];
    self->phase = UNDER_WAY;
    if (first->is_direct && second->is_direct)
        RETURN_AWAITED(BOTH_DIRECT, first->operation)
    if (first->is_direct && first->operation == TIMEOUT)
        RETURN_AWAITED(FIRST_TIMED, first->parts->operation)
    if (first->is_direct)
        RETURN_AWAITED(FIRST_DIRECT, first->operation)
    if (second->is_direct)
        RETURN_AWAITED(SECOND_DIRECT, second->operation)
    if (self->part_count == 2)
        return await weft_race(&self->chosen, perform(first), perform(second));
    return await weft_race(&self->chosen, perform(first), perform(second), perform(second + 1));
}

static async long perform_timeout(call *self) {
    self->phase = UNDER_WAY;
    if (self->parts->is_direct)
        RETURN_AWAITED(TIMED, self->parts->operation)
    return await weft_timeout(self->duration, perform(self->parts));
}

static async long perform(call *self) {
    /* A loser that went on yielding would be one that awaits in its cleanup. */
    for (size_t i = 0; i < self->yields_first && !weft_cancelled(); i++)
        await weft_yield();
    defer self->phase = RETURNED;
    if (self->operation == RACE)
        return await perform_race(self);
    if (self->operation == TIMEOUT)
        return await perform_timeout(self);
    self->phase = UNDER_WAY;
    if (self->operation == PAUSE)
        return await weft_sleep(self->duration);
    RETURN_AWAITED(ALONE, self->operation)
}

async void run_wait(waiting *self) {
    weft_scope_begin(&self->scope);
    self->result = await perform(self->calls);
    weft_scope_end(&self->scope);
    note("  the wait gives %ld", self->result);
    weft_event_set(&self->has_ended);
}

bool supply_wait(const waiting *self, const source *from, weft_group *helpers) {
    note("  supply source %zu", from->number);
    bool has_arrived = true;
    for (size_t i = 0; i < self->call_count; i++) {
        if (self->calls[i].source == from)
            has_arrived &= from->kind->supply(&self->calls[i], helpers);
    }
    return has_arrived;
}

async void expect_end(waiting *self) {
    await weft_timeout(PATIENCE, weft_event_wait(&self->has_ended));
    if (weft_event_is_set(&self->has_ended))
        return;
    const char *name = name_of(self->calls);
    require(!self->was_closed_under_way, CLOSING "%s still waits after the close", name);
    violated(ONCE "%s still waits after its %s", name, self->was_cancelled ? "cancel" : "input");
}
