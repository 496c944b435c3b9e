/* An allocator over one block of memory. Its callers know their sizes, so it keeps no headers. */
#ifndef WEFT_OS_FREESTANDING_HEAP_H
#define WEFT_OS_FREESTANDING_HEAP_H

#include <stdbool.h>
#include <stddef.h>

/* A run of free memory. Every address and size in the heap is a multiple of this type's size. */
typedef struct weft__hole {
    struct weft__hole *next;
    size_t size;
} weft__hole;

/* A zeroed heap has no memory. */
typedef struct weft__heap {
    /* In order of address. No two touch. */
    weft__hole *holes;
    char *start;
    size_t used;
    /* The greatest distance from `start` to the end of a block. */
    size_t peak;
} weft__heap;

/* Returns false, and leaves `heap` alone, if `memory` could hold no block. */
bool weft__heap_init(weft__heap *heap, void *memory, size_t size);

/* `size` is not zero, and `alignment` is a power of two. Returns NULL if no hole fits. */
void *weft__heap_alloc(weft__heap *heap, size_t size, size_t alignment);

/* Takes the size that the block was allocated with. */
void weft__heap_free(weft__heap *heap, void *block, size_t size);

#endif
