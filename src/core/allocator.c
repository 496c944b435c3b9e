/*
 * Blocks of one size class are cut from a slab, which is aligned to its size so that a block leads
 * to its slab. Each slab counts its own blocks, so an empty one can go back to the system.
 *
 * A block is aligned to the highest power of two that divides its size, which suits any type.
 */
#include "core/allocator.h"

#ifdef WEFT_FREESTANDING

weft__memory weft__thread_memory;

void *weft__alloc_slowly(size_t size, size_t alignment) {
    void *block;
    while (!(block = weft__os_block_alloc(size, alignment)))
        weft__out_of_memory(size);
    weft__thread_memory.used += size;
    return block;
}

void weft__free(void *block, size_t size) {
    weft__thread_memory.used -= size;
    weft__os_block_free(block, size);
}

#else

enum {
    FINE_CLASSES = WEFT__LARGEST_FINE / WEFT__GRAIN,
    LARGEST_IN_SLABS = 8192,
    /* A load that comes back again and again may keep this many, while it lasts. */
    MOST_SPARE_SLABS = 1024,
    /* How much of a slab joins its free list at a time. */
    CUT_BYTES = 4096,
};

/* Placeholders until the thread has real slabs. They spare the fast path two tests. */
static const weft__slabs no_slabs;
static const weft__slab no_slab;

WEFT__PER_THREAD weft__memory weft__thread_memory = {.slabs = (weft__slabs *)&no_slabs};

WEFT__PER_THREAD uintptr_t weft__spare_frames[WEFT__SPARE_SIZES];

static void *alloc_from_system(size_t size, size_t alignment) {
    void *memory;
    while (!(memory = weft__os_alloc(size, alignment)))
        weft__out_of_memory(size);
    return memory;
}

static unsigned coarse_step(size_t size) {
    return 29 - (unsigned)__builtin_clz((unsigned)size - 1);
}

static size_t class_of(size_t size) {
    if (__builtin_expect(size <= WEFT__LARGEST_FINE, 1))
        return (size - 1) / WEFT__GRAIN;
    size_t step = coarse_step(size);
    return FINE_CLASSES + 4 * (step - 6) + ((size - 1) >> step) - 4;
}

static size_t block_size_of(size_t size) {
    size_t step = size <= WEFT__LARGEST_FINE ? WEFT__GRAIN : (size_t)1 << coarse_step(size);
    return (size + step - 1) & ~(step - 1);
}

static bool comes_from_slab(size_t size) {
    return size <= weft__thread_memory.slabs->largest_in_slabs;
}

static weft__slab *take_first(weft__list *slabs) {
    weft__node *node = weft__list_first(slabs);
    if (!node)
        return NULL;
    weft__list_remove(node);
    return WEFT__CONTAINER(node, weft__slab, node);
}

/* Having to map what was just given back shows that too few spares are kept. */
static weft__slab *map_slab(weft__slabs *self) {
    if (self->given_back > 0 && WEFT__SPARE_SLABS + self->extra_spares < MOST_SPARE_SLABS) {
        self->given_back--;
        self->extra_spares++;
    }
    return weft__os_slab_alloc();
}

static weft__slab *take_spare(weft__slabs *self) {
    if (self->spare_count == 0)
        return NULL;
    if (--self->spare_count < self->fewest_spares)
        self->fewest_spares = self->spare_count;
    return take_first(&self->spares);
}

static weft__slab *new_slab(weft__slabs *self, size_t size) {
    weft__slab *slab = take_spare(self);
    if (!slab && !(slab = map_slab(self)))
        return NULL;
    size_t block_size = block_size_of(size);
    size_t alignment = block_size & -block_size;
    size_t header = alignment > sizeof *slab ? alignment : sizeof *slab;
    *slab = (weft__slab){.untouched = (char *)slab + header, .block_size = (uint32_t)block_size};
    return slab;
}

/* Refills an empty free list from the untouched blocks. Returns false if `slab` is full. */
static bool has_room(weft__slab *slab) {
    if (slab->free || slab == &no_slab)
        return slab->free != NULL;
    const char *last = (char *)slab + WEFT__SLAB_SIZE - slab->block_size;
    char *block = slab->untouched;
    weft__free_block **end = &slab->free;
    for (; block <= last && block - slab->untouched < CUT_BYTES; block += slab->block_size) {
        *end = (weft__free_block *)(void *)block;
        end = &(*end)->next;
    }
    *end = NULL;
    slab->untouched = block;
    return slab->free != NULL;
}

/* Returns NULL for lack of memory. */
static weft__slab *slab_with_room(weft__slabs *self, size_t size) {
    size_t size_class = class_of(size);
    while (!has_room(self->current[size_class])) {
        weft__slab *next = take_first(&self->with_room[size_class]);
        if (!next && !(next = new_slab(self, size)))
            return NULL;
        if (self->current[size_class] != &no_slab)
            self->current[size_class]->used = 1 - self->current[size_class]->used;
        next->used++;
        self->current[size_class] = next;
    }
    return self->current[size_class];
}

static void open_slabs(void) {
    weft__slabs *self = alloc_from_system(sizeof *self, _Alignof(weft__slabs));
    *self = no_slabs;
    if (!weft__os_checks_memory()) {
        self->largest_fine = WEFT__LARGEST_FINE;
        self->largest_in_slabs = LARGEST_IN_SLABS;
        for (size_t place = 0; place < WEFT__SPARE_SIZES; place++)
            weft__spare_frames[place] = WEFT__VACANT;
    }
    for (size_t size_class = 0; size_class < WEFT__CLASSES; size_class++)
        self->current[size_class] = (weft__slab *)&no_slab;
    weft__thread_memory.slabs = self;
}

void *weft__alloc_slowly(size_t size, size_t alignment) {
    weft__thread_memory.used += size;
    /* The out-of-memory handler may have freed anything, so each try starts afresh. */
    for (;; weft__out_of_memory(size)) {
        if (weft__thread_memory.slabs == &no_slabs)
            open_slabs();
        if (!comes_from_slab(size))
            return alloc_from_system(size, alignment);
        weft__slab *slab = slab_with_room(weft__thread_memory.slabs, size);
        if (slab)
            return weft__slab_take(slab);
    }
}

void weft__free_slowly(void *block, size_t size) {
    if (comes_from_slab(size))
        weft__slab_give(block);
    else
        weft__os_free(block);
}

void weft__slab_review(weft__slab *slab) {
    weft__slabs *self = weft__thread_memory.slabs;
    size_t size_class = class_of(slab->block_size);
    if (slab->used < 0) {
        /* `weft__slab_give` has decremented a negated count, which went the wrong way. */
        slab->used = -slab->used - 2;
        weft__list_append(&self->with_room[size_class], &slab->node);
    } else {
        weft__list_remove(&slab->node);
        if (self->spare_count >= WEFT__SPARE_SLABS + self->extra_spares) {
            self->given_back++;
            weft__os_slab_free(slab);
            return;
        }
        weft__list_append(&self->spares, &slab->node);
        self->spare_count++;
    }
}

void weft__allocator_shed(void) {
    weft__slabs *self = weft__thread_memory.slabs;
    int64_t now = weft__os_rough_now();
    if (now - self->last_shed < WEFT__SHED_PERIOD)
        return;
    for (size_t unused = self->fewest_spares; unused > 0 && weft__allocator_hoards(); unused--) {
        weft__os_slab_free(take_spare(self));
        self->extra_spares--;
    }
    self->fewest_spares = self->spare_count;
    self->last_shed = now;
}

size_t weft__allocator_used(void) {
    size_t used = weft__thread_memory.used;
    for (size_t place = 0; place < WEFT__SPARE_SIZES; place++)
        used -= weft__spare_frames[place] > WEFT__VACANT ? place * sizeof(void *) : 0;
    return used;
}

void weft__allocator_trim(void) {
    weft__slabs *self = weft__thread_memory.slabs;
    if (self == &no_slabs || weft__allocator_used() > 0)
        return;
    for (size_t place = 0; place < WEFT__SPARE_SIZES; place++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        void *spare = (void *)weft__spare_frames[place];
        if (weft__spare_frames[place] > WEFT__VACANT)
            weft__free(spare, place * sizeof(void *));
        weft__spare_frames[place] = 0;
    }
    for (size_t size_class = 0; size_class < WEFT__CLASSES; size_class++) {
        if (self->current[size_class] != &no_slab)
            weft__os_slab_free(self->current[size_class]);
    }
    for (weft__slab *spare; (spare = take_first(&self->spares));)
        weft__os_slab_free(spare);
    weft__os_free(self);
    weft__thread_memory.slabs = (weft__slabs *)&no_slabs;
}

#endif
