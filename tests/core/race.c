/* weft_race: the first call to end wins, and the rest are cancelled and waited for. */
#include "support/test.h"

#include <limits.h>

static async long after(int64_t duration, long result) {
    int error = await weft_sleep(duration);
    return error < 0 ? error : result;
}

static async void nap(int64_t duration) {
    await weft_sleep(duration);
}

static async int regardless(int64_t duration, int result) {
    WEFT_SHIELD(shield, WEFT_FOREVER);
    await weft_sleep(duration);
    return result;
}

static async void first_to_end_wins_whatever_its_result(void) {
    size_t winner;
    assert_int_equal(await weft_race(&winner, after(9, 1), after(1, LONG_MAX)), LONG_MAX);
    assert_int_equal(winner, 1);
    assert_int_equal(await weft_race(&winner, regardless(1, -EIO), after(9, 1)), -EIO);
    assert_int_equal(winner, 0);
    assert_int_equal(await weft_race(&winner, after(9, 1), nap(1)), 0);
    assert_int_equal(winner, 1);
    assert_int_equal(await weft_race(&winner, after(1, -ECANCELED), after(9, 1)), -ECANCELED);
    assert_int_equal(winner, 0);
    assert_int_equal(elapsed(), 4);
    assert_false(weft_cancelled());
}

static async void any_of_eight_calls_can_win(void) {
    for (size_t i = 0; i < 8; i++) {
        int64_t times[8] = {9, 9, 9, 9, 9, 9, 9, 9};
        times[i] = 1;
        size_t winner;
        long result = await weft_race(&winner, after(times[0], 0), after(times[1], 1),
                                      after(times[2], 2), after(times[3], 3), after(times[4], 4),
                                      after(times[5], 5), after(times[6], 6), after(times[7], 7));
        assert_int_equal(result, i);
        assert_int_equal(winner, i);
    }
}

static async void roll_back_slowly(void) {
    defer note_result("rollback", await weft_sleep(5));
    note_result("loser", await weft_sleep(100));
}

static async int at_once(int result) {
    return result;
}

static async void loser_runs_to_its_end_even_if_it_had_not_started(void) {
    assert_int_equal(await weft_race(NULL, at_once(7), roll_back_slowly()), 7);
    assert_trace("loser:cancelled rollback:ok");
}

static async void late_success_of_a_loser_is_dropped(void) {
    assert_int_equal(await weft_race(NULL, regardless(9, 1), after(1, 2)), 2);
    assert_int_equal(elapsed(), 9);
}

static async void cancelled_race_has_no_winner(void) {
    size_t winner = 0;
    WEFT_DEADLINE(deadline, 1);
    assert_int_equal(await weft_race(&winner, after(9, 1), nap(9), weft_sleep(9)), -ECANCELED);
    assert_int_equal(winner, 3);
    assert_int_equal(await weft_race(&winner, nap(9), nap(9)), -ECANCELED);
    assert_int_equal(winner, 2);
}

static async void success_wins_over_calls_that_gave_up(void) {
    size_t winner;
    WEFT_DEADLINE(deadline, 1);
    assert_int_equal(await weft_race(&winner, nap(9), after(9, 1), regardless(5, 7)), 7);
    assert_int_equal(winner, 2);
}

static void races_nest_and_can_be_captured(void) {
    size_t outer;
    size_t inner;
    int result = weft_run(
        weft_race(&outer, weft_timeout(5, nap(9)), weft_race(&inner, after(3, 1), after(2, 7))));
    assert_int_equal(result, 7);
    assert_int_equal(outer, 1);
    assert_int_equal(inner, 1);
    assert_int_equal(weft_run(weft_timeout(1, weft_race(NULL, nap(9), nap(9)))), -ETIMEDOUT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(first_to_end_wins_whatever_its_result),
        ASYNC_TEST(any_of_eight_calls_can_win),
        ASYNC_TEST(loser_runs_to_its_end_even_if_it_had_not_started),
        ASYNC_TEST(late_success_of_a_loser_is_dropped),
        ASYNC_TEST(cancelled_race_has_no_winner),
        ASYNC_TEST(success_wins_over_calls_that_gave_up),
        PLAIN_TEST(races_nest_and_can_be_captured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
