/* The simulation in which a test runs, and the choice of it by WEFT_BACKEND. */
#include "on_sim.h"

#include "backend/sim/boot.h"
#include "backend/sim/disk/drive.h"
#include "backend/sim/stack.h"
#include <stdlib.h>
#include <string.h>

weft__sim_host *near_host;
weft__sim_host *far_host;
bool is_loop_lent;

const weft__simulation *act_as(const weft__sim_host *host) {
    const weft__simulation *outer = weft__simulated;
    weft__simulated = &host->boot->identity.stand_in.simulation;
    return outer;
}

static weft__sim_host *add_host(weft_sim *sim, const char *name) {
    weft__sim_host *host = weft__sim_host_for(sim, name, __func__);
    weft__sim_boot_of(host);
    return host;
}

/* With latencies as short as the tests' deadlines, either may come first. */
void begin_simulation(uint64_t seed) {
    weft_sim *sim = weft_sim_new(
        &(weft_sim_options){.seed = seed,
                            .link = {.least_latency = WEFT_US(1), .most_latency = WEFT_US(100)},
                            .disk.most_latency = WEFT_US(20),
                            .orderly = true});
    near_host = add_host(sim, "near");
    far_host = add_host(sim, "far");
    is_loop_lent = false;
    act_as(near_host);
    simulator->remove_files();
}

void end_simulation(void) {
    forget_descriptors();
    weft__simulated = NULL;
    /* A failed assertion has jumped out of a run, which cannot be taken apart. */
    if (near_host->sim->depth == 0)
        weft_sim_free(near_host->sim);
    near_host = far_host = NULL;
}

static size_t length_of(const weft__list *list) {
    size_t length = 0;
    for (weft__node *node = weft__list_first(list); node; node = weft__list_next(list, node))
        length++;
    return length;
}

size_t count_handles(void) {
    return length_of(&weft__sim_stack_of(near_host)->sockets) +
           length_of(&weft__sim_stack_of(far_host)->sockets) +
           length_of(&near_host->drive->open_files);
}

static bool take_event_until(int64_t limit) {
    weft_sim *sim = near_host->sim;
    const weft__timer *next = sim->timers.earliest;
    if (!next || next->deadline > limit)
        return false;
    sim->now = next->deadline > sim->now ? next->deadline : sim->now;
    weft__timers_expire(&sim->timers, sim->now);
    return true;
}

bool take_next_event(void) {
    return take_event_until(WEFT_FOREVER - 1);
}

void pass_time(int64_t duration) {
    int64_t end = near_host->sim->now + duration;
    while (take_event_until(end))
        continue;
    near_host->sim->now = end;
}

__attribute__((constructor)) static void choose_back_end(void) {
    static simulator_calls calls = {.begin = begin_simulation,
                                    .end = end_simulation,
                                    .count_handles = count_handles,
                                    .pass_time = pass_time,
                                    .leave_out = leave_case_out};
    const char *name = getenv("WEFT_BACKEND");
    if (!name || strcmp(name, "sim") != 0)
        return;
    sys = (plain_calls){.close = close_descriptor};
    simulate_sockets(&sys, &calls);
    simulate_files(&sys, &calls);
    simulator = &calls;
}
