#ifndef WEFT_CORE_FRAME_H
#define WEFT_CORE_FRAME_H

#include "core/allocator.h"
#include "core/runtime.h"

/* `weft__frame_free`, without the call through the symbol table. */
static inline void weft__frame_release(weft__frame *frame) {
    weft__free(frame, frame->site->function->frame_size);
}

static inline int weft__nearest_int(long value) {
    if (value > __INT_MAX__)
        return __INT_MAX__;
    return value < -__INT_MAX__ ? -__INT_MAX__ - 1 : (int)value;
}

/* Runs a captured call. Await it, and then take its result at once. A function that does so must
 * have the call as its first local, and be among the `wrappers` of inspect/backtrace.c. */
void weft__call(weft__frame *call);

/* The `int` or `long` result of the call that has just ended, or 0 for a `void` one. */
static inline long weft__result_of(const weft__function *ended) {
    size_t size = ended->result_size;
    if (size == sizeof(int))
        return weft__this_thread.result.narrow;
    return size == sizeof(long) ? weft__this_thread.result.wide : 0;
}

static inline long weft__call_result(void) {
    return weft__result_of(weft__current.ended);
}

#endif
