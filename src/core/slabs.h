/* The inline half of the allocator on a hosted system. Include allocator.h instead. */
#ifndef WEFT_CORE_SLABS_H
#define WEFT_CORE_SLABS_H

#include "core/list.h"
#include "os/os.h"
#include <weft/convention.h>

enum {
    WEFT__GRAIN = 16,
    /* Classes are a grain apart up to here, and four to each doubling from here on. */
    WEFT__LARGEST_FINE = 256,
    WEFT__CLASSES = WEFT__LARGEST_FINE / WEFT__GRAIN + 4 * 5,
    /* Enough that tasks which come and go in their thousands cost no system calls. */
    WEFT__SPARE_SLABS = 32,
};

typedef struct weft__free_block {
    struct weft__free_block *next;
} weft__free_block;

typedef struct weft__slab {
    _Alignas(64) weft__node node;
    weft__free_block *free;
    /* The blocks from here on have never been on the free list, so their pages may be untouched. */
    char *untouched;
    uint32_t block_size;
    /* The blocks in use, and one more in a current slab, which so never counts as empty. It is
     * negated while the slab is full and set aside, in no list. */
    int32_t used;
} weft__slab;

typedef struct weft__slabs {
    /* Both limits are zero while every block comes from `weft__os_alloc`. */
    size_t largest_fine;
    size_t largest_in_slabs;
    /* For each class, the slab that blocks come from, and the others that have room. */
    weft__slab *current[WEFT__CLASSES];
    weft__list with_room[WEFT__CLASSES];
    weft__list spares;
    size_t spare_count;
    /* How many spares may stay beyond `WEFT__SPARE_SLABS`, and how many had to go. */
    size_t extra_spares;
    size_t given_back;
    /* The lowest `spare_count` since `last_shed`, which is on the rough clock. */
    size_t fewest_spares;
    int64_t last_shed;
} weft__slabs;

typedef struct weft__memory {
    weft__slabs *slabs;
    /* The bytes in the blocks that the thread has allocated and not freed. */
    size_t used;
} weft__memory;

extern WEFT__PER_THREAD weft__memory weft__thread_memory;

void weft__free_slowly(void *block, size_t size);

/* Moves a slab that has just become empty, or is no longer full, to the right list. */
void weft__slab_review(weft__slab *slab);

static inline bool weft__is_fine(size_t size) {
    if (__builtin_constant_p(size) && size > WEFT__LARGEST_FINE)
        return false;
    return size <= weft__thread_memory.slabs->largest_fine;
}

static inline void *weft__slab_take(weft__slab *slab) {
    weft__free_block *block = slab->free;
    slab->free = block->next;
    slab->used++;
    return block;
}

static inline void weft__slab_give(void *memory) {
    weft__free_block *block = memory;
    weft__slab *slab = (void *)((char *)block - (uintptr_t)block % WEFT__SLAB_SIZE);
    block->next = slab->free;
    slab->free = block;
    if (WEFT__RARELY(--slab->used <= 0))
        weft__slab_review(slab);
}

/* The usual path of `weft__alloc`, which makes no call. Returns NULL where that is not enough. */
static inline void *weft__alloc_quickly(size_t size) {
    if (WEFT__RARELY(!weft__is_fine(size)))
        return NULL;
    weft__slab *slab = weft__thread_memory.slabs->current[(size - 1) / WEFT__GRAIN];
    if (WEFT__RARELY(!slab->free))
        return NULL;
    weft__thread_memory.used += size;
    return weft__slab_take(slab);
}

/* Takes the size that the block was allocated with. */
static inline void weft__free(void *block, size_t size) {
    weft__thread_memory.used -= size;
    if (WEFT__RARELY(!weft__is_fine(size)))
        weft__free_slowly(block, size);
    else
        weft__slab_give(block);
}

/* Whether the thread has extra spares. Its loop then calls `weft__allocator_shed` now and then. */
static inline bool weft__allocator_hoards(void) {
    return weft__thread_memory.slabs->spare_count > WEFT__SPARE_SLABS;
}

/* Gives the system the extra spares that have not been needed for a whole period. */
void weft__allocator_shed(void);

#define WEFT__SHED_PERIOD INT64_C(1000000000)

/* `used`, without the spare frames. */
size_t weft__allocator_used(void);

/* If no block is in use, gives the system all the memory that the allocator holds. */
void weft__allocator_trim(void);

#endif
