/* What stops the program, and with which message. */
#include "cpp/fixture.hpp"

static weft::task<> forget_before_the_end() {
    weft_sleep(1);
    co_return;
}

static weft::task<> forget_before_a_task() {
    weft_sleep(1);
    co_await sleeper("task", 1);
}

static void forgotten_co_await_stops() {
    const char *message =
        "weft_sleep: suspended, but no await claimed it before a C++ coroutine went on";
    assert_stops([] { weft::run(forget_before_the_end()); }, message);
    assert_stops([] { weft::run(forget_before_a_task()); }, message);
}

static weft::task<> await_twice() {
    weft::task<int> work = sleeper("task", 1);
    for (int i = 0; i < 2; i++)
        co_await std::move(work); /* NOLINT(bugprone-use-after-move) */
}

static void second_await_of_a_task_stops() {
    assert_stops([] { weft::run(await_twice()); },
                 "weft::task: it is empty: it has been started already, or moved from");
}

static void start_outside_a_task_stops() {
    assert_stops([] { weft::start(sleeper("task", 1)); },
                 "weft::start: is async, but was called outside a task: use weft_run");
}

#ifndef __clang__
static weft::task<int> add_two_calls() {
    co_return co_await echo_int(false, 1) + co_await echo_int(false, 2);
}

static void direct_calls_that_share_an_expression_stop_even_if_none_suspends() {
    assert_stops([] { weft::run(add_two_calls()); },
                 "co_await: this compiler made a call before the co_await to its left had ended: "
                 "give it a statement of its own, or use weft::call");
}
#endif

static weft::task<int> throw_after_yields(int yields) {
    if (yields > 0)
        co_await weft_yield();
    throw std::runtime_error("thrown");
}

static int throw_in_cpp(int yields) {
    return weft::start(throw_after_yields(yields));
}

[[noreturn]] static void print_exception() {
    try {
        throw;
    } catch (const std::runtime_error &error) {
        std::fprintf(stderr, "handler: %s\n", error.what());
    }
    std::abort();
}

template <int Yields> static void throw_into_c() {
    std::set_terminate(print_exception);
    weft_run(relay(throw_in_cpp, Yields));
}

static void exception_that_reaches_c_terminates() {
    const char *message = "weft::start: an exception cannot pass into C\nhandler: thrown";
    assert_stops(throw_into_c<0>, message);
    assert_stops(throw_into_c<1>, message);
}

int misuse_tests() {
    const CMUnitTest tests[] = {
        PLAIN_TEST(forgotten_co_await_stops),
        PLAIN_TEST(second_await_of_a_task_stops),
        PLAIN_TEST(start_outside_a_task_stops),
#ifndef __clang__
        PLAIN_TEST(direct_calls_that_share_an_expression_stop_even_if_none_suspends),
#endif
        PLAIN_TEST(exception_that_reaches_c_terminates),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
