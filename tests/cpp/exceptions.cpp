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

using shared = std::shared_ptr<int>;

static weft::task<int> hold(shared /* kept */) {
    co_return co_await weft_sleep(1);
}

static int held(const shared &kept) {
    return weft::start(hold(kept));
}

template <class Value> static Value throwing() {
    throw std::runtime_error("argument");
}

static int bad_call() {
    return weft_sleep(bad_duration());
}

static long nested(const shared &kept) {
    return weft_race(
        nullptr, weft_timeout(1, held(kept)), weft_with_token(nullptr, held(kept)),
        weft_timeout(1, weft_with_token(nullptr, weft_race(nullptr, weft_yield(), held(kept)))));
}

/* Compilers evaluate arguments in different orders, so each case counts under one of them. */
static void throwing_argument_releases_the_calls_beside_it() {
    using kept = const shared &;
    static void (*const uses[])(kept) = {
        [](kept it) { weft_race(nullptr, held(it), weft_sleep(1), held(it), bad_call()); },
        [](kept it) { weft_race(throwing<size_t *>(), held(it), held(it)); },
        [](kept it) { weft_race(nullptr, nested(it), bad_call()); },
        [](kept it) { weft_run(weft_timeout(1, weft_race(nullptr, held(it), bad_call()))); },
        [](kept it) { weft_timeout(bad_duration(), nested(it)); },
        [](kept it) { weft_with_token(throwing<weft_token *>(), held(it)); },
        [](kept it) { weft_spawn(throwing<weft_group *>(), held(it)); },
        [](kept it) { weft_spawn_into(nullptr, throwing<int *>(), held(it)); },
        [](kept it) { weft_loop_spawn(throwing<weft_loop *>(), held(it)); },
        [](kept it) { weft_run_with(throwing<weft_loop_options *>(), held(it)); },
        [](kept it) { weft_generator_new(throwing<size_t>(), held(it)); },
        [](kept it) { weft_coroutine_new(throwing<size_t>(), held(it)); },
    };
    const shared session = std::make_shared<int>();
    for (auto use : uses) {
        try {
            use(session);
            fail();
        } catch (const std::runtime_error &) {
            assert_int_equal(session.use_count(), 1);
        }
        assert_int_equal(weft_run(held(session)), 0);
    }
}

static weft::task<int> throw_in_an_awaited_race(shared kept) {
    co_return static_cast<int>(co_await weft_race(nullptr, held(kept), bad_call()));
}

static weft::task<> throwing_argument_of_an_await_releases_the_calls_beside_it() {
    const shared session = std::make_shared<int>();
    co_await note_exception(throw_in_an_awaited_race(session));
    assert_trace("argument");
    assert_int_equal(session.use_count(), 1);
}

static weft::task<int> throw_after_a_spawn(weft::group &tasks) {
    try {
        weft_spawn(tasks.get(), weft::start(sleeper("spawned", 1))), bad_duration();
    } catch (const std::runtime_error &error) {
        note(error.what());
    }
    co_return co_await tasks.join();
}

static weft::task<> later_exception_leaves_a_spawned_call_to_run() {
    co_await weft::with_group(throw_after_a_spawn);
    assert_trace("argument spawned:ok");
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
        PLAIN_TEST(throwing_argument_releases_the_calls_beside_it),
        TASK_TEST(throwing_argument_of_an_await_releases_the_calls_beside_it),
        TASK_TEST(later_exception_leaves_a_spawned_call_to_run),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
