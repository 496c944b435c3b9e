/* Draws the calls of a wait. */
#include "model/wait.h"

#include <stdlib.h>

enum {
    MOST_DEPTH = 3
};

typedef struct drawing {
    waiting *wait;
    source *sources;
    size_t source_count;
    timers allowed;
} drawing;

const char *name_of(const call *named) {
    static const char *const names[OPERATION_COUNT] = {
        [READ] = "weft_read",
        [READ_LINE] = "weft_read_line",
        [READ_EXACT] = "weft_read_exact",
        [READ_ALL] = "weft_read_all",
        [RECEIVE] = "weft_chan_recv",
        [SEND] = "weft_chan_send",
        [ACQUIRE] = "weft_semaphore_acquire",
        [ACCEPT] = "weft_accept",
        [CONNECT] = "weft_connect_address",
        [PAUSE] = "weft_sleep",
        [SELECT] = "weft_select",
        [RACE] = "weft_race",
        [TIMEOUT] = "weft_timeout",
    };
    static const char *const arm_names[OPERATION_COUNT] = {
        [READ] = "weft_on_read",     [RECEIVE] = "weft_on_recv",   [SEND] = "weft_on_send",
        [ACCEPT] = "weft_on_accept", [PAUSE] = "weft_on_deadline",
    };
    bool is_arm = named->whole && named->whole->operation == SELECT;
    return (is_arm ? arm_names : names)[named->operation];
}

static int64_t some_duration(const drawing *from) {
    if (from->allowed != ANY_TIMERS || one_in(2))
        return WEFT_FOREVER;
    return WEFT_US(below(4) * 20);
}

static source *some_source(const drawing *from) {
    return &from->sources[below(from->source_count)];
}

static output output_for(waiting *owner, call *self) {
    variables *pointers = owner->shares_pointers ? &owner->shared : &self->own;
    output into = {.bytes = owner->shared_bytes,
                   .item = owner->shared_bytes ? &owner->shared.item : &self->own.item,
                   .stream = &pointers->stream,
                   .text = &pointers->text};
    if (!into.bytes && self->operation <= READ_EXACT)
        into.bytes = allocate(self->size, 1);
    return into;
}

static void make_operation(const drawing *from, call *self, source *on, operation what) {
    static size_t last_item;
    self->operation = what;
    self->source = on;
    if (what == SEND)
        self->size = ++last_item;
    else if (what == READ_LINE)
        self->size = LONGEST_LINE;
    else if (what == READ || what == READ_EXACT)
        self->size = 1 + below(one_in(12) ? LONGEST_READ : 100);
    self->into = output_for(from->wait, self);
}

static void draw_operation(const drawing *from, call *self) {
    source *on = some_source(from);
    operation what = on->kind->first + below(on->kind->last - on->kind->first + 1);
    /* This one uses its stream up. */
    if (what == READ_ALL && one_in(2))
        what = READ;
    make_operation(from, self, on, what);
}

static void make_whole(const drawing *from, call *self, operation what, size_t part_count) {
    self->operation = what;
    self->parts = &from->wait->calls[from->wait->call_count];
    self->part_count = part_count;
    self->chosen = part_count;
    from->wait->call_count += part_count;
    for (size_t i = 0; i < part_count; i++)
        self->parts[i].whole = self;
}

static bool has_room(const drawing *from) {
    return from->wait->call_count + MOST_PARTS <= MOST_CALLS;
}

static weft_arm make_deadline_arm(call *self, int64_t duration) {
    self->operation = PAUSE;
    self->duration = duration;
    return weft_on_deadline(duration);
}

static weft_arm draw_arm(const drawing *from, call *self) {
    source *on = some_source(from);
    operation what = on->kind->first;
    if (what == ACQUIRE || what == CONNECT)
        return make_deadline_arm(self, some_duration(from));
    make_operation(from, self, on, what);
    if (what == READ)
        return weft_on_read(on->stream, self->into.bytes, self->size, &self->arm_count);
    if (what == RECEIVE)
        return weft_on_recv(on->chan, self->into.item);
    if (what == SEND)
        return weft_on_send(on->chan, &self->size);
    return weft_on_accept(on->listener, self->into.stream);
}

static void draw_select(const drawing *from, call *self, int64_t deadline) {
    make_whole(from, self, SELECT, 2 + below(MOST_PARTS - 1));
    self->arms = allocate(self->part_count, sizeof *self->arms);
    size_t timed = deadline == WEFT_FOREVER ? self->part_count : below(self->part_count);
    for (size_t i = 0; i < self->part_count; i++) {
        call *arm = &self->parts[i];
        arm->is_direct = true;
        self->arms[i] = i == timed ? make_deadline_arm(arm, deadline) : draw_arm(from, arm);
    }
}

static void draw_call(const drawing *from, call *self, size_t depth);

static void draw_direct(const drawing *from, call *self) {
    self->is_direct = true;
    if (has_room(from) && one_in(6))
        draw_select(from, self, some_duration(from));
    else
        draw_operation(from, self);
}

static void draw_timeout(const drawing *from, call *self, int64_t duration, size_t depth) {
    make_whole(from, self, TIMEOUT, 1);
    self->duration = duration;
    if (self->is_direct || one_in(2))
        draw_direct(from, self->parts);
    else
        draw_call(from, self->parts, depth + 1);
}

/* Two direct calls of the same operation, on one source or on two. */
static void draw_twins(const drawing *from, call *first, call *second) {
    draw_operation(from, first);
    source *other = first->source;
    for (size_t tries = 0; tries < 4 && other == first->source; tries++) {
        source *drawn = some_source(from);
        other = drawn->kind == other->kind ? drawn : other;
    }
    make_operation(from, second, other, first->operation);
    first->is_direct = second->is_direct = true;
}

static feature race_feature(const call *self) {
    for (const call *outer = self->whole; outer; outer = outer->whole) {
        if (outer->operation == RACE)
            return NESTED_RACES;
    }
    return RACES;
}

/* perform.c has a written race for each of these forms. */
static void draw_race(const drawing *from, call *self, size_t depth) {
    count_use(race_feature(self));
    make_whole(from, self, RACE, one_in(6) ? 3 : 2);
    call *parts = self->parts;
    size_t form = self->part_count == 2 ? below(6) : SIZE_MAX;
    if (form <= 1) {
        draw_twins(from, &parts[0], &parts[1]);
    } else if (form <= 3) {
        draw_direct(from, &parts[form - 2]);
    } else if (form == 4) {
        parts[0].is_direct = true;
        draw_timeout(from, &parts[0], some_duration(from), depth + 1);
    }
    for (size_t i = 0; i < self->part_count; i++) {
        if (!parts[i].is_direct)
            draw_call(from, &parts[i], depth + 1);
    }
}

static void draw_call(const drawing *from, call *self, size_t depth) {
    self->yields_first = one_in(5) ? 1 + below(2) : 0;
    size_t choice = depth < MOST_DEPTH && has_room(from) ? below(depth == 0 ? 10 : 20) : SIZE_MAX;
    if (choice < 4 && may_use(race_feature(self))) {
        draw_race(from, self, depth);
    } else if (choice < 6) {
        draw_select(from, self, some_duration(from));
    } else if (choice == 6) {
        draw_timeout(from, self, some_duration(from), depth);
    } else if (choice == 10) {
        self->operation = PAUSE;
        self->duration = some_duration(from);
    } else {
        draw_operation(from, self);
    }
}

static void describe(const call *self, int depth) {
    static const char *const wrappers[] = {", wrapped", ", after a yield", ", after two yields"};
    const char *form = self->is_direct ? "" : wrappers[self->yields_first];
    if (self->source)
        note("%*s%s(source %zu, %zu)%s", 2 * depth, "", name_of(self), self->source->number,
             self->size, form);
    else
        note("%*s%s%s%s", 2 * depth, "", name_of(self),
             self->duration == WEFT_FOREVER ? ", for ever" : "", form);
    for (size_t i = 0; i < self->part_count; i++)
        describe(&self->parts[i], depth + 1);
}

void draw_wait(waiting *self, source *sources, size_t source_count, timers allowed) {
    *self = (waiting){.call_count = 1};
    if (one_in(3)) {
        self->shared_bytes = allocate(LONGEST_READ, 1);
        self->shares_pointers = one_in(2) && may_use(SHARED_POINTERS);
        note("  sharing a buffer%s", self->shares_pointers ? " and pointers" : "");
    }
    if (self->shares_pointers)
        count_use(SHARED_POINTERS);
    drawing from = {self, sources, source_count, allowed};
    if (allowed != OUTER_TIMER)
        draw_call(&from, self->calls, 0);
    else if (one_in(3))
        draw_select(&from, self->calls, STALL_DEADLINE);
    else
        draw_timeout(&from, self->calls, STALL_DEADLINE, 0);
    describe(self->calls, 1);
}

void free_wait(waiting *self) {
    for (size_t i = 0; i < self->call_count; i++) {
        free(self->calls[i].arms);
        if (!self->shared_bytes)
            free(self->calls[i].into.bytes);
    }
    free(self->shared_bytes);
}

const call *some_operation(const waiting *self) {
    const call *drawn = NULL;
    size_t seen = 0;
    for (size_t i = 0; i < self->call_count; i++) {
        if (self->calls[i].source && one_in(++seen))
            drawn = &self->calls[i];
    }
    return drawn;
}
