/* Nothing is locked before a fork, so a fork never waits for one of Weft's threads. */
#include "thread/lineage.h"

#include "core/fork.h"
#include "os/thread.h"
#include <stdatomic.h>

bool weft__lineage_track(void) {
    return weft__follow_forks() == 0;
}

unsigned weft__lineage(void) {
    return weft__generation;
}

void weft__lineage_adopt(_Atomic unsigned *lineage, void (*renew)(void *object), void *object) {
    /* A spin lock, which holds its taker's generation: one that an ancestor held counts as free. */
    static atomic_uint holder;
    while (*lineage != weft__generation) {
        if (atomic_exchange(&holder, weft__generation) == weft__generation) {
            weft__thread_yield();
            continue;
        }
        if (*lineage != weft__generation)
            renew(object);
        *lineage = weft__generation;
        holder = 0;
    }
}
