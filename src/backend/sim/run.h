#ifndef WEFT_BACKEND_SIM_RUN_H
#define WEFT_BACKEND_SIM_RUN_H

#include "backend/sim/world.h"

/* As `weft_sim_new`, but the caller sets `dump`. */
weft_sim *weft__sim_new(const weft_sim_options *options);

#endif
