/*
 * A loop that is late: waits come to rest, their input arrives, and then the thread blocks until
 * their deadlines have passed. A slow machine can make a stall longer, but never wrong.
 */
#include "model/steps.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    SMALLEST_CROWD = 300,
    LARGEST_CROWD = 700,
    /* For the loop, the program's own sources, and the test's. */
    SPARE_DESCRIPTORS = 100
};

static void block_until(int64_t time) {
    for (int64_t left; (left = time - weft_now()) >= 0;) {
        if (simulator)
            simulator->pass_time(left + 1);
        else
            usleep((useconds_t)(left / 1000 + 1));
    }
}

/* Returns whether the whole input of one of its operations has arrived. */
static bool supply_some(waiting *self, weft_group *helpers) {
    const call *drawn = some_operation(self);
    return drawn && supply_wait(self, drawn->source, helpers);
}

/* These deadlines are set only once the input is there, so none can pass before. */
static void stall_past_deadlines(waiting *waits, size_t count) {
    const int64_t duration = WEFT_US(10);
    for (size_t i = 0; i < count; i++)
        weft_deadline_reset(&waits[i].scope, duration);
    block_until(weft_now() + duration);
}

static async void stall_scope(waiting *self) {
    WEFT_GROUP(helpers);
    self->came_in_time = supply_some(self, &helpers);
    stall_past_deadlines(self, 1);
    await expect_end(self);
}

/* The wait's own timer started after `drawn_at`. If it could be due already, it may win. */
static async void stall_timer(waiting *self, int64_t drawn_at) {
    int64_t latest_deadline = weft_now() + STALL_DEADLINE;
    WEFT_GROUP(helpers);
    self->came_in_time = supply_some(self, &helpers) && weft_now() < drawn_at + STALL_DEADLINE;
    block_until(latest_deadline);
    await expect_end(self);
}

void stall_a_wait(program *self) {
    count_use(STALLS);
    bool has_timer = one_in(3);
    note("  a stall past %s", has_timer ? "the wait's own timer" : "a scope's deadline");
    int64_t drawn_at = weft_now();
    waiting late;
    draw_wait(&late, self->sources, self->source_count, has_timer ? OUTER_TIMER : NO_TIMERS);
    weft_loop_spawn(self->loop, run_wait(&late));
    weft_loop_run_ready(self->loop);
    if (has_timer)
        weft_loop_spawn(self->loop, stall_timer(&late, drawn_at));
    else
        weft_loop_spawn(self->loop, stall_scope(&late));
    run_tasks(self);
    judge_wait(&late);
    free_wait(&late);
}

/* More ready streams than any batch of a back end, each with a wait of its own. */
typedef struct crowd {
    size_t size;
    source *sources;
    waiting *waits;
} crowd;

static async void gather(crowd *all) {
    transport usual = below(TRANSPORT_COUNT);
    for (size_t i = 0; i < all->size; i++) {
        await open_source(&all->sources[i], &stream_kind, one_in(2) ? usual : BY_UNIX);
        draw_wait(&all->waits[i], &all->sources[i], 1, NO_TIMERS);
    }
}

/* A few are closed instead, which must take effect however much else is ready. */
static async void stall_all(crowd *all) {
    WEFT_GROUP(helpers);
    for (size_t i = 0; i < all->size; i++) {
        waiting *each = &all->waits[i];
        if (one_in(100))
            close_under(each, &all->sources[i]);
        if (!each->closed)
            each->came_in_time = supply_some(each, &helpers);
        if (!each->came_in_time && !each->was_closed_under_way) {
            each->was_cancelled = true;
            weft_scope_cancel(&each->scope);
        }
    }
    if (may_use(STALLS))
        stall_past_deadlines(all->waits, all->size);
    for (size_t i = 0; i < all->size; i++)
        await expect_end(&all->waits[i]);
}

static async void disperse(crowd *all) {
    for (size_t i = 0; i < all->size; i++) {
        judge_wait(&all->waits[i]);
        free_wait(&all->waits[i]);
        await stream_kind.finish(&all->sources[i]);
    }
}

void stall_a_crowd(program *self) {
    count_use(CROWDS);
    require(descriptor_limit() >= 2 * SMALLEST_CROWD + SPARE_DESCRIPTORS,
            SETUP "the limit on descriptors is too low for a crowd");
    size_t room = (descriptor_limit() - SPARE_DESCRIPTORS) / 2;
    size_t wanted = SMALLEST_CROWD + below(LARGEST_CROWD - SMALLEST_CROWD + 1);
    crowd all = {.size = wanted < room ? wanted : room};
    note("  a crowd of %zu", all.size);
    all.sources = allocate(all.size, sizeof *all.sources);
    all.waits = allocate(all.size, sizeof *all.waits);

    weft_loop_spawn(self->loop, gather(&all));
    run_tasks(self);
    for (size_t i = 0; i < all.size; i++)
        weft_loop_spawn(self->loop, run_wait(&all.waits[i]));
    weft_loop_run_ready(self->loop);
    weft_loop_spawn(self->loop, stall_all(&all));
    run_tasks(self);
    weft_loop_spawn(self->loop, disperse(&all));
    run_tasks(self);
    free(all.waits);
    free(all.sources);
}
