/* Groups, from C++. exceptions.cpp has those whose tasks throw. */
#include "cpp/fixture.hpp"

static weft::task<> group_runs_both_languages_at_once() {
    const std::string result =
        co_await weft::with_group([](weft::group &tasks) -> weft::task<std::string> {
            tasks.spawn(sleeper("late", WEFT_SEC(3)));
            tasks.spawn(sleeper("early", WEFT_SEC(1)));
            weft_spawn(tasks.get(), sleep_with_defer(WEFT_SEC(2)));
            note_result("join", co_await tasks.join());
            co_return "result";
        });
    assert_string_equal(result.c_str(), "result");
    assert_trace("early:ok defer late:ok join:ok");
    assert_int_equal(elapsed(), WEFT_SEC(3));
}

static weft::task<> group_that_is_not_joined() {
    const auto capture = std::make_shared<witness>("capture");
    const auto body = [capture](weft::group &tasks) -> weft::task<> {
        tasks.spawn(sleeper("task", WEFT_SEC(9)));
        weft_spawn(tasks.get(), sleep_with_defer(WEFT_SEC(9)));
        co_await sleeper("body", WEFT_SEC(1));
    };
    return weft::with_group(body);
}

static weft::task<> end_of_the_body_cancels_and_waits() {
    co_await group_that_is_not_joined();
    assert_trace("body:ok task:cancelled defer capture");
}

static weft::task<> cancel_spares_the_body() {
    co_await weft::with_group([](weft::group &tasks) -> weft::task<> {
        tasks.cancel();
        tasks.spawn(sleeper("task", WEFT_SEC(9)));
        co_await sleeper("body", WEFT_SEC(1));
    });
    assert_trace("task:cancelled body:ok");
}

static weft::task<long> give(long result) {
    co_return result;
}

static weft::task<int> spawn_a_failure(weft::group &tasks) {
    tasks.spawn(sleeper("other", WEFT_SEC(1)));
    tasks.spawn(give(-EIO));
    co_return co_await tasks.join();
}

static weft::task<> only_a_failfast_group_is_cancelled_by_a_result() {
    int result = co_await weft::with_group(spawn_a_failure);
    assert_int_equal(result, -EIO);
    result = co_await weft::with_failfast_group(spawn_a_failure);
    assert_int_equal(result, -EIO);
    assert_trace("other:ok other:cancelled");
}

static weft::task<> timeout_reaches_the_tasks() {
    const int result = co_await weft::timeout(WEFT_MS(1), weft::with_group(spawn_a_failure));
    assert_int_equal(result, -EIO);
    assert_trace("other:cancelled");
}

static weft::task<> produce(weft_chan *items) {
    for (int item = 1; item <= 1000; item++)
        co_await weft_chan_send(items, &item);
    weft_chan_close(items);
}

static weft::task<> tasks_talk_through_a_channel() {
    const std::unique_ptr<weft_chan, decltype(&weft_chan_free)> items(weft_chan_new(sizeof(int), 4),
                                                                      weft_chan_free);
    const int total = co_await weft::with_group([&](weft::group &tasks) -> weft::task<int> {
        tasks.spawn(produce(items.get()));
        int sum = 0;
        int item = 0;
        while (co_await weft_chan_recv(items.get(), &item) == 0)
            sum += item;
        co_return sum;
    });
    assert_int_equal(total, 500'500);
}

static weft::task<> other_forms_of_spawn_take_a_coroutine() {
    long stored = 0;
    co_await weft::with_group([&](weft::group &tasks) -> weft::task<> {
        weft_spawn_into(tasks.get(), &stored, weft::start(give(1L << 40)));
        note_result("try", weft_try_spawn(tasks.get(), weft::start(sleeper("task", 1))));
        co_await tasks.join();
    });
    assert_int_equal(stored, 1L << 40);
    assert_trace("try:ok task:ok");
}

static weft_local request;

static weft::task<> note_request() {
    co_await weft_sleep(1);
    note(static_cast<const char *>(weft_local_get(&request)));
}

static weft::task<> binding_reaches_the_tasks() {
    {
        const weft::binding bound(request, "id");
        co_await weft::with_group([](weft::group &tasks) -> weft::task<> {
            tasks.spawn(note_request());
            co_await tasks.join();
        });
    }
    assert_null(weft_local_get(&request));
    assert_trace("id");
}

static weft::task<int> fail_soon() {
    co_await weft_sleep(1);
    co_return -EIO;
}

static weft::task<> nursery_gives_the_failure_of_a_task() {
    const long result = co_await weft::with_nursery([](weft::group &tasks) -> weft::task<long> {
        tasks.spawn(fail_soon());
        co_await sleeper("body", 9);
        co_return 0;
    });
    assert_int_equal(result, -EIO);
    assert_trace("body:cancelled");
}

static weft::task<> limited_spawn_waits_for_room() {
    co_await weft::with_group([](weft::group &tasks) -> weft::task<> {
        co_await tasks.spawn_limited(1, sleeper("first", 9));
        note_result("spawn", co_await tasks.spawn_limited(1, sleeper("second", 1)));
        co_await tasks.join();
    });
    assert_trace("first:ok spawn:ok second:ok");
}

int group_tests() {
    const CMUnitTest tests[] = {
        TASK_TEST(group_runs_both_languages_at_once),
        TASK_TEST(end_of_the_body_cancels_and_waits),
        TASK_TEST(cancel_spares_the_body),
        TASK_TEST(only_a_failfast_group_is_cancelled_by_a_result),
        TASK_TEST(timeout_reaches_the_tasks),
        TASK_TEST(binding_reaches_the_tasks),
        TASK_TEST(nursery_gives_the_failure_of_a_task),
        TASK_TEST(limited_spawn_waits_for_room),
        TASK_TEST(tasks_talk_through_a_channel),
        TASK_TEST(other_forms_of_spawn_take_a_coroutine),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
