/* The simulated network, as the rest of the simulator sees it. */
#ifndef WEFT_BACKEND_SIM_NETWORK_H
#define WEFT_BACKEND_SIM_NETWORK_H

#include "backend/sim/world.h"

/* The system of simulated sockets and pipes. Its `close` passes files and folders to the disk. */
extern const weft__system weft__sim_system;

/* Stops the program for a bad setting of the options. */
void weft__sim_network_begin(weft_sim *sim);

/* Cuts off every socket and pipe of `host`. From now on each attempt on one fails at once, nothing
 * done to one is seen elsewhere, and it can be closed at any time, even after the simulation. */
void weft__sim_network_crash(weft__sim_host *host);

/* Frees what is left once every host is down. */
void weft__sim_network_end(weft_sim *sim);

#endif
