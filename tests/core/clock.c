/* A virtual clock that a test pauses and moves by hand. */
#include "support/test.h"

#include <pthread.h>
#include <unistd.h>

static const weft_loop_options virtual_time = {.virtual_clock = true};

static async void sleep_for(int64_t duration, const char *name) {
    note_result(name, await weft_sleep(duration));
}

static async void move_by_hand(void) {
    weft_loop *loop = weft_loop_current();
    assert_int_equal(weft_loop_pause_clock(loop, true), 0);
    WEFT_GROUP(group);
    weft_spawn(&group, sleep_for(WEFT_SEC(9), "last"));
    weft_spawn(&group, sleep_for(WEFT_SEC(2), "second"));
    weft_spawn(&group, sleep_for(WEFT_SEC(1), "first"));
    await weft_sleep(0);
    assert_int_equal(weft_loop_advance_clock(loop, WEFT_SEC(3)), 0);
    assert_int_equal(weft_now(), WEFT_SEC(3));
    await weft_sleep(0);
    assert_trace("first:ok second:ok");
    assert_int_equal(weft_loop_pause_clock(loop, false), 0);
    assert_int_equal(await weft_join(&group), 0);
    assert_int_equal(weft_now(), WEFT_SEC(9));
}

static void advance_fires_the_timers_that_it_passes_in_order(void **state) {
    (void)state;
    assert_int_equal(weft_run_with(&virtual_time, move_by_hand()), 0);
}

static void *answer_late(void *fd) {
    usleep(20 * 1000);
    return write(*(int *)fd, "x", 1) == 1 ? fd : NULL;
}

static async int wait_for_answer(bool pauses) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pthread_t thread;
    if (pauses) {
        weft_loop_pause_clock(weft_loop_current(), true);
        assert_int_equal(pthread_create(&thread, NULL, answer_late, &ends[1]), 0);
    }
    int result = await weft_timeout(WEFT_US(1), weft_wait_readable(ends[0]));
    if (pauses)
        pthread_join(thread, NULL);
    close(ends[0]);
    close(ends[1]);
    return result;
}

static void paused_clock_waits_for_real_input(void **state) {
    (void)state;
    assert_int_equal(weft_run_with(&virtual_time, wait_for_answer(false)), -ETIMEDOUT);
    assert_int_equal(weft_run_with(&virtual_time, wait_for_answer(true)), 0);
}

static void plain_code_moves_a_paused_loop(void **state) {
    (void)state;
    weft_loop *loop = weft_loop_new(&virtual_time);
    weft_loop_pause_clock(loop, true);
    weft_loop_spawn(loop, weft_sleep(WEFT_SEC(2)));
    assert_int_equal(weft_loop_run(loop), -EDEADLK);
    assert_true(weft_loop_timeout(loop) == WEFT_FOREVER);
    weft_loop_advance_clock(loop, WEFT_SEC(2) - 1);
    assert_true(weft_loop_step(loop));
    weft_loop_advance_clock(loop, 1);
    assert_int_equal(weft_loop_timeout(loop), 0);
    assert_int_equal(weft_loop_run(loop), 0);
    assert_int_equal(weft_loop_now(loop), WEFT_SEC(2));
    weft_loop_free(loop);
}

static async void outlast_cancel(void) {
    WEFT_SHIELD(shield, WEFT_SEC(5));
    await weft_sleep(WEFT_FOREVER);
}

static void paused_loop_can_be_freed_with_cleanup_pending(void **state) {
    (void)state;
    weft_loop *loop = weft_loop_new(&virtual_time);
    weft_loop_pause_clock(loop, true);
    weft_loop_spawn(loop, outlast_cancel());
    assert_true(weft_loop_step(loop));
    weft_loop_free(loop);
}

static void options_may_be_a_compound_literal(void **state) {
    (void)state;
    int result = weft_run_with(
        &(weft_loop_options){
            .virtual_clock = true,
            .seed = 3,
            .cleanup_grace = 1,
        },
        weft_timeout(WEFT_SEC(3600), weft_sleep(WEFT_FOREVER)));
    assert_int_equal(result, -ETIMEDOUT);
}

static void only_a_virtual_clock_moves_and_only_forwards(void **state) {
    (void)state;
    weft_loop *real = weft_loop_new(NULL);
    assert_int_equal(weft_loop_pause_clock(real, true), -ENOTSUP);
    assert_int_equal(weft_loop_advance_clock(real, 1), -ENOTSUP);
    weft_loop_free(real);
    weft_loop *loop = weft_loop_new(&virtual_time);
    assert_int_equal(weft_loop_advance_clock(loop, -1), -EINVAL);
    assert_int_equal(weft_loop_advance_clock(loop, WEFT_FOREVER), -EINVAL);
    assert_int_equal(weft_loop_now(loop), 0);
    weft_loop_free(loop);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(advance_fires_the_timers_that_it_passes_in_order),
        cmocka_unit_test(paused_clock_waits_for_real_input),
        cmocka_unit_test(plain_code_moves_a_paused_loop),
        cmocka_unit_test(paused_loop_can_be_freed_with_cleanup_pending),
        cmocka_unit_test(options_may_be_a_compound_literal),
        cmocka_unit_test(only_a_virtual_clock_moves_and_only_forwards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
