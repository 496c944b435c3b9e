/* Frames, as the rest of the core handles them. */
#ifndef WEFT_CORE_FRAME_H
#define WEFT_CORE_FRAME_H

#include "core/pool.h"
#include <weft/convention.h>

/* `weft__frame_free`, without the call through the symbol table. */
static inline void weft__frame_release(weft__frame *frame) {
    const weft__function *function = frame->site->function;
    weft__free(frame, function->frame_size, function->frame_alignment);
}

/* Reads a `void`, `int` or `long` result. */
static inline long weft__result_value(const void *result, size_t size) {
    if (size == sizeof(int))
        return *(const int *)result;
    return size == sizeof(long) ? *(const long *)result : 0;
}

static inline int weft__nearest_int(long value) {
    if (value > __INT_MAX__)
        return __INT_MAX__;
    return value < -__INT_MAX__ ? -__INT_MAX__ - 1 : (int)value;
}

/* Awaits a captured call and gives its result, or 0 for a `void` one. */
long weft__call(weft__frame *call);

#endif
