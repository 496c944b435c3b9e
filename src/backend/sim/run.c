/* A simulation from its start to its end, and the order in which hosts and events come. */
#include "backend/sim/run.h"

#include "backend/sim/boot.h"
#include "backend/sim/disk.h"
#include "backend/sim/network.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weft/time.h>

/* Computing takes no time, but a task that yields until something happens must let it happen. So
 * once the hosts have had many turns with no pause, each takes a little longer than the last. */
#define FREE_TURNS(hosts) (4096 + 16 * (uint64_t)(hosts))
#define TURNS_A_NANOSECOND_MORE 128

/* With no `time_limit`, a run that is past both of these counts as endless. */
#define LONG_RUN WEFT_SEC(24 * 60 * 60)
#define MANY_TURNS 1000000

enum {
    MOST_DUMPS = 8
};

weft_sim *weft__sim_new(const weft_sim_options *options) {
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

void weft_sim_free(weft_sim *sim) {
    if (!sim)
        return;
    check_outside(sim, "weft_sim_free");
    sim->options.events = NULL;
    for (uint32_t i = 0; i < sim->host_count; i++)
        weft__sim_cut_power(sim->hosts[i]);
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
    int64_t limit = sim->options.time_limit != 0 ? sim->options.time_limit : WEFT_FOREVER;
    if (time > sim->now)
        sim->now = time < limit ? time : limit;
    weft__timers_expire(&sim->timers, sim->now);
    return time > limit ? -ETIMEDOUT : 0;
}

/* Runs until the time `end`; or, if that is WEFT_FOREVER, until no task is unfinished. */
static int run_hosts(weft_sim *sim, int64_t end) {
    int64_t long_run = weft__time_after(sim->now, LONG_RUN);
    bool may_be_endless = end == WEFT_FOREVER && sim->options.time_limit == 0;
    uint64_t turns = 0;
    uint64_t last_pause = 0;
    int error = 0;
    while (error == 0 && (has_unfinished(sim) || end != WEFT_FOREVER)) {
        if (may_be_endless && sim->now > long_run && turns > MANY_TURNS)
            return -ETIMEDOUT;
        int64_t next = sim->timers.earliest ? sim->timers.earliest->deadline : WEFT_FOREVER;
        if (sim->awake_count == 0) {
            last_pause = turns;
        } else {
            weft__sim_take_turn(sim->awake[weft_sim_random(sim, sim->awake_count)]);
            uint64_t in_a_row = ++turns - last_pause;
            bool is_busy = in_a_row > FREE_TURNS(sim->host_count) &&
                           (sim->unfinished > 0 || end != WEFT_FOREVER);
            next = weft__time_after(sim->now,
                                    is_busy ? (int64_t)(in_a_row / TURNS_A_NANOSECOND_MORE) : 0);
        }
        if (next > end)
            return advance(sim, end);
        error = next == WEFT_FOREVER ? -EDEADLK : advance(sim, next);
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
                     first ? first->name : "no host", more);
    void (*on_deadlock)(weft_loop *) = error == -EDEADLK ? sim->options.loop.on_deadlock : NULL;
    for (uint32_t i = 0, dumps = 0; i < sim->host_count; i++) {
        weft__sim_boot *boot = sim->hosts[i]->boot;
        if (boot && on_deadlock && boot->loop.task_count > 0)
            on_deadlock(&boot->loop);
        else if (boot && boot->unfinished > 0 && dumps++ < MOST_DUMPS)
            weft__sim_dump(boot);
    }
}

static int run_until(weft_sim *sim, int64_t end, const char *caller) {
    check_outside(sim, caller);
    int error = run_hosts(sim, end);
    if (error < 0)
        report_unfinished(sim, error);
    error = sim->failure != 0 ? sim->failure : error;
    sim->failure = 0;
    sim->first_failure = sim->first_failure != 0 ? sim->first_failure : error;
    return error;
}

int weft_sim_run(weft_sim *sim) {
    return run_until(sim, WEFT_FOREVER, "weft_sim_run");
}

int weft_sim_run_for(weft_sim *sim, int64_t duration) {
    return run_until(sim, weft__time_after(sim->now, duration), "weft_sim_run_for");
}
