/* Sleeps and deadlines at a time on the clock. */
#include "support/test.h"

static async void time_is_not_moved_by_work_before_the_wait(void) {
    const int64_t start = weft_now();
    WEFT_GROUP(sleepers);
    weft_spawn(&sleepers, weft_sleep_until(start + 10));
    spend_time(7);
    assert_int_equal(await weft_join(&sleepers), 0);
    assert_int_equal(elapsed(), 10);
}

static async void past_time_is_like_a_duration_of_zero(void) {
    assert_int_equal(await weft_sleep_until(INT64_MIN), 0);
    assert_int_equal(await weft_sleep_until(weft_now() - 1), 0);
    WEFT_DEADLINE_AT(limit, INT64_MIN);
    assert_int_equal(await weft_sleep(1), -ECANCELED);
    assert_true(weft_scope_expired(&limit));
    assert_int_equal(elapsed(), 0);
}

static async void sleep_can_be_cancelled(void) {
    assert_int_equal(await weft_timeout(5, weft_sleep_until(WEFT_FOREVER)), -ETIMEDOUT);
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(await weft_sleep_until(0), -ECANCELED);
}

static async void sleep_wins_a_tie_with_a_deadline(void) {
    const int64_t end = weft_now() + 10;
    spend_time(3);
    WEFT_DEADLINE_AT(limit, end);
    assert_int_equal(await weft_sleep_until(end), 0);
    assert_int_equal(await weft_sleep(1), -ECANCELED);
    assert_int_equal(elapsed(), 10);
}

static async void deadline_moves_either_way_until_it_has_passed(void) {
    const int64_t start = weft_now();
    WEFT_DEADLINE(limit, 5);
    weft_deadline_reset_at(&limit, start + 50);
    assert_int_equal(await weft_sleep(10), 0);
    weft_deadline_reset_at(&limit, start + 20);
    assert_int_equal(await weft_sleep(99), -ECANCELED);
    weft_deadline_reset_at(&limit, WEFT_FOREVER);
    assert_true(weft_scope_expired(&limit));
    assert_int_equal(elapsed(), 20);
}

static async void scope_that_was_cancelled_early_begins_cancelled(void) {
    weft_scope limit = {0};
    weft_scope_cancel(&limit);
    weft_deadline_begin_at(&limit, WEFT_FOREVER);
    defer weft_scope_end(&limit);
    assert_true(weft_cancelled());
}

static async void select_takes_the_earliest_time(void) {
    const int64_t start = weft_now();
    spend_time(3);
    weft_arm arms[] = {weft_on_deadline(8), weft_on_deadline_at(start + 10)};
    size_t chosen;
    assert_int_equal(await weft_select(&chosen, arms, 2), 0);
    assert_int_equal(chosen, 1);
    assert_int_equal(elapsed(), 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(time_is_not_moved_by_work_before_the_wait),
        ASYNC_TEST(past_time_is_like_a_duration_of_zero),
        ASYNC_TEST(sleep_can_be_cancelled),
        ASYNC_TEST(sleep_wins_a_tie_with_a_deadline),
        ASYNC_TEST(deadline_moves_either_way_until_it_has_passed),
        ASYNC_TEST(scope_that_was_cancelled_early_begins_cancelled),
        ASYNC_TEST(select_takes_the_earliest_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
