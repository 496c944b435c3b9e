/* The stack stays flat without tail calls. Each test runs on a thread with a small one. */
#include "cpp/fixture.hpp"

#include <pthread.h>

constexpr size_t stack_size = 128 * 1024;
constexpr int levels = 100'000;
constexpr int turns = 1'000'000;

static void assert_counts_to(int expected, weft::task<int> work) {
    struct job {
        weft::task<int> work;
        int result;
    } counted{std::move(work), 0};
    const auto run = [](void *argument) -> void * {
        auto *self = static_cast<job *>(argument);
        self->result = weft::run(std::move(self->work));
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, stack_size), 0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &attributes, run, &counted), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
    assert_int_equal(counted.result, expected);
}

static weft::task<int> one() {
    co_return 1;
}

static weft::task<int> sum_coroutines() {
    int sum = 0;
    for (int i = 0; i < turns; i++)
        sum += co_await one();
    co_return sum;
}

static void loop_of_coroutines_that_end_at_once() {
    assert_counts_to(turns, sum_coroutines());
}

static weft::task<int> sum_c_calls() {
    int sum = 0;
    for (int i = 0; i < turns; i++)
        sum += co_await echo_int(false, 1);
    co_return sum;
}

static void loop_of_c_calls_that_end_at_once() {
    assert_counts_to(turns, sum_c_calls());
}

static weft::task<int> recurse(int left) {
    if (left == 0)
        co_return co_await weft_yield();
    co_return co_await recurse(left - 1) + 1;
}

static void deep_chain_of_coroutines() {
    assert_counts_to(levels, recurse(levels));
}

static int start_alternating(int left);

static weft::task<int> alternate(int left) {
    if (left == 0)
        co_return 0;
    co_return co_await descend(start_alternating, left - 1);
}

static int start_alternating(int left) {
    return weft::start(alternate(left));
}

static void deep_chain_of_both_languages() {
    assert_counts_to(levels, alternate(levels));
}

static weft::task<int> add_one(weft::task<int> inner) {
    co_return co_await std::move(inner) + 1;
}

static void deep_chain_built_in_advance() {
    weft::task<int> work = one();
    for (int i = 1; i < levels; i++)
        work = add_one(std::move(work));
    assert_counts_to(levels, std::move(work));
}

static weft::task<> spin(weft_event *ready) {
    while (co_await weft_event_wait(ready) == 0)
        spend_time(WEFT_US(1));
}

static weft::task<> loop_that_never_waits_lets_its_timeout_through() {
    weft_event ready{};
    weft_event_set(&ready);
    const int result = co_await weft::timeout(WEFT_MS(10), spin(&ready));
    assert_int_equal(result, -ETIMEDOUT);
}

int depth_tests() {
    const CMUnitTest tests[] = {
        PLAIN_TEST(loop_of_coroutines_that_end_at_once),
        PLAIN_TEST(loop_of_c_calls_that_end_at_once),
        PLAIN_TEST(deep_chain_of_coroutines),
        PLAIN_TEST(deep_chain_of_both_languages),
        PLAIN_TEST(deep_chain_built_in_advance),
        TASK_TEST(loop_that_never_waits_lets_its_timeout_through),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
