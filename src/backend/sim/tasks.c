/* Starting and ending the tasks of a host. */
#include "backend/sim/boot.h"

#include "core/frame.h"
#include <weft/macros.h>

WEFT_FRAME(void, weft_sim_spawn) {
    weft__frame *call;
    weft__sim_boot *boot;
    /* The count of `boot` that it is in. */
    size_t *count;
    const weft__function *function;
};

static void take_result(const weft__sim_boot *boot, const char *name, long result) {
    weft_sim *sim = boot->sim;
    const weft__sim_host *host = boot->identity.host;
    if (!host)
        return;
    WEFT__SIM_EVENT(sim, host, "%s ends with %ld", name, result);
    if (result >= 0 || (result == -ECANCELED && boot->loop.root.scope.cancelled))
        return;
    int error = weft__nearest_int(result);
    weft__sim_report(sim, "%s on %s gave %d, %s", name, host->name, error, weft_strerror(error));
    sim->failure = sim->failure != 0 ? sim->failure : error;
}

WEFT_BEGIN(weft_sim_spawn, f)
    uint64_t result;
    f->function = f->call->site->function;
    WEFT_AWAIT_TO(result, weft__call(f->call));
    take_result(f->boot, f->function->name, weft__nearest_long(weft__status(f->function, result)));
    --*f->count;
WEFT_END

/* What the cleanup after a crash spawns stays with it, unseen. */
static weft__sim_boot *boot_for(weft_sim *sim, const char *host) {
    weft__sim_boot *caller = weft_sim_current() == sim ? (weft__sim_boot *)weft__simulated : NULL;
    if (caller && weft__sim_is_ending(caller))
        return caller;
    return weft__sim_boot_of(weft__sim_host_for(sim, host, "weft_sim_spawn"));
}

void weft__sim_spawn(weft_sim *sim, const char *host, bool is_daemon, weft__frame *call) {
    weft__sim_boot *boot = boot_for(sim, host);
    size_t *count = is_daemon ? &boot->daemons : &boot->awaited;
    ++*count;
    weft__sim_start(boot, WEFT__CAPTURE_ANY("", WEFT_START(weft_sim_spawn, .call = call,
                                                           .boot = boot, .count = count)));
    weft__sim_recount(boot);
}

void weft_sim_stop(weft_sim *sim, const char *name) {
    const weft__sim_host *host = weft__sim_known_host(sim, name, "weft_sim_stop");
    if (!host->boot)
        return;
    WEFT__SIM_EVENT(sim, host, "is stopped");
    weft__sim_stop(host->boot);
}

void weft_sim_crash(weft_sim *sim, const char *name) {
    weft__sim_host *host = weft__sim_known_host(sim, name, "weft_sim_crash");
    if (host->boot)
        WEFT__SIM_EVENT(sim, host, "crashes");
    weft__sim_cut_power(host);
}
