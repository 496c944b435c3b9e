/* The freestanding port, on hooks that play the part of a board. */
#include "support/test.h"

#include "os/os.h"
#include <stdlib.h>
#include <string.h>

enum {
    SIZE = 4096
};

static weft_platform platform;
static weft_waker waker;
static int64_t time_now;
static int idles;
static int wakes;
static char message[128];
static jmp_buf before_the_trap;

static int64_t now(void) {
    return time_now;
}

/* A sleep with no end is broken by an interrupt, just before the check. */
static void idle(int64_t timeout) {
    idles++;
    assert_false(weft_platform_woken());
    if (timeout != WEFT_FOREVER) {
        time_now += timeout;
        return;
    }
    weft_waker_set(&waker);
    assert_true(weft_platform_woken());
}

static void wake(void) {
    wakes++;
}

static void report(const char *text) {
    strncat(message, text, sizeof message - strlen(message) - 1);
    if (strchr(text, '\n'))
        longjmp(before_the_trap, 1);
}

static int open_platform(void **state) {
    (void)state;
    time_now = idles = wakes = 0;
    platform = (weft_platform){.memory = malloc(SIZE),
                               .memory_size = SIZE,
                               .now = now,
                               .idle = idle,
                               .wake = wake,
                               .report = report,
                               .stack_budget = 32 * 1024};
    return weft_platform_init(&platform);
}

static int close_platform(void **state) {
    (void)state;
    assert_int_equal(weft_platform_memory_used(), 0);
    free(platform.memory);
    return 0;
}

static void incomplete_platform_is_refused(void **state) {
    (void)state;
    weft_platform bad[] = {platform, platform, platform, platform, platform};
    bad[0].memory = NULL;
    bad[1].memory_size = 1;
    bad[2].now = NULL;
    bad[3].idle = NULL;
    bad[4].stack_budget = 64 * sizeof(void *) - 1;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(weft_platform_init(&bad[i]), -EINVAL);
    assert_int_equal(weft_platform_init(NULL), -EINVAL);
    assert_int_equal(weft_run(weft_sleep(1)), 0);
}

static void block_in_use_is_not_replaced(void **state) {
    (void)state;
    weft_chan *chan = weft_chan_new(1, 1);
    assert_int_equal(weft_platform_init(&platform), -EBUSY);
    weft_chan_free(chan);
    assert_int_equal(weft_platform_init(&platform), 0);
}

static void object_that_does_not_fit_is_null(void **state) {
    (void)state;
    assert_null(weft_chan_new(1, SIZE));
    assert_null(weft__os_alloc(SIZE_MAX, 1));
    weft_chan_free(NULL);
}

static async int aligned_local(void) {
    _Alignas(256) char local[256];
    await weft_yield();
    return (int)((uintptr_t)local % 256);
}

static void any_alignment_is_honoured(void **state) {
    (void)state;
    void *object = weft__os_alloc(1, 512);
    assert_non_null(object);
    assert_int_equal((uintptr_t)object % 512, 0);
    assert_int_equal(weft_run(aligned_local()), 0);
    weft__os_free(object);
}

static void sleep_idles_once_for_its_whole_length(void **state) {
    (void)state;
    assert_int_equal(weft_run(weft_sleep(WEFT_SEC(3))), 0);
    assert_int_equal(time_now, WEFT_SEC(3));
    assert_int_equal(idles, 1);
}

static void interrupt_shows_in_the_idle_hook_and_is_then_forgotten(void **state) {
    (void)state;
    for (int i = 1; i <= 3; i++) {
        assert_int_equal(weft_run(weft_waker_wait(&waker)), 0);
        assert_int_equal(idles, i);
        assert_int_equal(wakes, i);
    }
}

static async int spawn_until_refused(void) {
    WEFT_GROUP(tasks);
    int count = 0;
    while (weft_try_spawn(&tasks, weft_sleep(1)) == 0)
        count++;
    assert_int_equal(await weft_join(&tasks), 0);
    return count;
}

static void memory_limit_keeps_spawns_inside_the_block(void **state) {
    (void)state;
    weft_loop_options options = {.memory_limit = SIZE - 1024};
    assert_in_range(weft_run_with(&options, spawn_until_refused()), 10, 30);
}

static void block_of_the_peak_size_is_enough(void **state) {
    memory_limit_keeps_spawns_inside_the_block(state);
    platform.memory_size = weft_platform_memory_peak();
    assert_in_range(platform.memory_size, SIZE / 2, SIZE - 1);
    assert_int_equal(weft_platform_init(&platform), 0);
    memory_limit_keeps_spawns_inside_the_block(state);
    assert_int_equal(weft_platform_memory_peak(), platform.memory_size);
}

static void *ballast;

static void drop_ballast(size_t size) {
    assert_in_range(size, 1, SIZE);
    assert_non_null(ballast);
    weft__os_free(ballast);
    ballast = NULL;
}

static void handler_can_make_room(void **state) {
    (void)state;
    ballast = weft__os_alloc(SIZE - 32, 1);
    assert_non_null(ballast);
    weft_set_memory_handler(drop_ballast);
    assert_int_equal(weft_run(weft_sleep(1)), 0);
    weft_set_memory_handler(NULL);
    assert_null(ballast);
}

static void misuse_is_reported_through_the_hook(void **state) {
    (void)state;
    /* NOLINTNEXTLINE(cert-err52-cpp) */
    if (setjmp(before_the_trap) == 0)
        weft_group_new();
    assert_string_equal(message, "weft: weft_group_new: was called outside a task\n");
}

static void errors_have_texts(void **state) {
    (void)state;
    assert_string_equal(weft_strerror(-ECANCELED), "Operation canceled");
    assert_string_equal(weft_strerror(EPIPE), "Broken pipe");
    assert_string_equal(weft_strerror(INT32_MIN), "Unknown error");
}

#define PLATFORM_TEST(test) cmocka_unit_test_setup_teardown(test, open_platform, close_platform)

int main(void) {
    const struct CMUnitTest tests[] = {
        PLATFORM_TEST(incomplete_platform_is_refused),
        PLATFORM_TEST(block_in_use_is_not_replaced),
        PLATFORM_TEST(object_that_does_not_fit_is_null),
        PLATFORM_TEST(any_alignment_is_honoured),
        PLATFORM_TEST(sleep_idles_once_for_its_whole_length),
        PLATFORM_TEST(interrupt_shows_in_the_idle_hook_and_is_then_forgotten),
        PLATFORM_TEST(memory_limit_keeps_spawns_inside_the_block),
        PLATFORM_TEST(block_of_the_peak_size_is_enough),
        PLATFORM_TEST(handler_can_make_room),
        PLATFORM_TEST(misuse_is_reported_through_the_hook),
        PLATFORM_TEST(errors_have_texts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
