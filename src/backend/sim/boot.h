/* A host from a start to the next crash: its loop, and when that gets a turn. */
#ifndef WEFT_BACKEND_SIM_BOOT_H
#define WEFT_BACKEND_SIM_BOOT_H

#include "backend/sim/reactor.h"
#include "backend/sim/world.h"

typedef struct weft__sim_boot {
    weft__sim_identity identity;
    weft_sim *sim;
    weft_loop loop;
    weft__sim_reactor reactor;
    /* Rouses the dormant loop for its first timer. */
    weft__timer alarm;
    /* Its place in `awake` plus one, or 0. */
    uint32_t awake_at;
    /* The scopes of the spawned tasks that have begun, and how often they have been stopped. */
    weft__list spawned;
    unsigned stops;
    size_t daemons;
    /* Its share of the simulation's `unfinished`. */
    size_t unfinished;
} weft__sim_boot;

/* Starts `host`, unless it is up. */
weft__sim_boot *weft__sim_boot_of(weft__sim_host *host);

/* Adds the hosts whose dormant loops have been used to those that are awake. */
void weft__sim_wake_roused(void);

/* Brings the simulation's count of unfinished tasks up to date. */
void weft__sim_recount(weft__sim_boot *boot);

/* Runs one turn of a host that is awake. It may be gone afterwards. */
void weft__sim_take_turn(weft__sim_boot *boot);

/* As `weft_sim_crash`. */
void weft__sim_cut_power(weft__sim_host *host);

#endif
