/* `weft__os_alloc` and the allocator for frames, both served from the user's block of memory. */
#include "os/freestanding/memory.h"

#include "os/freestanding/heap.h"
#include "os/os.h"
#include <weft/freestanding.h>

/* Stands before what `weft__os_alloc` returns, since `weft__os_free` is given no size. */
typedef struct header {
    void *block;
    size_t size;
} header;

static weft__heap heap;

int weft__memory_init(void *memory, size_t size) {
    if (heap.used > 0)
        return -EBUSY;
    return weft__heap_init(&heap, memory, size) ? 0 : -EINVAL;
}

size_t weft_platform_memory_used(void) {
    return heap.used;
}

size_t weft_platform_memory_peak(void) {
    return heap.peak;
}

void *weft__os_alloc(size_t size, size_t alignment) {
    size_t before = alignment > sizeof(header) ? alignment : sizeof(header);
    if (size > SIZE_MAX - before)
        return NULL;
    char *block = weft__heap_alloc(&heap, before + size, alignment);
    if (!block)
        return NULL;
    header *memory = (void *)(block + before);
    memory[-1] = (header){.block = block, .size = before + size};
    return memory;
}

void weft__os_free(void *memory) {
    if (!memory)
        return;
    const header *found = (header *)memory - 1;
    weft__heap_free(&heap, found->block, found->size);
}

void *weft__os_block_alloc(size_t size, size_t alignment) {
    return weft__heap_alloc(&heap, size, alignment);
}

void weft__os_block_free(void *block, size_t size) {
    weft__heap_free(&heap, block, size);
}
