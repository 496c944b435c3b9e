/*
 * First fit, with freed blocks merged into their neighbours. Size classes would be faster, but each
 * would strand memory that a few KiB cannot spare; and so small a heap has few holes to walk.
 */
#include "os/freestanding/heap.h"

#include <stdint.h>

enum {
    GRAIN = sizeof(weft__hole)
};

/* The distance from `value` up to a multiple of `alignment`. */
static size_t padding(uintptr_t value, size_t alignment) {
    return -value & (alignment - 1);
}

bool weft__heap_init(weft__heap *heap, void *memory, size_t size) {
    size_t skipped = padding((uintptr_t)memory, GRAIN);
    if (!memory || size < skipped + GRAIN)
        return false;
    weft__hole *all = (void *)((char *)memory + skipped);
    *all = (weft__hole){.size = (size - skipped) / GRAIN * GRAIN};
    *heap = (weft__heap){.holes = all, .start = memory};
    return true;
}

/* Makes two holes of one, and returns the link to the second. */
static weft__hole **split(weft__hole *hole, size_t offset) {
    weft__hole *rest = (void *)((char *)hole + offset);
    *rest = (weft__hole){.next = hole->next, .size = hole->size - offset};
    *hole = (weft__hole){.next = rest, .size = offset};
    return &hole->next;
}

static void *take(weft__heap *heap, weft__hole **link, size_t size) {
    weft__hole *block = *link;
    if (block->size > size)
        split(block, size);
    *link = block->next;
    heap->used += size;
    size_t reach = (size_t)((char *)block - heap->start) + size;
    if (reach > heap->peak)
        heap->peak = reach;
    return block;
}

void *weft__heap_alloc(weft__heap *heap, size_t size, size_t alignment) {
    for (weft__hole **link = &heap->holes; *link; link = &(*link)->next) {
        weft__hole *hole = *link;
        size_t skipped = padding((uintptr_t)hole, alignment);
        /* Holes are whole grains, so a size that fits still fits once it is rounded up. */
        if (skipped < hole->size && size <= hole->size - skipped)
            return take(heap, skipped ? split(hole, skipped) : link, size + padding(size, GRAIN));
    }
    return NULL;
}

static void merge_with_next(weft__hole *hole) {
    weft__hole *next = hole->next;
    if (next && (char *)hole + hole->size == (char *)next)
        *hole = (weft__hole){.next = next->next, .size = hole->size + next->size};
}

void weft__heap_free(weft__heap *heap, void *block, size_t size) {
    weft__hole *freed = block;
    weft__hole *before = NULL;
    weft__hole **link = &heap->holes;
    while (*link && *link < freed) {
        before = *link;
        link = &before->next;
    }
    *freed = (weft__hole){.next = *link, .size = size + padding(size, GRAIN)};
    *link = freed;
    heap->used -= freed->size;
    merge_with_next(freed);
    if (before)
        merge_with_next(before);
}
