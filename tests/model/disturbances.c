/*
 * A wait, and a task that disturbs it with input, ends, resets, cancels and closes. Moves with no
 * pause between them make ties, and the pauses put a move at any point in the wait's life.
 */
#include "model/steps.h"

/* The call that `perform` wraps, and whose text names the source of `self`. */
static const call *naming_call(const call *self) {
    return self->is_direct ? naming_call(self->whole) : self;
}

void close_under(waiting *victim, source *target) {
    if (!may_use(CLOSES) || !target->kind->close || victim->closed || victim->rival)
        return;
    bool is_under_way = false;
    for (size_t i = 0; i < victim->call_count; i++) {
        if (victim->calls[i].source != target)
            continue;
        phase reached = naming_call(&victim->calls[i])->phase;
        if (reached == NOT_STARTED)
            return;
        is_under_way |= reached == UNDER_WAY;
    }
    victim->closed = target;
    victim->was_closed_under_way = is_under_way;
    close_source(target);
}

static void cancel(waiting *victim) {
    note("  cancel");
    victim->was_cancelled = true;
    weft_scope_cancel(&victim->scope);
}

static source *some_open_source(const waiting *victim) {
    const call *drawn = some_operation(victim);
    return drawn && !drawn->source->is_closed ? drawn->source : NULL;
}

static void supply_all(waiting *victim, weft_group *helpers) {
    for (size_t i = 0; i < victim->call_count; i++) {
        const source *each = victim->calls[i].source;
        if (each && !each->is_closed)
            supply_wait(victim, each, helpers);
    }
}

static async void pause_maybe(void) {
    size_t yields = one_in(2) ? 0 : 1 + below(3);
    for (; yields > 0; yields--) {
        note("  yield");
        await weft_yield();
    }
    if (one_in(40)) {
        note("  sleep");
        await weft_sleep(WEFT_US(20));
    }
}

/* Aims at the time between the decision of a select or race and its return. */
static async void supply_and_close(waiting *victim, source *target, weft_group *helpers) {
    const source *other = some_open_source(victim);
    if (other)
        supply_wait(victim, other, helpers);
    await pause_maybe();
    close_under(victim, target);
}

static async void make_move(waiting *victim, weft_group *helpers) {
    source *target = some_open_source(victim);
    size_t choice = below(24);
    if (choice == 0) {
        cancel(victim);
    } else if (!target) {
        return;
    } else if (choice < 4) {
        supply_all(victim, helpers);
    } else if (choice < 8) {
        supply_wait(victim, target, helpers);
    } else if (choice < 10) {
        close_under(victim, target);
    } else if (choice < 12) {
        await supply_and_close(victim, target, helpers);
    } else if (choice == 12 && target->kind == &stream_kind) {
        end_stream(target);
    } else if (choice < 16 && target->kind == &stream_kind && may_use(RESETS)) {
        await reset_stream(target, helpers);
    } else if (target->kind->feed) {
        note("  feed source %zu", target->number);
        target->kind->feed(target, helpers);
    }
}

static async void make_moves(waiting *victim, weft_group *helpers, size_t count) {
    for (; count > 0 && !weft_event_is_set(&victim->has_ended); count--) {
        await pause_maybe();
        await make_move(victim, helpers);
    }
}

/* Feeds the contested source enough for both, so neither may be left waiting. */
static async void end_rival(waiting *rival, weft_group *helpers) {
    source *contested = some_open_source(rival);
    if (!contested)
        cancel(rival);
    for (size_t i = 0; contested && i < 2; i++)
        contested->kind->feed(contested, helpers);
    await expect_end(rival);
}

static async void disturb(waiting *victim) {
    WEFT_GROUP(helpers);
    await make_moves(victim, &helpers, one_in(3) ? 1 + below(2) : 0);
    note("  start");
    bool rival_is_first = one_in(2);
    if (victim->rival && rival_is_first)
        weft_loop_spawn(weft_loop_current(), run_wait(victim->rival));
    weft_loop_spawn(weft_loop_current(), run_wait(victim));
    if (victim->rival && !rival_is_first)
        weft_loop_spawn(weft_loop_current(), run_wait(victim->rival));
    await make_moves(victim, &helpers, below(7));
    if (victim->rival)
        await end_rival(victim->rival, &helpers);
    if (!victim->was_cancelled && !victim->was_closed_under_way) {
        const source *last = some_open_source(victim);
        if (last)
            supply_wait(victim, last, &helpers);
        else
            cancel(victim);
    }
    await expect_end(victim);
}

void disturb_a_wait(program *self) {
    waiting victim;
    waiting rival;
    draw_wait(&victim, self->sources, self->source_count, ANY_TIMERS);
    source *contested = some_open_source(&victim);
    if (contested && (contested->kind == &inbox_kind || contested->kind == &semaphore_kind) &&
        one_in(3)) {
        note("  with a rival");
        draw_wait(&rival, contested, 1, ANY_TIMERS);
        victim.rival = &rival;
    }
    weft_loop_spawn(self->loop, disturb(&victim));
    run_tasks(self);
    judge_wait(&victim);
    free_wait(&victim);
    if (victim.rival)
        free_wait(&rival);
}
