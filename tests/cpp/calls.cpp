/* Awaits between the two languages, and their results. */
#include "cpp/fixture.hpp"

template <class Value> static weft::task<Value> echo(bool suspends, Value value) {
    if (suspends)
        co_await weft_yield();
    co_return std::move(value);
}

static weft::task<wide> copy_wide(bool suspends, const wide *value) {
    if (suspends)
        co_await weft_yield();
    co_return *value;
}

static weft::task<> assign(bool suspends, int value, int *target) {
    *target = co_await echo(suspends, value);
}

char cpp_char(bool suspends, char value) {
    return weft::start(echo(suspends, value));
}

long cpp_long(bool suspends, long value) {
    return weft::start(echo(suspends, value));
}

double cpp_double(bool suspends, double value) {
    return weft::start(echo(suspends, value));
}

pair cpp_pair(bool suspends, pair value) {
    return weft::start(echo(suspends, value));
}

wide cpp_wide(bool suspends, const wide *value) {
    return weft::start(copy_wide(suspends, value));
}

void cpp_to(bool suspends, int value, int *target) {
    weft::start(assign(suspends, value, target));
}

static weft::task<> check_each_type(bool suspends) {
    const char letter = co_await echo_char(suspends, 'w');
    assert_int_equal(letter, 'w');
    const long number = co_await echo_long(suspends, -(1L << 40));
    assert_int_equal(number, -(1L << 40));
    const double fraction = co_await echo_double(suspends, 2.5);
    assert_true(fraction == 2.5);
    const long double precise = co_await echo_long_double(suspends, 1.25L);
    assert_true(precise == 1.25L);
    const char *text = co_await echo_text(suspends, "text");
    assert_string_equal(text, "text");
    const pair both = co_await echo_pair(suspends, {3, 4});
    assert_int_equal(both.first * 10 + both.second, 34);
    wide sent{};
    sent.each[0] = 5;
    sent.each[39] = 6;
    const wide received = co_await echo_wide(suspends, &sent);
    assert_memory_equal(&sent, &received, sizeof sent);
    int target = 0;
    co_await weft::call(echo_to, suspends, 7, &target);
    assert_int_equal(target, 7);
}

static weft::task<> cpp_gets_each_type_from_c() {
    co_await check_each_type(false);
    co_await check_each_type(true);
}

static weft::task<> c_gets_each_type_from_cpp() {
    co_await weft::call(await_each_type, false);
    co_await weft::call(await_each_type, true);
}

static int digits(int first, int second) {
    return first * 10 + second;
}

static weft::task<> awaits_stand_anywhere_in_an_expression() {
    const int sum = co_await weft::call(echo_int, true, 1) + co_await weft::call(echo_int, true, 2);
    assert_int_equal(sum, 3);
    const int both = digits(co_await echo(true, 4), co_await echo(true, 5));
    assert_int_equal(both, 45);
    const int wrapped = co_await weft::call([] { return weft_timeout(9, echo_int(true, 7)); });
    assert_int_equal(wrapped, 7);
    const int nested = co_await echo_int(true, co_await echo_int(true, 6));
    assert_int_equal(nested, 6);
    int left = 3;
    while ((left = co_await echo_int(true, left - 1)) > 0)
        note("turn");
    if (co_await echo_int(true, 0) || co_await echo_int(true, 1))
        note("second");
    assert_trace("turn turn second");
}

#ifdef __clang__
static weft::task<> direct_calls_may_share_an_expression() {
    const int both = digits(co_await echo_int(true, 4), co_await echo_int(true, 5));
    assert_int_equal(both, 45);
}
#endif

static weft::task<> note_if_slept() {
    if (co_await weft_sleep(1) == 0)
        note("slept");
}

static weft::task<> coroutine_without_variables_may_await_in_a_condition() {
    weft::task<> unstarted = note_if_slept();
    co_await note_if_slept();
    assert_trace("slept");
}

static weft::task<> result_may_be_move_only() {
    const std::unique_ptr<int> owner = co_await echo(true, std::make_unique<int>(8));
    assert_int_equal(*owner, 8);
}

static weft::task<> hold(witness) {
    const witness local("local");
    note("body");
    co_await weft_yield();
}

static weft::task<> body_starts_at_the_await() {
    weft::task<> work = hold(witness("parameter"));
    note("made");
    co_await std::move(work);
    note("awaited");
    assert_trace("made body local parameter awaited");
}

static void unstarted_task_destroys_only_its_parameters() {
    {
        weft::task<> work = hold(witness("first"));
        work = hold(witness("second"));
        note("assigned");
    }
    assert_trace("first assigned second");
}

static int64_t duration_of(const witness &) {
    return WEFT_MS(1);
}

static weft::task<> temporaries_outlive_the_call() {
    note_result("slept", co_await sleep_with_defer(duration_of(witness("temporary"))));
    note_result("slept", co_await weft_timeout(
                             WEFT_SEC(1), sleep_with_defer(duration_of(witness("temporary")))));
    assert_trace("defer slept:ok temporary defer slept:ok temporary");
}

static void run_gives_any_result() {
    assert_true(weft::run(echo(true, std::string(100, 'x'))) == std::string(100, 'x'));
    assert_int_equal(weft::run(echo(true, -EDEADLK)), -EDEADLK);
}

static weft::task<int64_t> time_after_a_day() {
    co_await weft_sleep(WEFT_SEC(86400));
    co_return weft_now();
}

static void run_takes_options() {
    weft_loop_options options{};
    options.virtual_clock = true;
    assert_int_equal(weft::run(time_after_a_day(), &options), WEFT_SEC(86400));
}

static void both_languages_share_a_loop() {
    weft_loop *loop = weft_loop_new(nullptr);
    weft_loop_spawn(loop, weft::start(sleeper("late", WEFT_MS(3))));
    weft_loop_spawn(loop, sleep_with_defer(WEFT_MS(2)));
    weft_loop_spawn(loop, weft::start(sleeper("early", WEFT_MS(1))));
    assert_trace("");
    assert_int_equal(weft_loop_run(loop), 0);
    weft_loop_free(loop);
    assert_trace("early:ok defer late:ok");
}

static weft::task<> coroutines_can_race() {
    size_t winner;
    const long result = co_await weft_race(&winner, weft::start(sleeper("slow", WEFT_SEC(2))),
                                           weft::start(sleeper("fast", WEFT_SEC(1))));
    assert_int_equal(result, 0);
    assert_int_equal(winner, 1);
    assert_trace("fast:ok slow:cancelled");
}

static weft::task<> count_up() {
    const witness local("local");
    int item = 1;
    while (co_await weft_emit(&item) == 0)
        item++;
}

static weft::task<> coroutine_can_be_a_generator() {
    weft_generator *numbers = weft_generator_new(sizeof(int), weft::start(count_up()));
    int item = 0;
    while (item < 3) {
        co_await weft_generator_next(numbers, &item);
        note_result("item", item);
    }
    co_await weft::call(weft_generator_free, numbers);
    assert_trace("item:1 item:2 item:3 local");
}

int call_tests() {
    const CMUnitTest tests[] = {
        TASK_TEST(cpp_gets_each_type_from_c),
        TASK_TEST(c_gets_each_type_from_cpp),
        TASK_TEST(awaits_stand_anywhere_in_an_expression),
#ifdef __clang__
        TASK_TEST(direct_calls_may_share_an_expression),
#endif
        TASK_TEST(coroutine_without_variables_may_await_in_a_condition),
        TASK_TEST(result_may_be_move_only),
        TASK_TEST(body_starts_at_the_await),
        PLAIN_TEST(unstarted_task_destroys_only_its_parameters),
        TASK_TEST(temporaries_outlive_the_call),
        PLAIN_TEST(run_gives_any_result),
        PLAIN_TEST(run_takes_options),
        PLAIN_TEST(both_languages_share_a_loop),
        TASK_TEST(coroutines_can_race),
        TASK_TEST(coroutine_can_be_a_generator),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
