/* Cancels that start in one language and land in the other. */
#include "cpp/fixture.hpp"

static weft::task<int> guarded_sleep(witness, int seconds) {
    const witness local("local");
    co_return co_await sleeper("sleep", WEFT_SEC(seconds));
}

static int sleep_in_cpp(int seconds) {
    return weft::start(guarded_sleep(witness("parameter"), seconds));
}

static weft::task<> timeout_in_c_cancels_cpp() {
    note_result("result", co_await relay_with_timeout(WEFT_SEC(1), sleep_in_cpp, 9) + ETIMEDOUT);
    assert_trace("sleep:cancelled local parameter defer result:ok");
    assert_int_equal(elapsed(), WEFT_SEC(1));
}

static weft::task<> end_of_a_group_in_c_cancels_cpp() {
    co_await weft::call(spawn_and_leave, WEFT_MS(1500), sleep_in_cpp);
    assert_trace("sleep:ok local parameter sleep:cancelled local parameter");
}

static weft::task<> scope_in_cpp_cancels_c() {
    {
        weft::scope scope;
        scope.cancel();
        note_result("inside", co_await sleep_with_defer(WEFT_SEC(9)));
        assert_true(scope.cancelled());
        assert_false(scope.expired());
    }
    co_await sleeper("outside", WEFT_SEC(1));
    assert_trace("defer inside:cancelled outside:ok");
}

static weft::task<> deadline_reaches_through_both_languages() {
    weft::deadline limit(WEFT_SEC(2));
    co_await weft_sleep(WEFT_SEC(1));
    limit.reset(WEFT_SEC(2));
    note_result("result", co_await relay(sleep_in_cpp, 9));
    assert_trace("sleep:cancelled local parameter defer result:cancelled");
    assert_true(limit.expired());
    assert_int_equal(elapsed(), WEFT_SEC(3));
}

static weft::task<> shield_lets_a_cancelled_task_clean_up() {
    weft::scope scope;
    scope.cancel();
    const weft::shield shield(WEFT_SEC(2));
    co_await sleeper("short", WEFT_SEC(1));
    co_await sleeper("long", WEFT_SEC(9));
    assert_trace("short:ok long:cancelled");
    assert_int_equal(elapsed(), WEFT_SEC(2));
}

static weft::task<> nap(int64_t duration) {
    co_await weft_sleep(duration);
}

static weft::task<long> late_result() {
    co_await weft_sleep(WEFT_SEC(9));
    co_return 1L << 40;
}

static weft::task<> timeout_reports_its_own_timer() {
    int result = co_await weft::timeout(WEFT_SEC(1), sleeper("int", WEFT_SEC(9)));
    assert_int_equal(result, -ETIMEDOUT);
    result = co_await weft::timeout(WEFT_SEC(1), nap(WEFT_SEC(9)));
    assert_int_equal(result, -ETIMEDOUT);
    result = co_await weft::timeout(WEFT_SEC(9), nap(WEFT_SEC(1)));
    assert_int_equal(result, 0);
    result = co_await weft_timeout(WEFT_SEC(1), sleep_with_defer(WEFT_SEC(9)));
    assert_int_equal(result, -ETIMEDOUT);
    result = co_await weft_timeout(WEFT_SEC(1), weft::start(nap(WEFT_SEC(9))));
    assert_int_equal(result, -ETIMEDOUT);
    assert_int_equal(elapsed(), WEFT_SEC(5));
}

static weft::task<> timeout_keeps_a_late_result() {
    const long result = co_await weft::timeout(WEFT_SEC(1), late_result());
    assert_int_equal(result, 1L << 40);
}

static weft::task<int> cancel_after_the_timer(weft::scope *outer) {
    const int result = co_await weft_sleep(WEFT_SEC(9));
    outer->cancel();
    co_return result;
}

static weft::task<> timeout_in_a_cancelled_caller_stays_a_cancel() {
    weft::scope outer;
    const int result = co_await weft::timeout(WEFT_SEC(1), cancel_after_the_timer(&outer));
    assert_int_equal(result, -ECANCELED);
}

static void freeing_the_loop_runs_destructors() {
    weft_loop *loop = weft_loop_new(nullptr);
    weft_loop_spawn(loop, sleep_in_cpp(9));
    weft_loop_run_ready(loop);
    weft_loop_spawn(loop, sleep_in_cpp(9));
    weft_loop_free(loop);
    assert_trace("sleep:cancelled local parameter sleep:cancelled local parameter");
}

static weft::task<> deadline_at_a_time_can_be_moved() {
    const int64_t start = weft_now();
    weft::deadline_at limit(start + 5);
    co_await sleeper("first", 3);
    limit.reset(start + 10);
    co_await sleeper("second", 99);
    assert_trace("first:ok second:cancelled");
    assert_int_equal(elapsed(), 10);
}

int cancellation_tests() {
    const CMUnitTest tests[] = {
        TASK_TEST(timeout_in_c_cancels_cpp),
        TASK_TEST(end_of_a_group_in_c_cancels_cpp),
        TASK_TEST(scope_in_cpp_cancels_c),
        TASK_TEST(deadline_reaches_through_both_languages),
        TASK_TEST(deadline_at_a_time_can_be_moved),
        TASK_TEST(shield_lets_a_cancelled_task_clean_up),
        TASK_TEST(timeout_reports_its_own_timer),
        TASK_TEST(timeout_keeps_a_late_result),
        TASK_TEST(timeout_in_a_cancelled_caller_stays_a_cancel),
        PLAIN_TEST(freeing_the_loop_runs_destructors),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
