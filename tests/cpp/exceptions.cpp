/* Where exceptions go. misuse.cpp has the one that reaches C. */
#include "cpp/fixture.hpp"

static weft::task<int> throw_after(int64_t duration, const char *message) {
    const witness local("local");
    co_await weft_sleep(duration);
    throw std::runtime_error(message);
}

static weft::task<> note_exception(weft::task<int> work) {
    try {
        co_await std::move(work);
        note("returned");
    } catch (const std::runtime_error &error) {
        note(error.what());
    }
}

static weft::task<> exception_reaches_the_awaiter() {
    co_await note_exception(throw_after(WEFT_SEC(1), "thrown"));
    assert_trace("local thrown");
}

static weft::task<> exception_ends_the_scopes_that_it_leaves() {
    co_await note_exception(weft::timeout(WEFT_SEC(1), throw_after(WEFT_SEC(9), "thrown")));
    co_await sleeper("after", WEFT_SEC(9));
    assert_trace("local thrown after:ok");
}

static weft::task<int> add_two_exceptions() {
    co_return co_await throw_after(1, "thrown") + co_await throw_after(1, "thrown");
}

static weft::task<> exception_beside_another_await_leaks_nothing() {
    try {
        co_await add_two_exceptions();
    } catch (const std::runtime_error &) {
        clear_trace();
    }
    co_await sleeper("after", 1);
    assert_trace("after:ok");
}

static void run_throws_the_exception() {
    try {
        weft::run(throw_after(WEFT_SEC(1), "thrown"));
    } catch (const std::runtime_error &error) {
        note(error.what());
    }
    assert_trace("local thrown");
}

static weft::task<> wait_for_nothing() {
    const witness local("local");
    weft_event never{};
    note_result("wait", co_await weft_event_wait(&never));
}

static void run_throws_for_a_deadlock() {
    try {
        weft::run(wait_for_nothing());
    } catch (const std::system_error &error) {
        assert_true(error.code() == std::errc::resource_deadlock_would_occur);
        note("deadlock");
    }
    assert_trace("wait:cancelled local deadlock");
}

static weft::task<> exception_of_a_task_cancels_the_group_and_its_body() {
    co_await note_exception(weft::with_group([](weft::group &tasks) -> weft::task<int> {
        tasks.spawn(throw_after(WEFT_SEC(1), "first"));
        tasks.spawn(throw_after(WEFT_SEC(9), "second"));
        co_return co_await sleeper("body", WEFT_SEC(9));
    }));
    co_await sleeper("after", WEFT_SEC(1));
    assert_trace("local body:cancelled local first after:ok");
    assert_int_equal(elapsed(), WEFT_SEC(2));
}

static weft::task<> exception_of_the_body_waits_for_the_tasks() {
    co_await note_exception(weft::with_group([](weft::group &tasks) -> weft::task<int> {
        tasks.spawn(sleeper("task", WEFT_SEC(9)));
        co_return co_await throw_after(WEFT_SEC(1), "thrown");
    }));
    assert_trace("local task:cancelled thrown");
}

static weft::task<> body_may_throw_before_it_is_a_coroutine() {
    co_await note_exception(weft::with_group([](weft::group &tasks) -> weft::task<int> {
        tasks.spawn(sleeper("task", WEFT_SEC(9)));
        throw std::runtime_error("thrown");
    }));
    assert_trace("task:cancelled thrown");
}

static weft::task<> exception_at_the_end_of_a_group_is_not_lost() {
    co_await note_exception(weft::with_group([](weft::group &tasks) -> weft::task<int> {
        tasks.spawn(throw_after(WEFT_SEC(9), "thrown"));
        co_return 0;
    }));
    assert_trace("local thrown");
}

static int64_t bad_duration() {
    throw std::runtime_error("argument");
}

static weft::task<int> throw_in_a_capture() {
    co_return co_await weft_timeout(1, weft_timeout(1, weft_sleep(bad_duration())));
}

static weft::task<> exception_in_the_arguments_of_a_call_ends_its_capture() {
    co_await note_exception(throw_in_a_capture());
    co_await sleeper("after", WEFT_SEC(1));
    assert_trace("argument after:ok");
    assert_int_equal(elapsed(), WEFT_SEC(1));
}

static weft::task<int> hold(witness /* kept */, int64_t duration) {
    co_return co_await weft_sleep(duration);
}

static weft::task<int> race_tasks_that_are_made_first(int64_t (*duration)()) {
    weft::task<int> first = hold(witness("first"), WEFT_SEC(9));
    weft::task<int> second = sleeper("second", duration());
    const long result =
        co_await weft_race(nullptr, weft::start(std::move(first)), weft::start(std::move(second)));
    co_return static_cast<int>(result);
}

static weft::task<> tasks_that_are_made_before_a_race_do_not_leak() {
    co_await note_exception(race_tasks_that_are_made_first(bad_duration));
    co_await note_exception(race_tasks_that_are_made_first([]() -> int64_t { return 1; }));
    assert_trace("first argument second:ok first returned");
}

int exception_tests() {
    const CMUnitTest tests[] = {
        TASK_TEST(exception_reaches_the_awaiter),
        TASK_TEST(exception_ends_the_scopes_that_it_leaves),
        TASK_TEST(exception_beside_another_await_leaks_nothing),
        PLAIN_TEST(run_throws_the_exception),
        PLAIN_TEST(run_throws_for_a_deadlock),
        TASK_TEST(exception_of_a_task_cancels_the_group_and_its_body),
        TASK_TEST(exception_of_the_body_waits_for_the_tasks),
        TASK_TEST(body_may_throw_before_it_is_a_coroutine),
        TASK_TEST(exception_at_the_end_of_a_group_is_not_lost),
        TASK_TEST(exception_in_the_arguments_of_a_call_ends_its_capture),
        TASK_TEST(tasks_that_are_made_before_a_race_do_not_leak),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
