#include "backend/sim/boot.h"

#include "backend/sim/disk.h"
#include "backend/sim/names.h"
#include "backend/sim/network.h"
#include "core/loop.h"
#include "core/scope.h"
#include "core/turn.h"
#include <stdlib.h>
#include <weft/embed.h>

static void wake(weft__sim_boot *boot) {
    weft_sim *sim = boot->sim;
    if (boot->awake_at != 0 || !boot->identity.host)
        return;
    sim->awake[sim->awake_count++] = boot;
    boot->awake_at = sim->awake_count;
}

static void leave_awake(weft__sim_boot *boot) {
    weft_sim *sim = boot->sim;
    if (boot->awake_at == 0)
        return;
    weft__sim_boot *last = sim->awake[--sim->awake_count];
    sim->awake[boot->awake_at - 1] = last;
    last->awake_at = boot->awake_at;
    boot->awake_at = 0;
}

void weft__sim_wake_roused(void) {
    for (weft_loop *loop; (loop = weft__roused);) {
        weft__roused = loop->next_roused;
        wake(WEFT__CONTAINER(loop, weft__sim_boot, loop));
    }
}

static void sound_alarm(weft__timer *timer) {
    weft__check_thread(&WEFT__CONTAINER(timer, weft__sim_boot, alarm)->loop, "weft_sim_run");
}

weft__sim_boot *weft__sim_boot_of(weft__sim_host *host) {
    if (host->boot)
        return host->boot;
    weft_sim *sim = host->sim;
    weft__sim_boot *boot = host->boot = weft__sim_alloc(sizeof *boot);
    boot->sim = sim;
    boot->identity =
        (weft__sim_identity){.stand_in = {.simulation = {sim, &sim->now, weft__sim_disk_latency},
                                          .system = &weft__sim_system,
                                          .file_call = weft__sim_file_call,
                                          .name_call = weft__sim_name_call},
                             .host = host};
    weft_loop_options options = sim->options.loop;
    options.seed = (uint64_t)weft_sim_random(sim, UINT32_MAX) + 1;
    weft__loop_open(&boot->loop, &options);
    boot->loop.shuffles = !sim->options.orderly;
    boot->loop.clock = &sim->now;
    weft__sim_reactor_install(&boot->loop, &boot->reactor, &weft__sim_system);
    wake(boot);
    WEFT__SIM_EVENT(sim, host, "starts");
    return boot;
}

void weft__sim_recount(weft__sim_boot *boot) {
    size_t unfinished = boot->identity.host ? boot->loop.root.running - boot->daemons : 0;
    boot->sim->unfinished += unfinished - boot->unfinished;
    boot->unfinished = unfinished;
}

static const weft__simulation *enter(weft__sim_boot *boot) {
    const weft__simulation *outer = weft__simulated;
    weft__simulated = &boot->identity.stand_in.simulation;
    boot->sim->depth++;
    return outer;
}

static void leave(const weft__sim_boot *boot, const weft__simulation *outer) {
    boot->sim->depth--;
    weft__simulated = outer;
}

/* The cleanup gets a clock of its own, so that its waits take none of the others' time. */
static void end_tasks(weft__sim_boot *boot) {
    const weft__simulation *outer = enter(boot);
    boot->loop.virtual_now = boot->sim->now;
    boot->loop.clock = &boot->loop.virtual_now;
    weft__sim_reactor_report_all(&boot->reactor);
    weft__loop_close(&boot->loop, "weft_sim_crash");
    leave(boot, outer);
    free(boot);
}

void weft__sim_cut_power(weft__sim_host *host) {
    weft__sim_boot *boot = host->boot;
    if (!boot)
        return;
    boot->identity.host = NULL;
    host->boot = NULL;
    leave_awake(boot);
    weft__timer_stop(&host->sim->timers, &boot->alarm);
    weft__sim_recount(boot);
    weft__scope_cancel(&boot->loop.root.scope);
    weft__sim_wake_roused();
    weft__sim_network_crash(host);
    weft__sim_disk_crash(host);
    if (!boot->loop.running)
        end_tasks(boot);
}

static void set_alarm(weft__sim_boot *boot) {
    const weft__timer *first = boot->loop.timers.earliest;
    int64_t deadline = first ? first->deadline : WEFT_FOREVER;
    if (weft__timer_running(&boot->alarm) && boot->alarm.deadline == deadline)
        return;
    weft__timer_stop(&boot->sim->timers, &boot->alarm);
    if (deadline != WEFT_FOREVER)
        weft__timer_start_last(&boot->sim->timers, &boot->alarm, deadline, sound_alarm);
}

void weft__sim_take_turn(weft__sim_boot *boot) {
    const weft__simulation *outer = enter(boot);
    weft_loop_step(&boot->loop);
    weft__collect(&boot->loop);
    leave(boot, outer);
    if (!boot->identity.host) {
        end_tasks(boot);
        return;
    }
    weft__sim_recount(boot);
    const weft__timer *first = boot->loop.timers.earliest;
    if (boot->loop.first_ready || weft__sim_reactor_has_news(&boot->reactor) ||
        (first && first->deadline <= boot->sim->now))
        return;
    leave_awake(boot);
    boot->loop.thread = WEFT__DORMANT;
    set_alarm(boot);
}
