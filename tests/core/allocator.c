/* The frame pool and running out of memory. The linker routes the port's memory through here. */
#include "support/child.h"
#include "support/test.h"

#include "core/allocator.h"
#include "os/os.h"
#include <string.h>

void *__real_weft__os_alloc(size_t size, size_t alignment);
void *__real_weft__os_slab_alloc(void);
void __real_weft__os_slab_free(void *slab);

static size_t slabs_taken;
static size_t slabs_held;
/* How many requests the port grants before it refuses all. Negative for no limit. */
static int grants_left = -1;

static bool grants(void) {
    if (grants_left == 0)
        return false;
    if (grants_left > 0)
        grants_left--;
    return true;
}

void *__wrap_weft__os_alloc(size_t size, size_t alignment) {
    return grants() ? __real_weft__os_alloc(size, alignment) : NULL;
}

void *__wrap_weft__os_slab_alloc(void) {
    if (!grants())
        return NULL;
    slabs_taken++;
    slabs_held++;
    return __real_weft__os_slab_alloc();
}

void __wrap_weft__os_slab_free(void *slab) {
    slabs_held--;
    __real_weft__os_slab_free(slab);
}

typedef struct block {
    unsigned char *bytes;
    size_t size;
    unsigned char pattern;
} block;

static void fill(block *self, size_t size, size_t alignment, unsigned char pattern) {
    size = (size + alignment - 1) / alignment * alignment;
    *self = (block){weft__alloc(size, alignment), size, pattern};
    assert_int_equal((uintptr_t)self->bytes % alignment, 0);
    memset(self->bytes, pattern, size);
}

static void check_and_free(block *self) {
    if (!self->bytes)
        return;
    assert_int_equal(self->bytes[0], self->pattern);
    assert_true(memcmp(self->bytes, self->bytes + 1, self->size - 1) == 0);
    weft__free(self->bytes, self->size);
    self->bytes = NULL;
}

static void blocks_of_every_size_do_not_overlap(void) {
    for (size_t size = 1; size < 10000; size++) {
        block blocks[3];
        for (unsigned char i = 0; i < 3; i++)
            fill(&blocks[i], size + i, 1, i);
        for (int i = 0; i < 3; i++)
            check_and_free(&blocks[i]);
    }
    assert_true(slabs_held > 0);
    weft__allocator_trim();
    assert_int_equal(slabs_held, 0);
}

static void random_use_keeps_every_block_intact(void) {
    enum {
        BLOCKS = 4000
    };
    static block blocks[BLOCKS];
    uint64_t seed = 1;
    for (int step = 0; step < 200000; step++) {
        block *chosen = &blocks[random_below(&seed, BLOCKS)];
        size_t size = 1 + random_below(&seed, UINT64_C(2) << random_below(&seed, 14));
        size_t alignment = step % 16 == 0 ? (size_t)1 << random_below(&seed, 13) : 8;
        if (chosen->bytes)
            check_and_free(chosen);
        else
            fill(chosen, size, alignment, (unsigned char)step);
        if (step % 10000 == 0)
            weft__allocator_trim();
    }
    for (int i = 0; i < BLOCKS; i++)
        check_and_free(&blocks[i]);
    weft__allocator_trim();
    assert_int_equal(slabs_held, 0);
}

static async void steady_work_takes_no_more_memory(void) {
    size_t once_warm = 0;
    for (int round = 0; round < 100; round++) {
        WEFT_GROUP(group);
        for (int i = 0; i < 1000; i++)
            weft_spawn(&group, weft_timeout(WEFT_SEC(1), weft_yield()));
        await weft_join(&group);
        if (round == 1)
            once_warm = slabs_taken;
    }
    assert_int_equal(slabs_taken, once_warm);
}

static void memory_goes_back_after_a_burst(void) {
    weft_loop *loop = weft_loop_new(NULL);
    for (uint64_t key = 0; key < 200000; key++)
        weft_loop_spawn(loop, weft_wait(key));
    weft_loop_run_ready(loop);
    size_t peak = slabs_held;
    for (uint64_t key = 0; key < 200000; key++)
        weft_notify(loop, key);
    assert_int_equal(weft_loop_run(loop), 0);
    /* As many spares stay on a 32-bit system, where the peak is about half. */
    assert_in_range(slabs_held, 1, peak / (sizeof(void *) == 8 ? 8 : 4));
    weft_loop_free(loop);
    assert_int_equal(slabs_held, 0);
}

static async int use_a_large_frame(void) {
    char buffer[20000];
    memset(buffer, 1, sizeof buffer);
    await weft_timeout(WEFT_SEC(1), weft_wait(1));
    return buffer[0] + buffer[sizeof buffer - 1];
}

static int refusals;

static void relent_at_the_second_refusal(size_t size) {
    assert_true(size > 0);
    if (++refusals == 2)
        grants_left = -1;
}

static void any_allocation_is_tried_again_after_the_handler(void) {
    assert_null(weft_set_memory_handler(relent_at_the_second_refusal));
    int granted = 0;
    do {
        refusals = 0;
        grants_left = granted++;
        assert_int_equal(weft_run(use_a_large_frame()), 2);
    } while (refusals == 2);
    grants_left = -1;
    assert_true(granted > 4);
    assert_true(weft_set_memory_handler(NULL) == relent_at_the_second_refusal);
}

static void run_without_memory(void) {
    grants_left = 0;
    weft_run(weft_yield());
}

static void lack_of_memory_stops_the_program_by_default(void) {
    assert_stops(run_without_memory,
                 "weft_set_memory_handler: no memory for a frame, and no handler");
}

static void new_loop_is_null_without_memory(void) {
    grants_left = 0;
    defer grants_left = -1;
    assert_null(weft_loop_new(NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(blocks_of_every_size_do_not_overlap),
        PLAIN_TEST(random_use_keeps_every_block_intact),
        ASYNC_TEST(steady_work_takes_no_more_memory),
        PLAIN_TEST(memory_goes_back_after_a_burst),
        PLAIN_TEST(any_allocation_is_tried_again_after_the_handler),
        PLAIN_TEST(lack_of_memory_stops_the_program_by_default),
        PLAIN_TEST(new_loop_is_null_without_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
