/* weft_timeout: what it returns, and whose timer gets the blame. */
#include "support/test.h"

#include <limits.h>

static async long long_after(int64_t duration, long result) {
    int error = await weft_sleep(duration);
    return error < 0 ? error : result;
}

static async int int_regardless(int64_t duration, int result) {
    await weft_sleep(duration);
    return result;
}

static async long long_at_once(long result) {
    return result;
}

static async void nothing_after(int64_t duration) {
    await weft_sleep(duration);
}

static async void call_that_ends_in_time_keeps_its_result_and_type(void) {
    assert_int_equal(await weft_timeout(9, int_regardless(1, -5)), -5);
    assert_int_equal(await weft_timeout(9, long_after(1, LONG_MAX)), LONG_MAX);
    assert_int_equal(await weft_timeout(9, long_at_once(LONG_MIN)), LONG_MIN);
    assert_int_equal(await weft_timeout(9, nothing_after(1)), 0);
    assert_int_equal(elapsed(), 3);
}

static async void call_that_overruns_times_out(void) {
    assert_int_equal(await weft_timeout(1, weft_sleep(9)), -ETIMEDOUT);
    assert_int_equal(await weft_timeout(1, long_after(9, 0)), -ETIMEDOUT);
    assert_int_equal(await weft_timeout(1, nothing_after(9)), -ETIMEDOUT);
    assert_int_equal(elapsed(), 3);
    assert_int_equal(await weft_yield(), 0);
}

static async void result_other_than_cancelled_survives_the_timer(void) {
    assert_int_equal(await weft_timeout(1, int_regardless(9, 7)), 7);
    assert_int_equal(await weft_timeout(1, int_regardless(9, -EIO)), -EIO);
}

static async void cancelled_result_is_kept_if_the_timer_did_not_fire(void) {
    assert_int_equal(await weft_timeout(9, int_regardless(1, -ECANCELED)), -ECANCELED);
}

static async void zero_duration_still_lets_a_ready_call_succeed(void) {
    assert_int_equal(await weft_timeout(0, long_at_once(3)), 3);
    assert_int_equal(await weft_timeout(0, weft_wait(1)), -ETIMEDOUT);
    assert_int_equal(await weft_timeout(INT64_MIN, weft_wait(1)), -ETIMEDOUT);
    assert_int_equal(elapsed(), 0);
}

static async void hog(int64_t duration) {
    spend_time(duration);
}

static async void success_wins_when_both_are_due_in_one_turn(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, hog(9));
    assert_int_equal(await weft_timeout(2, weft_sleep(1)), 0);
}

static async int inner_timeout(int64_t duration) {
    int result = await weft_timeout(duration, weft_wait(1));
    note(result == -ETIMEDOUT ? "timed-out" : "cancelled");
    return await weft_yield();
}

static async void inner_timeout_spares_the_outer_call(void) {
    assert_int_equal(await weft_timeout(9, inner_timeout(1)), 0);
    assert_trace("timed-out");
}

static async void outer_timeout_is_not_reported_by_the_inner_one(void) {
    assert_int_equal(await weft_timeout(1, inner_timeout(9)), -ETIMEDOUT);
    assert_trace("cancelled");
}

static async void outer_timeout_gets_the_blame_when_both_fire(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, hog(9));
    assert_int_equal(await weft_timeout(2, inner_timeout(1)), -ETIMEDOUT);
    assert_trace("cancelled");
}

static async int hang_after_a_timeout(void) {
    await weft_timeout(WEFT_SEC(60), weft_yield());
    await weft_timeout(1, weft_sleep(WEFT_SEC(60)));
    return await weft_wait(1);
}

static void finished_timeout_and_cancelled_sleep_leave_no_timer(void) {
    assert_int_equal(weft_run(hang_after_a_timeout()), -EDEADLK);
    assert_int_equal(elapsed(), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(call_that_ends_in_time_keeps_its_result_and_type),
        ASYNC_TEST(call_that_overruns_times_out),
        ASYNC_TEST(result_other_than_cancelled_survives_the_timer),
        ASYNC_TEST(cancelled_result_is_kept_if_the_timer_did_not_fire),
        ASYNC_TEST(zero_duration_still_lets_a_ready_call_succeed),
        ASYNC_TEST(success_wins_when_both_are_due_in_one_turn),
        ASYNC_TEST(inner_timeout_spares_the_outer_call),
        ASYNC_TEST(outer_timeout_is_not_reported_by_the_inner_one),
        ASYNC_TEST(outer_timeout_gets_the_blame_when_both_fire),
        PLAIN_TEST(finished_timeout_and_cancelled_sleep_leave_no_timer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
