/* One run: a loop, its sources, and the steps. */
#include "model/steps.h"

#include <stdlib.h>

enum {
    MOST_STEPS = 12,
    /* A crowd takes as long as some fifty other runs. */
    RUNS_FOR_A_CROWD = 150
};

void run_tasks(program *self) {
    require(weft_loop_run(self->loop) == 0, ONCE "the loop deadlocked");
}

static size_t sources_opened;

async void open_source(source *self, const source_kind *kind, transport way) {
    *self = (source){.kind = kind, .number = ++sources_opened, .way = way};
    await kind->open(self);
}

void close_source(source *self) {
    note("  close source %zu", self->number);
    count_use(CLOSES);
    self->is_closed = true;
    self->kind->close(self);
}

static async void open_some_source(source *self) {
    static const source_kind *const kinds[] = {
        &stream_kind, &stream_kind, &stream_kind,    &stream_kind,   &stream_kind, &inbox_kind,
        &inbox_kind,  &outbox_kind, &semaphore_kind, &listener_kind, &server_kind,
    };
    const source_kind *kind = kinds[below(COUNT_OF(kinds))];
    await open_source(self, kind, below(kind == &stream_kind ? TRANSPORT_COUNT : BY_PIPE));
}

/* A stream that is over may stay, to show that it gives the same answer again. */
static async void renew_sources(program *self) {
    for (size_t i = 0; i < self->source_count; i++) {
        source *each = &self->sources[i];
        if (each->kind && !each->is_closed && (each->ending == STILL_OPEN || one_in(2)))
            continue;
        if (each->kind)
            await each->kind->finish(each);
        await open_some_source(each);
    }
}

static async void finish_sources(program *self) {
    for (size_t i = 0; i < self->source_count; i++)
        await self->sources[i].kind->finish(&self->sources[i]);
}

static void take_step(program *self, bool is_crowded) {
    weft_loop_spawn(self->loop, renew_sources(self));
    run_tasks(self);
    size_t choice = below(24);
    if (is_crowded && may_use(CROWDS))
        stall_a_crowd(self);
    else if (choice < 4 && may_use(STALLS))
        stall_a_wait(self);
    else if (choice == 4 && may_use(APPENDS))
        append_and_close(self);
    else if (choice == 5 && may_use(JOINS))
        join_failures(self);
    else
        disturb_a_wait(self);
    for (size_t i = 0; i < self->source_count; i++) {
        if (self->sources[i].kind->audit)
            self->sources[i].kind->audit(&self->sources[i]);
    }
}

void run_seed(uint64_t seed) {
    record_begin(seed, 0);
    sources_opened = 0;
    size_t descriptors = count_descriptors();
    program *self = allocate(1, sizeof *self);
    /* Half of the runs keep the order that programs really get: first in, first out. */
    weft_loop_options options = {.seed = one_in(2) ? 0 : seed};
    note("  the loop is %s", options.seed ? "seeded" : "not seeded");
    self->loop = weft_loop_new(&options);
    require(self->loop && weft_loop_backend(self->loop), SETUP "there is no back end");
    self->source_count = 1 + below(MOST_SOURCES);

    size_t step_count = 1 + below(MOST_STEPS);
    size_t crowded_step = one_in(RUNS_FOR_A_CROWD) ? 1 + below(step_count) : 0;
    for (size_t step = 1; step <= step_count; step++) {
        record_begin(seed, step);
        take_step(self, step == crowded_step);
    }
    weft_loop_spawn(self->loop, finish_sources(self));
    run_tasks(self);
    weft_loop_free(self->loop);
    free(self);
    size_t left = count_descriptors();
    require(left == descriptors, NO_LEAK "%zu were open before the run, and %zu after it",
            descriptors, left);
}
