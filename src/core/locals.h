/* Reaching into the frame of one of the library's own functions. */
#ifndef WEFT_CORE_LOCALS_H
#define WEFT_CORE_LOCALS_H

#include <weft/convention.h>

/* In the macro form, the locals follow the ending and two bytes, if the result is small. */
static inline const void *weft__locals_of(const weft__frame *frame) {
    size_t used = sizeof(weft__ending) + 2;
    size_t alignment = frame->site->function->frame_alignment;
    return (const char *)frame + (used + alignment - 1) / alignment * alignment;
}

#endif
