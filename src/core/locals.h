/* Reaching into the frame of one of the library's own functions. */
#ifndef WEFT_CORE_LOCALS_H
#define WEFT_CORE_LOCALS_H

#include <weft/convention.h>

/* In the macro form, the locals follow the header, the result and the flag `cleaning`. */
static inline const void *weft__locals_of(const weft__frame *frame) {
    const weft__function *function = frame->site->function;
    size_t used = sizeof *frame + (function->result_size ? function->result_size : 1) + 1;
    size_t alignment = function->frame_alignment;
    return (const char *)frame + (used + alignment - 1) / alignment * alignment;
}

#endif
