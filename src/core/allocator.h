/* The thread's allocator for frames, tasks and other small blocks. */
#ifndef WEFT_CORE_ALLOCATOR_H
#define WEFT_CORE_ALLOCATOR_H

#include "os/os.h"

#ifndef WEFT_FREESTANDING
#include "core/slabs.h"
#else
/* What slabs.h declares, for firmware: every block comes straight from the platform's heap. */
typedef struct weft__memory {
    size_t used;
} weft__memory;

extern weft__memory weft__thread_memory;

static inline void *weft__alloc_quickly(size_t size) {
    (void)size;
    return NULL;
}

void weft__free(void *block, size_t size);

static inline size_t weft__allocator_used(void) {
    return weft__thread_memory.used;
}

static inline void weft__allocator_trim(void) {}
#endif

__attribute__((returns_nonnull)) void *weft__alloc_slowly(size_t size, size_t alignment);

/* Calls the user's handler, or stops the program if there is none. */
void weft__out_of_memory(size_t size);

/* `size` is a multiple of `alignment`, as for any type, and not zero. Never fails: without memory
 * it calls the user's handler. The memory is not cleared. */
static inline void *weft__alloc(size_t size, size_t alignment) {
    void *block = weft__alloc_quickly(size);
    return block ? block : weft__alloc_slowly(size, alignment);
}

#define WEFT__NEW(type) ((type *)weft__alloc(sizeof(type), _Alignof(type)))
#define WEFT__DELETE(type, pointer) weft__free(pointer, sizeof(type))

#endif
