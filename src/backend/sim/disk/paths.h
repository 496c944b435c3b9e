/* The operations that take a path and open nothing. */
#ifndef WEFT_BACKEND_SIM_DISK_PATHS_H
#define WEFT_BACKEND_SIM_DISK_PATHS_H

#include "backend/file.h"
#include "backend/sim/disk/walk.h"

int weft__sim_path_call(weft__sim_drive *drive, const weft__file_op *op);

/* Makes an inode at `place`, which is free, with `permissions` less the umask. */
void weft__sim_create(weft__sim_place *place, weft_file_type type, unsigned permissions,
                      const char *target);

#endif
