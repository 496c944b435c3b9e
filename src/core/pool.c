/*
 * Blocks of one size class are cut from a slab, which is aligned to its size so that a block leads
 * to its slab. Each slab counts its own blocks, so an empty one can go back to the system.
 */
#include "core/pool.h"

#include "core/list.h"
#include "core/port.h"

enum {
    GRAIN = 16,
    /* Classes are a grain apart up to here, and four to each doubling from here on. */
    LARGEST_FINE = 256,
    FINE_CLASSES = LARGEST_FINE / GRAIN,
    LARGEST_POOLED = 8192,
    CLASSES = FINE_CLASSES + 4 * 5,
    /* Enough that tasks which come and go in their thousands cost no system calls. */
    SPARE_SLABS = 32,
};

typedef struct free_block {
    struct free_block *next;
} free_block;

typedef struct slab {
    _Alignas(64) weft__node node;
    free_block *freed;
    char *untouched;
    uint32_t block_size;
    uint32_t used;
    uint32_t capacity;
} slab;

typedef struct pool {
    weft__list with_room[CLASSES];
    weft__list spares;
    size_t spare_count;
    size_t largest_pooled;
} pool;

static WEFT__PER_THREAD pool *thread_pool;
static WEFT__PER_THREAD size_t bytes_used;
static weft_memory_handler *memory_handler;

weft_memory_handler *weft_set_memory_handler(weft_memory_handler *handler) {
    weft_memory_handler *previous = memory_handler;
    memory_handler = handler;
    return previous;
}

static void out_of_memory(size_t size) {
    if (!memory_handler)
        weft__port_fatal("weft_set_memory_handler", "no memory for a frame, and no handler", "");
    memory_handler(size);
}

static void *alloc_from_port(size_t size, size_t alignment) {
    void *memory;
    while (!(memory = weft__port_alloc(size, alignment)))
        out_of_memory(size);
    return memory;
}

static unsigned coarse_step(size_t size) {
    return 29 - (unsigned)__builtin_clz((unsigned)size - 1);
}

static size_t class_of(size_t size) {
    if (__builtin_expect(size <= LARGEST_FINE, 1))
        return (size - 1) / GRAIN;
    size_t step = coarse_step(size);
    return FINE_CLASSES + 4 * (step - 6) + ((size - 1) >> step) - 4;
}

static size_t block_size_of(size_t size) {
    size_t step = size <= LARGEST_FINE ? GRAIN : (size_t)1 << coarse_step(size);
    return (size + step - 1) & ~(step - 1);
}

static bool is_pooled(const pool *self, size_t size, size_t alignment) {
    return self && size > 0 && size <= self->largest_pooled && alignment <= GRAIN;
}

static slab *take_spare(pool *self) {
    weft__node *node = weft__list_first(&self->spares);
    if (!node)
        return NULL;
    weft__list_remove(node);
    self->spare_count--;
    return WEFT__CONTAINER(node, slab, node);
}

static bool add_slab(pool *self, size_t size) {
    slab *fresh = take_spare(self);
    if (!fresh) {
        fresh = weft__port_slab_alloc();
        if (!fresh)
            return false;
    }
    size_t block_size = block_size_of(size);
    *fresh = (slab){.untouched = (char *)(fresh + 1),
                    .block_size = (uint32_t)block_size,
                    .capacity = (uint32_t)((WEFT__SLAB_SIZE - sizeof(slab)) / block_size)};
    weft__list_append(&self->with_room[class_of(size)], &fresh->node);
    return true;
}

static void *take_block(slab *from) {
    void *block = from->freed;
    if (block) {
        from->freed = from->freed->next;
    } else {
        block = from->untouched;
        from->untouched += from->block_size;
    }
    if (++from->used == from->capacity)
        weft__list_remove(&from->node);
    return block;
}

static __attribute__((noinline)) void *alloc_slowly(size_t size, size_t alignment) {
    for (;;) {
        /* The handler may have freed anything, so each try starts afresh. */
        if (!thread_pool) {
            pool *fresh = alloc_from_port(sizeof(pool), _Alignof(pool));
            *fresh = (pool){.largest_pooled = weft__port_checks_memory() ? 0 : LARGEST_POOLED};
            thread_pool = fresh;
        }
        if (!is_pooled(thread_pool, size, alignment))
            return alloc_from_port(size, alignment);
        weft__list *slabs = &thread_pool->with_room[class_of(size)];
        if (!weft__list_empty(slabs) || add_slab(thread_pool, size))
            return take_block(WEFT__CONTAINER(weft__list_first(slabs), slab, node));
        out_of_memory(size);
    }
}

size_t weft__pool_used(void) {
    return bytes_used;
}

void *weft__alloc(size_t size, size_t alignment) {
    pool *self = thread_pool;
    bytes_used += size;
    if (is_pooled(self, size, alignment)) {
        weft__node *node = weft__list_first(&self->with_room[class_of(size)]);
        if (node)
            return take_block(WEFT__CONTAINER(node, slab, node));
    }
    return alloc_slowly(size, alignment);
}

static __attribute__((noinline)) void retire_slab(pool *self, slab *empty) {
    weft__list_remove(&empty->node);
    if (self->spare_count == SPARE_SLABS) {
        weft__port_slab_free(empty);
        return;
    }
    weft__list_append(&self->spares, &empty->node);
    self->spare_count++;
}

void weft__free(void *block, size_t size, size_t alignment) {
    pool *self = thread_pool;
    bytes_used -= size;
    if (!is_pooled(self, size, alignment)) {
        weft__port_free(block);
        return;
    }
    slab *home = (slab *)(void *)((char *)block - ((uintptr_t)block & (WEFT__SLAB_SIZE - 1)));
    free_block *freed = block;
    freed->next = home->freed;
    home->freed = freed;
    if (home->used-- == home->capacity)
        weft__list_append(&self->with_room[class_of(size)], &home->node);
    /* The last slab of a class stays, or a frame made and freed in a loop would move it about. */
    else if (home->used == 0 && home->node.next != home->node.previous)
        retire_slab(self, home);
}

static void release_all(weft__list *slabs) {
    for (weft__node *node = weft__list_first(slabs), *next; node; node = next) {
        next = weft__list_next(slabs, node);
        weft__port_slab_free(WEFT__CONTAINER(node, slab, node));
    }
}

void weft__pool_trim(void) {
    pool *self = thread_pool;
    if (!self || bytes_used > 0)
        return;
    for (size_t i = 0; i < CLASSES; i++)
        release_all(&self->with_room[i]);
    release_all(&self->spares);
    weft__port_free(self);
    thread_pool = NULL;
}
