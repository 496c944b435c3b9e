/* Results of each type through the C macros that take a call, and tasks that share a stack. */
#include "cpp/fixture.hpp"

#include <limits>

template <class Value> static weft::task<Value> after_a_yield(Value value) {
    co_await weft_yield();
    co_return value;
}

template <class Value> static weft::task<> check_integer(Value value) {
    const auto timed = co_await weft_timeout(1, weft::start(after_a_yield(value)));
    assert_true(static_cast<Value>(timed) == value);
    const Value also_timed = co_await weft::timeout(1, after_a_yield(value));
    assert_true(also_timed == value);
    Value stored{};
    co_await weft::with_group([&](weft::group &tasks) -> weft::task<> {
        weft_spawn_into(tasks.get(), &stored, weft::start(after_a_yield(value)));
        const int error = co_await tasks.join();
        assert_int_equal(error < 0, std::is_signed_v<Value>);
    });
    assert_true(stored == value);
}

static weft::task<> each_integer_type_is_kept() {
    co_await check_integer(true);
    co_await check_integer(std::numeric_limits<short>::min());
    co_await check_integer(std::numeric_limits<unsigned>::max());
    co_await check_integer(std::numeric_limits<long long>::min());
    co_await check_integer(static_cast<size_t>(-ECANCELED));
}

static weft::task<> large_result_is_stored() {
    wide sent{};
    sent.each[39] = 6;
    wide stored{};
    co_await weft::with_group([&](weft::group &tasks) -> weft::task<> {
        weft_spawn_into(tasks.get(), &stored, cpp_wide(true, &sent));
        co_await tasks.join();
    });
    assert_int_equal(stored.each[39], 6);
}

static weft::task<> emit_squares() {
    for (long i = 1; i <= 4; i++) {
        const long square = i * i;
        co_await weft_emit(&square);
    }
}

static weft::task<> sum_squares(long *sum) {
    weft_generator *squares = weft_generator_new(sizeof(long), weft::start(emit_squares()));
    for (long square; co_await weft_generator_next(squares, &square) == 0;)
        *sum += square;
    co_await weft::call(weft_generator_free, squares);
    note("summed");
}

static weft::task<> coroutines_run_on_the_stacks_of_others() {
    long sum = 0;
    co_await weft::with_group([&](weft::group &tasks) -> weft::task<> {
        co_await tasks.spawn_now(sum_squares(&sum));
        note("spawned");
        co_await tasks.join();
    });
    assert_int_equal(sum, 30);
    assert_trace("spawned summed");
}

int result_tests() {
    const CMUnitTest tests[] = {
        TASK_TEST(each_integer_type_is_kept),
        TASK_TEST(large_result_is_stored),
        TASK_TEST(coroutines_run_on_the_stacks_of_others),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
