#ifndef WEFT_CORE_PAUSE_H
#define WEFT_CORE_PAUSE_H

#include <weft/time.h>

/* The pause to follow one of `previous`, or the first if that is 0, before another try at something
 * that no event will announce. */
static inline int64_t weft__next_pause(int64_t previous) {
    if (previous == 0)
        return WEFT_MS(1);
    return previous < WEFT_MS(50) ? 2 * previous : WEFT_MS(100);
}

#endif
