/* A simulation from its start to its end, and the order in which hosts and events come. */
#include "backend/sim/boot.h"

#include "backend/sim/disk.h"
#include "backend/sim/network.h"
#include "core/allocator.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weft/time.h>

/* Computing takes no time, but a task that yields until something happens must let it happen. So
 * past this many turns for each host with no pause, a turn takes `BUSY_TURN`. */
#define FREE_TURNS 1000
#define BUSY_TURN WEFT_US(10)

weft_sim *weft_sim_new(const weft_sim_options *options) {
    weft_sim *sim = weft__sim_alloc(sizeof *sim);
    weft_sim_options *own = &sim->options;
    if (options)
        *own = *options;
    const char *wants_events = getenv("WEFT_SIM_EVENTS");
    if (!own->events && wants_events && strcmp(wants_events, "1") == 0)
        own->events = stderr;
    if (own->time_limit < 0)
        weft__fatal("weft_sim_new", "the time limit is negative", "");
    own->report = own->report ? own->report : stderr;
    own->socket_buffer = own->socket_buffer != 0 ? own->socket_buffer : 64 * 1024;
    own->time_limit = own->time_limit != 0 ? own->time_limit : WEFT_FOREVER;
    sim->random_state = own->seed;
    weft__sim_network_begin(sim);
    weft__sim_disks_begin(sim);
    WEFT__SIM_EVENT(sim, NULL, "seed %" PRIu64, own->seed);
    return sim;
}

static void check_outside(const weft_sim *sim, const char *caller) {
    if (sim->depth > 0)
        weft__fatal(caller, "was called from inside the same simulation", "");
}

/* The cleanup of one host may start another. */
static bool crash_all(weft_sim *sim) {
    bool was_any_up = false;
    for (uint32_t i = 0; i < sim->host_count; i++) {
        was_any_up |= sim->hosts[i]->boot != NULL;
        weft__sim_cut_power(sim->hosts[i]);
    }
    return was_any_up;
}

void weft_sim_free(weft_sim *sim) {
    if (!sim)
        return;
    check_outside(sim, "weft_sim_free");
    sim->options.events = NULL;
    while (crash_all(sim))
        continue;
    weft__sim_network_end(sim);
    for (uint32_t i = 0; i < sim->host_count; i++) {
        weft__sim_disk_free(sim->hosts[i]);
        free(sim->hosts[i]);
    }
    free(sim->hosts);
    free(sim->by_name);
    free(sim->awake);
    free(sim);
}

/* A task may have spawned straight onto another host's loop, which has then been roused. */
static bool has_unfinished(weft_sim *sim) {
    weft__sim_wake_roused();
    for (uint32_t i = 0; sim->unfinished == 0 && i < sim->awake_count; i++)
        weft__sim_recount(sim->awake[i]);
    return sim->unfinished > 0;
}

/* Returns 0 or -ETIMEDOUT. */
static int advance(weft_sim *sim, int64_t time) {
    int64_t limit = sim->options.time_limit;
    if (time > sim->now)
        sim->now = time < limit ? time : limit;
    weft__timers_expire(&sim->timers, sim->now);
    return time > limit ? -ETIMEDOUT : 0;
}

static int run_hosts(weft_sim *sim) {
    int error = 0;
    for (uint64_t turns = 0; error == 0 && has_unfinished(sim);) {
        const weft__timer *next = sim->timers.earliest;
        if (sim->awake_count == 0) {
            error =
                next && next->deadline != WEFT_FOREVER ? advance(sim, next->deadline) : -EDEADLK;
            turns = 0;
            continue;
        }
        weft__sim_take_turn(sim->awake[weft_sim_random(sim, sim->awake_count)]);
        bool is_busy = ++turns > (uint64_t)FREE_TURNS * sim->host_count;
        if (is_busy && sim->unfinished > 0)
            error = advance(sim, weft__time_after(sim->now, BUSY_TURN));
        else
            weft__timers_expire(&sim->timers, sim->now);
    }
    return error;
}

static void report_unfinished(const weft_sim *sim, int error) {
    const weft__sim_host *first = NULL;
    size_t others = 0;
    for (uint32_t i = 0; i < sim->host_count; i++) {
        if (!sim->hosts[i]->boot || sim->hosts[i]->boot->unfinished == 0)
            continue;
        others += first != NULL;
        first = first ? first : sim->hosts[i];
    }
    char more[48] = "";
    if (others > 0)
        snprintf(more, sizeof more, " and %zu more", others);
    weft__sim_report(sim, "%s, with tasks left on %s%s",
                     error == -EDEADLK ? "deadlock" : "the time limit was reached",
                     first ? first->name : "", more);
    void (*on_deadlock)(weft_loop *) = sim->options.loop.on_deadlock;
    for (uint32_t i = 0; error == -EDEADLK && on_deadlock && i < sim->host_count; i++)
        if (sim->hosts[i]->boot && sim->hosts[i]->boot->loop.task_count > 0)
            on_deadlock(&sim->hosts[i]->boot->loop);
}

int weft_sim_run(weft_sim *sim) {
    check_outside(sim, "weft_sim_run");
    int error = run_hosts(sim);
    if (error < 0)
        report_unfinished(sim, error);
    error = sim->failure != 0 ? sim->failure : error;
    sim->failure = 0;
    return error;
}

static int run_seed(const weft_sim_options *options, weft_sim_test *test, void *argument) {
    weft_sim *sim = weft_sim_new(options);
    int result = test(sim, argument);
    if (result < 0)
        weft__sim_report(sim, "the test gave %d, %s", result, weft_strerror(result));
    else
        result = weft_sim_run(sim);
    if (result < 0)
        fprintf(sim->options.report,
                "weft: to replay it, set WEFT_SIM_SEED=%" PRIu64 " WEFT_SIM_EVENTS=1\n",
                options->seed);
    weft_sim_free(sim);
    return result;
}

int weft_sim_run_seeds(const weft_sim_options *options, uint64_t count, weft_sim_test *test,
                       void *argument, uint64_t *failed) {
    weft_sim_options each = options ? *options : (weft_sim_options){0};
    const char *only = getenv("WEFT_SIM_SEED");
    if (only && *only) {
        errno = 0;
        each.seed = strtoull(only, NULL, 10);
        if (errno != 0 || only[strspn(only, "0123456789")] != '\0')
            weft__fatal("weft_sim_run_seeds", "WEFT_SIM_SEED is not a number of 64 bits: ", only);
        count = 1;
    }
    /* While a block is in use, the allocator keeps its slabs from one seed to the next. */
    void **anchor = WEFT__NEW(void *);
    int result = 0;
    for (; count > 0 && result == 0; count--, each.seed++) {
        result = run_seed(&each, test, argument);
        if (result < 0 && failed)
            *failed = each.seed;
    }
    WEFT__DELETE(void *, anchor);
    weft__allocator_trim();
    return result;
}
