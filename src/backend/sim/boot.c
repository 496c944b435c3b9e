#include "backend/sim/boot.h"

#include "backend/sim/disk.h"
#include "backend/sim/names.h"
#include "backend/sim/network.h"
#include "core/loop.h"
#include "core/task.h"
#include "core/turn.h"
#include <stdlib.h>
#include <weft/embed.h>

enum {
    MOST_CLEANUP_TURNS = 100000
};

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

static void start_later(weft__frame *call) {
    weft__sim_spawn(weft__simulated->sim, ((const weft__sim_boot *)weft__simulated)->name, true,
                    call);
}

static void open_loop(weft__sim_boot *boot) {
    weft_sim *sim = boot->sim;
    boot->reactor = (weft__sim_reactor){0};
    weft_loop_options options = sim->options.loop;
    options.seed = (uint64_t)weft_sim_random(sim, UINT32_MAX) + 1;
    weft__loop_open(&boot->loop, &options);
    boot->loop.shuffles = !sim->options.orderly;
    boot->loop.clock = &sim->now;
    weft__sim_reactor_install(&boot->loop, &boot->reactor, &weft__sim_system);
}

weft__sim_boot *weft__sim_boot_of(weft__sim_host *host) {
    if (host->boot)
        return host->boot;
    weft_sim *sim = host->sim;
    weft__sim_boot *boot = host->boot = weft__sim_alloc(sizeof *boot);
    boot->sim = sim;
    boot->name = host->name;
    boot->identity = (weft__sim_identity){
        .stand_in = {.simulation = {sim, &sim->now, weft__sim_disk_latency, start_later},
                     .system = &weft__sim_system,
                     .file_call = weft__sim_file_call,
                     .name_call = weft__sim_name_call},
        .host = host};
    open_loop(boot);
    wake(boot);
    WEFT__SIM_EVENT(sim, host, "starts");
    return boot;
}

typedef struct postponed {
    weft__node node;
    weft__frame *call;
} postponed;

static bool is_stopping(const weft__sim_boot *boot) {
    return boot->identity.host && boot->loop.root.scope.cancelled;
}

void weft__sim_start(weft__sim_boot *boot, weft__frame *call) {
    if (!is_stopping(boot)) {
        weft__task_start(&boot->loop.root, call);
        return;
    }
    postponed *later = weft__sim_alloc(sizeof *later);
    later->call = call;
    weft__list_append(&boot->postponed, &later->node);
}

static void start_postponed(weft__sim_boot *boot) {
    for (weft__node *node; (node = weft__list_first(&boot->postponed));) {
        weft__list_remove(node);
        weft__task_start(&boot->loop.root, ((postponed *)node)->call);
        free(node);
    }
}

/* What a program spawns straight onto its loop is waited for, unless a daemon may have done it. A
 * stop waits for all, lingering closes too. */
void weft__sim_recount(weft__sim_boot *boot) {
    size_t unfinished = boot->daemons > 0 ? boot->awaited : boot->loop.root.running;
    if (is_stopping(boot))
        unfinished = boot->awaited + boot->loop.task_count;
    else if (!boot->identity.host)
        unfinished = 0;
    boot->sim->unfinished += unfinished - boot->unfinished;
    boot->unfinished = unfinished;
}

void weft__sim_stop(weft__sim_boot *boot) {
    start_postponed(boot);
    weft_loop_cancel(&boot->loop);
    weft__sim_recount(boot);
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

void weft__sim_dump(const weft__sim_boot *boot) {
    fprintf(boot->sim->options.report, "weft: on %s:\n", boot->name);
    boot->sim->dump(&boot->loop, boot->sim->options.report);
}

/* A task that ignores the cancel would keep the whole simulation here for ever. */
static void run_cleanup(weft__sim_boot *boot) {
    weft_loop *loop = &boot->loop;
    size_t turns_left = MOST_CLEANUP_TURNS + 16 * loop->task_count;
    while (weft_loop_step(loop)) {
        if (--turns_left > 0 && (weft__collect(loop) || weft_loop_timeout(loop) == 0))
            continue;
        weft__sim_report(boot->sim, "%s has crashed, but not all its tasks end", boot->name);
        weft__sim_dump(boot);
        weft__fatal("weft_sim", "a task must return once a call gives -ECANCELED", "");
    }
}

/* The cleanup gets a clock of its own, so that its waits take none of the others' time. */
static void end_tasks(weft__sim_boot *boot) {
    const weft__simulation *outer = enter(boot);
    boot->loop.virtual_now = boot->sim->now;
    boot->loop.clock = &boot->loop.virtual_now;
    weft__sim_reactor_report_all(&boot->reactor);
    run_cleanup(boot);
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
    weft__sim_stop(boot);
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
    if (is_stopping(boot) && boot->loop.task_count == 0) {
        weft__loop_close(&boot->loop, "weft_sim_stop");
        open_loop(boot);
        start_postponed(boot);
    }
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
