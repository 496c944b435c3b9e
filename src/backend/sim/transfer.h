/* Reading and writing a connection or a pipe, in the pieces that the seed chooses. */
#ifndef WEFT_BACKEND_SIM_TRANSFER_H
#define WEFT_BACKEND_SIM_TRANSFER_H

#include "backend/op.h"
#include "backend/sim/flow.h"

/* Whether a read, or a write or connect, would not have to wait. */
bool weft__sim_end_is_ready(const weft__sim_end *end, weft__direction direction);

/* The attempt of any operation that moves bytes. */
int weft__sim_transfer(weft__sim_end *end, const weft__op *op);

#endif
