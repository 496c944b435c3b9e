/* A host from a start to the next crash: its loop, and when that gets a turn. */
#ifndef WEFT_BACKEND_SIM_BOOT_H
#define WEFT_BACKEND_SIM_BOOT_H

#include "backend/sim/reactor.h"
#include "backend/sim/world.h"

typedef struct weft__sim_boot {
    weft__sim_identity identity;
    weft_sim *sim;
    /* That of its host, which the identity forgets at a crash. */
    const char *name;
    weft_loop loop;
    weft__sim_reactor reactor;
    /* Rouses the dormant loop for its first timer. */
    weft__timer alarm;
    /* Its place in `awake` plus one, or 0. */
    uint32_t awake_at;
    /* The tasks of `weft_sim_spawn` and of `weft_sim_spawn_daemon` that have not ended. */
    size_t awaited;
    size_t daemons;
    /* Those that wait for a cancelled loop to be replaced, oldest first. */
    weft__list postponed;
    /* Its share of the simulation's `unfinished`. */
    size_t unfinished;
} weft__sim_boot;

/* Starts `host`, unless it is up. */
weft__sim_boot *weft__sim_boot_of(weft__sim_host *host);

/* Adds the hosts whose dormant loops have been used to those that are awake. */
void weft__sim_wake_roused(void);

/* Starts `call` on the loop of `boot`, or on the next one if that has been cancelled. */
void weft__sim_start(weft__sim_boot *boot, weft__frame *call);

/* As `weft_sim_stop`. */
void weft__sim_stop(weft__sim_boot *boot);

/* Whether `boot` has crashed, and is running the cleanup of its tasks. */
static inline bool weft__sim_is_ending(const weft__sim_boot *boot) {
    return boot->loop.clock != &boot->sim->now;
}

/* Brings the simulation's count of unfinished tasks up to date. */
void weft__sim_recount(weft__sim_boot *boot);

/* Runs one turn of a host that is awake. It may be gone afterwards. */
void weft__sim_take_turn(weft__sim_boot *boot);

/* Adds the tasks of `boot` to the report. */
void weft__sim_dump(const weft__sim_boot *boot);

/* As `weft_sim_crash`. */
void weft__sim_cut_power(weft__sim_host *host);

#endif
