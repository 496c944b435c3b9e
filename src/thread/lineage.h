/* Tells whether an object was made in this process, or inherited through `fork` without the threads
 * that used it, and perhaps with its lock held. */
#ifndef WEFT_THREAD_LINEAGE_H
#define WEFT_THREAD_LINEAGE_H

#include <stdbool.h>

/* Starts counting forks, before an object notes `weft__lineage`. False for lack of memory. */
bool weft__lineage_track(void);

/* A number that differs from that of every ancestor of the process. */
unsigned weft__lineage(void);

/* If `*lineage` is an ancestor's, calls `renew` and then makes it this process's. Of threads that
 * come at once, one does that and the others wait. */
void weft__lineage_adopt(_Atomic unsigned *lineage, void (*renew)(void *object), void *object);

#endif
