#ifndef WEFT_OS_FREESTANDING_MEMORY_H
#define WEFT_OS_FREESTANDING_MEMORY_H

#include <stddef.h>

/* Makes `memory` the source of all allocations. Returns 0, -EINVAL or -EBUSY. */
int weft__memory_init(void *memory, size_t size);

#endif
