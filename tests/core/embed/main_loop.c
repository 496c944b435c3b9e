/* The freestanding core, stepped by a firmware's own main loop. */
#include "support/test.h"

static int64_t time_now;
static weft_waker button;

static int64_t now(void) {
    return time_now;
}

static void idle(int64_t timeout) {
    (void)timeout;
    fail_msg("%s", "a step must not idle");
}

static int open_platform(void **state) {
    (void)state;
    static char memory[4096];
    weft_platform platform = {.memory = memory,
                              .memory_size = sizeof memory,
                              .now = now,
                              .idle = idle,
                              .stack_budget = 32768};
    return weft_platform_init(&platform);
}

static async void debounce(void) {
    assert_int_equal(await weft_waker_wait(&button), 0);
    assert_int_equal(await weft_sleep(WEFT_MS(20)), 0);
}

static void main_loop_may_sleep_between_an_interrupt_and_a_timer(void **state) {
    (void)state;
    weft_loop *loop = weft_loop_new(NULL);
    defer weft_loop_free(loop);
    weft_loop_spawn(loop, debounce());
    assert_true(weft_loop_step(loop));
    assert_int_equal(weft_loop_timeout(loop), WEFT_FOREVER);

    weft_waker_set(&button);
    assert_true(weft_platform_woken());
    assert_true(weft_loop_step(loop));
    assert_false(weft_platform_woken());
    assert_int_equal(weft_loop_timeout(loop), WEFT_MS(20));

    time_now += WEFT_MS(20) - 1;
    assert_int_equal(weft_loop_timeout_ms(loop), 1);
    assert_true(weft_loop_step(loop));
    time_now++;
    assert_false(weft_loop_step(loop));
}

static void wake_lasts_until_the_next_step(void **state) {
    (void)state;
    weft_loop *loop = weft_loop_new(NULL);
    defer weft_loop_free(loop);
    weft_loop_wake(loop);
    assert_true(weft_platform_woken());
    weft_loop_step(loop);
    assert_false(weft_platform_woken());
}

static void step_of_another_loop_does_not_hide_an_interrupt(void **state) {
    (void)state;
    weft_loop *loop = weft_loop_new(NULL);
    defer weft_loop_free(loop);
    weft_loop *other = weft_loop_new(NULL);
    defer weft_loop_free(other);
    weft_loop_spawn(loop, debounce());
    weft_loop_step(loop);

    weft_waker_set(&button);
    weft_loop_step(other);
    assert_int_equal(weft_loop_timeout(loop), 0);
    weft_loop_step(loop);
    assert_int_equal(weft_loop_timeout(loop), WEFT_MS(20));
    time_now += WEFT_MS(20);
    assert_false(weft_loop_step(loop));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(main_loop_may_sleep_between_an_interrupt_and_a_timer),
        cmocka_unit_test(wake_lasts_until_the_next_step),
        cmocka_unit_test(step_of_another_loop_does_not_hide_an_interrupt),
    };
    return cmocka_run_group_tests(tests, open_platform, NULL);
}
