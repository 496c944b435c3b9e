/* The operations on an open file or folder. */
#ifndef WEFT_BACKEND_SIM_DISK_ACCESS_H
#define WEFT_BACKEND_SIM_DISK_ACCESS_H

#include "backend/sim/disk/open.h"

/* `self` has not been let go of, and `op` neither closes nor abandons it. */
int weft__sim_access_call(weft__sim_file *self, weft__file_op *op);

#endif
