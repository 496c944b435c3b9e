#ifndef WEFT_BACKEND_SIM_NAMES_H
#define WEFT_BACKEND_SIM_NAMES_H

#include "backend/names.h"

/* The resolver of a simulation, which knows its hosts and nothing else. */
int weft__sim_name_call(weft__name_query *query);

#endif
