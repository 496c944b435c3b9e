/* The simulated disks, as the rest of the simulator sees them. */
#ifndef WEFT_BACKEND_SIM_DISK_H
#define WEFT_BACKEND_SIM_DISK_H

#include "backend/file.h"
#include "backend/sim/world.h"

/* Stops the program for a bad setting of the options. */
void weft__sim_disks_begin(const weft_sim *sim);

/* The members of the same names of a stand-in. A handle that is opened has the stand-in's system.
 */
int weft__sim_file_call(weft__file_op *op);
int64_t weft__sim_disk_latency(void);

/* Makes it if it is new. */
struct weft__sim_drive *weft__sim_drive_of(weft__sim_host *host);

/* Of a file or a folder. It may come from any host or none, even after the simulation. */
void weft__sim_file_close(weft__handle *handle);

/* Leaves the disk of `host` as a loss of power might. Calls on the files that were open fail. */
void weft__sim_disk_crash(weft__sim_host *host);

/* For a host that is down. */
void weft__sim_disk_free(weft__sim_host *host);

#endif
