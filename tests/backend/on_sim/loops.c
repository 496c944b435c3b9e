/*
 * Gives a test the simulated host's loop where it asks for one of its own, through the linker's
 * --wrap. To end that loop is to stop the host, whose sockets and files stay.
 */
#include "on_sim.h"

#include "backend/sim/boot.h"
#include "core/frame.h"
#include "core/loop.h"
#include <stdlib.h>
#include <weft/macros.h>

int64_t __real_weft__os_now(void);
int __real_weft__run(const weft_loop_options *options, weft__frame *call);
weft_loop *__real_weft_loop_new(const weft_loop_options *options);
int __real_weft_loop_run(weft_loop *loop);
void __real_weft_loop_free(weft_loop *loop);

/* This is the clock of a test's code outside any loop. */
int64_t __wrap_weft__os_now(void) {
    return weft__simulated ? *weft__simulated->now : __real_weft__os_now();
}

static bool is_the_hosts(const weft_loop *loop) {
    return weft__simulated && loop == &near_host->boot->loop;
}

static bool can_lend_loop(void) {
    return weft__simulated && !is_loop_lent;
}

/* A run gives no turn to a host that has no task, and it takes one to get the next loop. */
static void replace_loop(void) {
    weft_sim_stop(near_host->sim, near_host->name);
    if (weft_sim_run(near_host->sim) < 0)
        abort();
    if (near_host->boot->loop.root.scope.cancelled)
        weft__sim_take_turn(near_host->boot);
}

static weft_loop *lend_loop(const weft_loop_options *options) {
    weft_sim *sim = near_host->sim;
    sim->options.loop = options ? *options : (weft_loop_options){0};
    sim->options.orderly = sim->options.loop.seed == 0;
    if (!sim->options.orderly)
        sim->random_state = sim->options.loop.seed;
    replace_loop();
    is_loop_lent = true;
    return &near_host->boot->loop;
}

static void end_loop(void) {
    replace_loop();
    is_loop_lent = false;
}

WEFT_FRAME(void, run_main) {
    weft__frame *call;
    int *result;
    const weft__function *function;
};

WEFT_BEGIN(run_main, f)
    uint64_t result;
    f->function = f->call->site->function;
    WEFT_AWAIT_TO(result, weft__call(f->call));
    *f->result = weft__nearest_int(weft__status(f->function, result));
    weft_sim_stop(near_host->sim, near_host->name);
WEFT_END

int __wrap_weft__run(const weft_loop_options *options, weft__frame *call) {
    if (!can_lend_loop())
        return __real_weft__run(options, call);
    int result = 0;
    weft_loop *loop = lend_loop(options);
    weft_loop_spawn(loop, WEFT_START(run_main, call, &result));
    int error = weft_sim_run(near_host->sim);
    end_loop();
    return error < 0 ? error : result;
}

weft_loop *__wrap_weft_loop_new(const weft_loop_options *options) {
    return can_lend_loop() ? lend_loop(options) : __real_weft_loop_new(options);
}

int __wrap_weft_loop_run(weft_loop *loop) {
    return is_the_hosts(loop) ? weft_sim_run(near_host->sim) : __real_weft_loop_run(loop);
}

void __wrap_weft_loop_free(weft_loop *loop) {
    if (is_the_hosts(loop))
        end_loop();
    else
        __real_weft_loop_free(loop);
}
