#include "core/simulation.h"

#ifndef WEFT_FREESTANDING
#include "core/runtime.h"
#include <weft/sim.h>

WEFT__PER_THREAD weft_loop *weft__roused;
WEFT__PER_THREAD const weft__simulation *weft__simulated;

weft_sim *weft_sim_current(void) {
    return weft__simulated ? weft__simulated->sim : NULL;
}
#endif
