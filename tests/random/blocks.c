/* Steps that make, cancel and reset scopes, and defers that await. */
#include "random/steps.h"

static int64_t grace_of_defers;

void blocks_begin(int64_t cleanup_grace) {
    grace_of_defers = cleanup_grace;
}

static void record_block(scope *block, operation kind) {
    outcome result = is_cancelled(block) ? CANCELLED : DONE;
    if (weft_scope_expired(block->handle)) {
        require(result == CANCELLED, "a scope has expired, but is not cancelled");
        result = TIMED_OUT;
    } else if (result == DONE && kind == SHIELD && must_be_cancelled(block->parent)) {
        result = DONE_THOUGH_CANCELLED;
    }
    record(block->task->id, kind, result);
}

async void in_scope(scope *here) {
    WEFT_SCOPE(handle);
    scope *block = open_scope(here);
    defer close_scope(block);
    block->handle = &handle;
    await take_steps(block);
    record_block(block, SCOPE);
}

async void in_deadline(scope *here) {
    int64_t duration = some_duration();
    WEFT_DEADLINE(handle, duration);
    scope *block = open_scope(here);
    defer close_scope(block);
    block->handle = &handle;
    set_deadline(block, duration);
    await take_steps(block);
    record_block(block, DEADLINE);
}

async void in_shield(scope *here) {
    int64_t grace = one_in(4) ? WEFT_FOREVER : some_duration();
    WEFT_SHIELD(handle, grace);
    scope *block = open_scope(here);
    defer close_scope(block);
    block->handle = &handle;
    block->is_shield = true;
    block->grace = grace;
    /* Something has to end the waits inside. */
    if (grace == WEFT_FOREVER)
        await in_deadline(block);
    else
        await take_steps(block);
    record_block(block, SHIELD);
}

static async int timed_steps(scope *here, int64_t duration, int *result) {
    scope *block = open_scope(here);
    defer close_scope(block);
    set_deadline(block, duration);
    *result = await take_steps(block);
    return *result;
}

async void in_timeout(scope *here) {
    int64_t duration = some_duration();
    int inner = 0;
    int result = await weft_timeout(duration, timed_steps(here, duration, &inner));
    record(here->task->id, TIMEOUT, outcome_of(result));
    int expected = inner == -ECANCELED && !is_cancelled(here) ? -ETIMEDOUT : inner;
    require(result == expected, "weft_timeout gave %d instead of %d", result, expected);
}

static async void clean_up(scope *here) {
    scope *cleanup = open_scope(here);
    defer close_scope(cleanup);
    cleanup->is_cleanup = true;
    cleanup->grace = grace_of_defers;
    await take_steps(cleanup);
    outcome if_done = must_be_cancelled(here) ? DONE_THOUGH_CANCELLED : DONE;
    record(here->task->id, CLEANUP, is_cancelled(cleanup) ? CANCELLED : if_done);
}

/* Each defer that it reaches adds a digit to the front of `*reached`, and to the end of `*ran`. */
static async void defer_twice(scope *here, int *reached, int *ran) {
    defer {
        await clean_up(here);
        *ran = *ran * 10 + 1;
    }
    *reached = 1;
    if (await take_steps(here) < 0 || one_in(2))
        return;
    defer {
        await clean_up(here);
        *ran = *ran * 10 + 2;
    }
    *reached = 21;
    await take_steps(here);
}

async void with_cleanup(scope *here) {
    scope *block = open_scope(here);
    defer close_scope(block);
    int reached = 0;
    int ran = 0;
    await defer_twice(block, &reached, &ran);
    require(ran == reached, "the defers ran as %d instead of %d", ran, reached);
}

async void cancel_something(scope *here) {
    (void)here;
    scope *target = pick_scope();
    if (target && target->group) {
        cancel_group(target);
    } else if (target) {
        weft_scope_cancel(target->handle);
        mark_cancelled(target);
        require(weft_scope_cancelled(target->handle), "weft_scope_cancel did nothing");
    }
}

async void reset_some_deadline(scope *here) {
    scope *target = pick_scope();
    if (!target || !target->handle || target->is_shield)
        return;
    int64_t duration = some_duration();
    bool is_too_late = check_cancelled(target, weft_scope_cancelled(target->handle));
    weft_deadline_reset(target->handle, duration);
    if (!is_too_late)
        set_deadline(target, duration);
    record(here->task->id, RESET, is_too_late ? CANCELLED : DONE);
}
