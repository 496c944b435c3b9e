#include "core/simulation.h"

#ifndef WEFT_FREESTANDING
#include <weft/sim.h>

WEFT__PER_THREAD const weft__simulation *weft__simulated;

weft_sim *weft_sim_current(void) {
    return weft__simulated ? weft__simulated->sim : NULL;
}
#endif
