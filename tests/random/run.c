/* One run: the random tasks, a task that cancels them, and one that watches them. */
#include "random/run.h"

#include "core/allocator.h"
#include "random/items.h"
#include "random/steps.h"

/* Far more than the deadline of a run and all the graces that can follow it. */
#define LONGEST_RUN (10000 * TICK)

/* The virtual clock moves only when every task waits, and no other timer is due between two ticks.
 * So whenever this task runs, all else is at rest. */
static async void watch(const bool *has_ended) {
    await weft_sleep(TICK / 2);
    while (!*has_ended) {
        if (!is_a_racer_held()) {
            check_no_wait_could_end();
            check_permits();
        }
        require(weft_now() < LONGEST_RUN, "the run does not end");
        await weft_sleep(TICK);
    }
}

static async void cancel_at_random(scope *here) {
    defer close_scope(here);
    for (size_t left = below(8); left > 0; left--) {
        await pause_briefly(here);
        await cancel_something(here);
    }
}

/* Random tasks often deadlock, so a deadline ends the run. */
static async void run_program(bool *has_ended) {
    weft_loop_spawn(weft_loop_current(), cancel_at_random(open_task(NULL)));
    int64_t duration = (int64_t)(5 + below(60)) * TICK;
    WEFT_DEADLINE(handle, duration);
    scope *root = open_task(NULL);
    defer close_scope(root);
    set_deadline(root, duration);
    await run_tasks(root, 2 + below(10));
    *has_ended = true;
}

uint64_t run_seed(uint64_t seed) {
    record_begin(seed);
    int64_t grace = some_duration();
    scopes_begin();
    items_begin();
    steps_begin();
    blocks_begin(grace);
    channels_begin();
    locks_begin();

    /* Some runs keep the order that programs really get: first in, first out. */
    weft_loop_options options = {.cleanup_grace = grace > 0 ? grace : -1,
                                 .seed = one_in(4) ? 0 : seed,
                                 .virtual_clock = true};
    weft_loop *loop = weft_loop_new(&options);
    require(loop, "out of memory");
    bool has_ended = false;
    weft_loop_spawn(loop, run_program(&has_ended));
    weft_loop_spawn(loop, watch(&has_ended));
    require(weft_loop_run(loop) == 0, "the loop deadlocked");
    weft_loop_free(loop);

    scopes_end();
    channels_end();
    locks_end();
    require(weft__allocator_used() == 0, "%zu bytes of the pool are left", weft__allocator_used());
    return record_digest();
}
