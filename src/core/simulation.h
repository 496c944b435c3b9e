/* What the layers know of a simulation. They reach the simulator only through this pointer, so a
 * program that does not simulate links none of it. */
#ifndef WEFT_CORE_SIMULATION_H
#define WEFT_CORE_SIMULATION_H

#include "os/os.h"
#include <weft/convention.h>

typedef struct weft__simulation {
    struct weft_sim *sim;
    const int64_t *now;
    /* Draws how long the next operation on the disk takes. */
    int64_t (*disk_latency)(void);
    /* In place of a thread that outlives a cancelled loop: starts `call` on the host's next one. */
    void (*start_later)(weft__frame *call);
} weft__simulation;

#ifdef WEFT_FREESTANDING
#define weft__simulated ((const weft__simulation *)NULL)
#else
/* NULL unless the thread is running the code of a simulated host. */
extern WEFT__PER_THREAD const weft__simulation *weft__simulated;
#endif

#endif
