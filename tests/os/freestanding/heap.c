/* The freestanding allocator. Its memory is from malloc, so that ASan guards both ends. */
#include "support/test.h"

#include "os/freestanding/heap.h"
#include <stdlib.h>
#include <string.h>

enum {
    GRAIN = sizeof(weft__hole),
    GRAINS = 256,
    SIZE = GRAINS * GRAIN,
};

static char *memory;
static weft__heap heap;

static int open_heap(void **state) {
    (void)state;
    memory = aligned_alloc(SIZE, SIZE);
    return weft__heap_init(&heap, memory, SIZE) ? 0 : -1;
}

static int close_heap(void **state) {
    (void)state;
    assert_int_equal(heap.used, 0);
    assert_ptr_equal(weft__heap_alloc(&heap, SIZE, 1), memory);
    free(memory);
    return 0;
}

static void every_byte_can_be_had(void **state) {
    (void)state;
    for (size_t i = 0; i < GRAINS; i++)
        assert_ptr_equal(weft__heap_alloc(&heap, 1 + i % GRAIN, 1), memory + i * GRAIN);
    assert_null(weft__heap_alloc(&heap, 1, 1));
    assert_int_equal(heap.used, SIZE);
    for (size_t first = 0; first < 2; first++) {
        for (size_t i = first; i < GRAINS; i += 2)
            weft__heap_free(&heap, memory + i * GRAIN, 1 + i % GRAIN);
    }
}

static void absurd_requests_are_refused(void **state) {
    (void)state;
    assert_null(weft__heap_alloc(&heap, SIZE + 1, 1));
    assert_null(weft__heap_alloc(&heap, SIZE_MAX, 1));
    assert_null(weft__heap_alloc(&heap, 1, SIZE_MAX / 2 + 1));
    assert_null(weft__heap_alloc(&(weft__heap){0}, 1, 1));
}

static void gap_before_an_aligned_block_is_used_again(void **state) {
    (void)state;
    void *first = weft__heap_alloc(&heap, 1, 1);
    void *aligned = weft__heap_alloc(&heap, 256, 256);
    void *between = weft__heap_alloc(&heap, 256 - GRAIN, 1);
    assert_ptr_equal(aligned, memory + 256);
    assert_ptr_equal(between, memory + GRAIN);
    assert_int_equal(heap.peak, 512);
    weft__heap_free(&heap, first, 1);
    weft__heap_free(&heap, aligned, 256);
    weft__heap_free(&heap, between, 256 - GRAIN);
}

static void ragged_memory_is_trimmed_at_both_ends(void **state) {
    (void)state;
    for (size_t size = 0; size < (size_t)4 * GRAIN; size++) {
        char *ragged = malloc(1 + size);
        size_t expected = size + 1 < GRAIN ? 0 : (size + 1) / GRAIN - 1;
        weft__heap small = {0};
        assert_int_equal(weft__heap_init(&small, ragged + 1, size), expected > 0);
        for (void *block; (block = weft__heap_alloc(&small, GRAIN, GRAIN));)
            memset(block, 0, GRAIN);
        assert_int_equal(small.used, expected * GRAIN);
        free(ragged);
    }
}

typedef struct block {
    char *at;
    size_t size;
} block;

/* The model: for each grain, the number of the block that has it, or zero. */
static char owners[GRAINS];

static size_t grains_in(size_t size) {
    return (size + GRAIN - 1) / GRAIN;
}

static char *lowest_fit(size_t size, size_t alignment) {
    static const char unowned[GRAINS];
    for (size_t at = 0; at + grains_in(size) <= GRAINS; at += grains_in(alignment)) {
        if (memcmp(owners + at, unowned, grains_in(size)) == 0)
            return memory + at * GRAIN;
    }
    return NULL;
}

static void acquire(block *self, char number, size_t size, size_t alignment) {
    *self = (block){weft__heap_alloc(&heap, size, alignment), size};
    assert_ptr_equal(self->at, lowest_fit(size, alignment));
    if (!self->at)
        return;
    memset(self->at, number, size);
    memset(owners + (self->at - memory) / GRAIN, number, grains_in(size));
}

static void release(block *self, char number) {
    if (!self->at)
        return;
    assert_int_equal(self->at[0], number);
    assert_memory_equal(self->at, self->at + 1, self->size - 1);
    memset(owners + (self->at - memory) / GRAIN, 0, grains_in(self->size));
    weft__heap_free(&heap, self->at, self->size);
    self->at = NULL;
}

static void random_use_matches_a_model(void **state) {
    (void)state;
    block blocks[40] = {0};
    unsigned seed = 1;
    int refusals = 0;
    for (int step = 0; step < 50 * 1000; step++) {
        int index = rand_r(&seed) % 40;
        size_t size = 1 + (size_t)rand_r(&seed) % 300;
        release(&blocks[index], (char)(index + 1));
        acquire(&blocks[index], (char)(index + 1), size, (size_t)1 << rand_r(&seed) % 9);
        refusals += !blocks[index].at;
    }
    assert_in_range(refusals, 1000, 25 * 1000);
    for (int index = 0; index < 40; index++)
        release(&blocks[index], (char)(index + 1));
}

#define HEAP_TEST(test) cmocka_unit_test_setup_teardown(test, open_heap, close_heap)

int main(void) {
    const struct CMUnitTest tests[] = {
        HEAP_TEST(every_byte_can_be_had),
        HEAP_TEST(absurd_requests_are_refused),
        HEAP_TEST(gap_before_an_aligned_block_is_used_again),
        HEAP_TEST(ragged_memory_is_trimmed_at_both_ends),
        HEAP_TEST(random_use_matches_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
