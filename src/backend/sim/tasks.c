/* Starting and ending the tasks of a host. */
#include "backend/sim/boot.h"

#include "core/frame.h"
#include "core/scope.h"
#include "core/task.h"
#include <weft/macros.h>

typedef struct spawned {
    weft__node node;
    weft__scope scope;
} spawned;

WEFT_FRAME(void, weft_sim_spawn) {
    weft__frame *call;
    weft__sim_boot *boot;
    /* That of the host at the spawn. */
    unsigned stops;
    bool is_daemon;
    const char *name;
    spawned spawned;
};

static void take_result(const weft__sim_boot *boot, const char *name, long result) {
    weft_sim *sim = boot->sim;
    const weft__sim_host *host = boot->identity.host;
    if (!host)
        return;
    WEFT__SIM_EVENT(sim, host, "%s ends with %ld", name, result);
    if (result >= 0 || (result == -ECANCELED && weft__running()->scope->cancelled))
        return;
    int error = weft__nearest_int(result);
    weft__sim_report(sim, "%s on %s gave %d, %s", name, host->name, error, weft_strerror(error));
    sim->failure = sim->failure != 0 ? sim->failure : error;
}

WEFT_BEGIN(weft_sim_spawn, f)
    f->name = f->call->site->function->name;
    weft__scope_enter(&f->spawned.scope, "weft_sim_spawn");
    weft__list_append(&f->boot->spawned, &f->spawned.node);
    if (f->stops != f->boot->stops)
        weft__scope_cancel(&f->spawned.scope);
    WEFT_AWAIT(weft__call(f->call));
    take_result(f->boot, f->name, weft__call_result());
    weft__list_remove(&f->spawned.node);
    weft__scope_leave(&f->spawned.scope, "weft_sim_spawn");
    f->boot->daemons -= f->is_daemon && f->stops == f->boot->stops;
WEFT_END

void weft__sim_spawn(weft_sim *sim, const char *host, bool is_daemon, weft__frame *call) {
    weft__sim_boot *boot = weft__sim_boot_of(weft__sim_host_for(sim, host, "weft_sim_spawn"));
    weft__task_start(
        &boot->loop.root,
        WEFT__CAPTURE_ANY(WEFT_START(weft_sim_spawn, call, boot, boot->stops, is_daemon), ""));
    boot->daemons += is_daemon;
    weft__sim_recount(boot);
}

void weft_sim_stop(weft_sim *sim, const char *name) {
    const weft__sim_host *host = weft__sim_host_for(sim, name, "weft_sim_stop");
    weft__sim_boot *boot = host->boot;
    if (!boot)
        return;
    WEFT__SIM_EVENT(sim, host, "is stopped");
    boot->stops++;
    boot->daemons = 0;
    weft__sim_recount(boot);
    for (weft__node *node = weft__list_first(&boot->spawned); node;
         node = weft__list_next(&boot->spawned, node))
        weft__scope_cancel(&WEFT__CONTAINER(node, spawned, node)->scope);
}

void weft_sim_crash(weft_sim *sim, const char *name) {
    weft__sim_host *host = weft__sim_host_for(sim, name, "weft_sim_crash");
    if (host->boot)
        WEFT__SIM_EVENT(sim, host, "crashes");
    weft__sim_cut_power(host);
}
