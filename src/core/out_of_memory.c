#include "core/allocator.h"

/* Firmware builds shorten fatal messages, but keep this one whole. */
#undef weft__fatal

static weft_memory_handler *memory_handler;

weft_memory_handler *weft_set_memory_handler(weft_memory_handler *handler) {
    weft_memory_handler *previous = memory_handler;
    memory_handler = handler;
    return previous;
}

void weft__out_of_memory(size_t size) {
    if (!memory_handler)
        weft__fatal("weft_set_memory_handler", "no memory for a frame, and no handler", "");
    memory_handler(size);
}
