/* Apart from signal.c, so that a program which does not simulate links no simulator. */
#include "backend/sim/boot.h"
#include "process/signal.h"

bool weft_sim_signal(weft_sim *sim, const char *name, int number) {
    const weft__sim_host *host = weft__sim_known_host(sim, name, "weft_sim_signal");
    bool is_taken = host->boot && weft__signals_simulate(&host->boot->loop, number);
    WEFT__SIM_EVENT(sim, host, "%s signal %d", is_taken ? "gets" : "has no set for", number);
    return is_taken;
}
