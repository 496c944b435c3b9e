#include "core/loop.h"

#include "core/scheduler.h"
#include "core/simulation.h"
#include "core/task.h"
#include "core/turn.h"
#include <weft/time.h>

static bool awaits_event(const weft_loop *loop) {
    WEFT__EACH_ATTACHMENT(each, loop)
        if (each->expected > each->passive)
            return true;
    return loop->waker_waiters > 0;
}

/* In a simulation, nothing comes from outside while a loop runs. */
static bool can_wake(weft_loop *loop) {
    return weft__has_timer(loop) || (weft__simulated ? weft__collect(loop) : awaits_event(loop));
}

static void idle(weft_loop *loop) {
    if (!weft__has_timer(loop)) {
        weft__look(loop, weft__simulated ? 0 : WEFT_FOREVER);
    } else if (!weft__owns_clock(loop)) {
        int64_t left = weft__timers_wake_time(&loop->timers) - weft_now();
        weft__look(loop, left > 0 ? left : 0);
    } else {
        weft__look(loop, 0);
        if (loop->first_ready)
            return;
        if (weft__clock_is_held(loop))
            weft__look(loop, WEFT_FOREVER);
        else if (weft__has_timer(loop))
            weft__jump_to_timer(loop);
    }
}

int weft__loop_run_while(weft_loop *loop, const size_t *count, const char *caller) {
    weft__outer_state outer;
    weft__loop_enter(loop, &outer, caller);
    weft__current.until = count;
    for (;;) {
        weft__run_tasks(loop);
        if (*count == 0 || (!loop->first_ready && !can_wake(loop)))
            break;
        if (loop->first_ready)
            weft__look(loop, 0);
        else
            idle(loop);
    }
    weft__loop_leave(loop, &outer);
    return *count == 0 ? 0 : -EDEADLK;
}

int weft__loop_finish(weft_loop *loop, const size_t *count, const char *caller) {
    int error = weft__loop_run_while(loop, count, caller);
    if (error < 0 && loop->options.on_deadlock)
        loop->options.on_deadlock(loop);
    return error;
}

int weft_loop_run(weft_loop *loop) {
    return weft__loop_finish(loop, &loop->task_count, "weft_loop_run");
}

void weft__loop_run_ready(weft_loop *loop, const char *caller) {
    weft__outer_state outer;
    weft__loop_enter(loop, &outer, caller);
    do {
        weft__run_tasks(loop);
        weft__look(loop, 0);
    } while (loop->first_ready);
    weft__loop_leave(loop, &outer);
}

void weft_loop_run_ready(weft_loop *loop) {
    weft__loop_run_ready(loop, "weft_loop_run_ready");
}

void weft__loop_open(weft_loop *loop, const weft_loop_options *options) {
    static const weft_loop_options defaults;
    options = options ? options : &defaults;
    *loop = (weft_loop){
        .root.scope = {.loop = loop, .anchor = &loop->root.scope, .kind = WEFT__GROUP_SCOPE},
        .owned = {.loop = loop},
        .options = *options,
        .clock = options->virtual_clock || weft__simulated ? &loop->virtual_now : NULL,
#ifndef WEFT_FREESTANDING
        .virtual_now = weft__simulated ? *weft__simulated->now : 0,
        .random_state = options->seed,
        .shuffles = options->seed != 0,
        .thread = &weft__current,
#endif
    };
    if (options->cleanup_grace == 0)
        loop->options.cleanup_grace = WEFT_SEC(5);
    if (options->memory_limit == 0)
        loop->options.memory_limit = SIZE_MAX;
}

weft_loop *weft_loop_new(const weft_loop_options *options) {
    weft_loop *loop = weft__os_alloc(sizeof *loop, _Alignof(weft_loop));
    if (loop)
        weft__loop_open(loop, options);
    return loop;
}

weft_loop *weft_loop_current(void) {
    weft_loop *loop = weft__current.loop;
    return loop && !loop->by_hand ? loop : NULL;
}

void weft__loop_spawn(weft_loop *loop, weft__frame *call) {
    weft__check_thread(loop, "weft_loop_spawn");
    weft__task_start(&loop->root, call);
}
