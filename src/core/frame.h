#ifndef WEFT_CORE_FRAME_H
#define WEFT_CORE_FRAME_H

#include "core/allocator.h"
#include "core/runtime.h"

/* `weft__frame_free`, without the call through the symbol table. */
static inline void weft__frame_release(weft__frame *frame) {
    weft__free(frame, frame->site->function->frame_size);
}

static inline int weft__resume(weft__frame *frame, uint64_t awaited) {
    return frame->site->function->body(frame, awaited);
}

bool weft__is_call_of(const weft__frame *frame, const char *function);

/* The packed result of a frame that has ended. */
static inline uint64_t weft__result_in(const weft__frame *frame) {
    return ((const weft__ending *)frame)->result;
}

static inline bool weft__has_large_result(const weft__function *function) {
    return function->result_size > sizeof(uint64_t);
}

/* Runs a captured call, and gives its packed result. A function that awaits this must have the call
 * as its first local, and be among the `wrappers` of inspect/backtrace.c. */
uint64_t weft__call(weft__frame *call);

/* The packed result of a function that returns an integer, or 0 for a `void` one. An unsigned one
 * that does not fit gives the nearest, so that only a failure is negative. */
int64_t weft__status(const weft__function *function, uint64_t packed);

/* What a call that wraps one of `function` gives, as any integer type: the same result, but `error`
 * in place of -ECANCELED. A `void` call counts as giving that if it `was_cancelled`. */
static inline int64_t weft__pass_result(const weft__function *function, uint64_t packed,
                                        bool was_cancelled, int error) {
    if (function->result_size == 0)
        return was_cancelled ? error : 0;
    if (packed == 0 || !function->result_is_signed)
        return (int64_t)packed;
    int64_t status = weft__status(function, packed);
    return status == -ECANCELED ? error : status;
}

static inline int weft__nearest_int(int64_t value) {
    if (value > __INT_MAX__)
        return __INT_MAX__;
    return value < -__INT_MAX__ ? -__INT_MAX__ - 1 : (int)value;
}

static inline long weft__nearest_long(int64_t value) {
    return sizeof(long) == sizeof value ? (long)value : weft__nearest_int(value);
}

#endif
