/* Awaits in a defer outlast a cancel, for one grace (5 s by default) that a task's defers share. */
#include "support/test.h"

static async void step(const char *name, int seconds) {
    note_result(name, await weft_sleep(WEFT_SEC(seconds)));
}

static async int work_then_undo(int work_seconds, int undo_seconds) {
    defer await step("undo", undo_seconds);
    return await weft_sleep(WEFT_SEC(work_seconds));
}

static async void rollback_of_a_cancelled_call_may_await(void) {
    assert_int_equal(await weft_timeout(WEFT_SEC(1), work_then_undo(60, 4)), -ETIMEDOUT);
    assert_trace("undo:ok");
    assert_int_equal(elapsed(), WEFT_SEC(1 + 4));
}

static async void rollback_is_cancelled_when_the_grace_ends(void) {
    await weft_timeout(WEFT_SEC(1), work_then_undo(60, 60));
    assert_trace("undo:cancelled");
    assert_int_equal(elapsed(), WEFT_SEC(1 + 5));
}

static async void defer_has_no_limit_without_a_cancel(void) {
    await work_then_undo(1, 60);
    assert_trace("undo:ok");
}

static async void grace_starts_at_a_cancel_that_comes_during_the_defer(void) {
    await weft_timeout(WEFT_SEC(20), work_then_undo(1, 60));
    assert_trace("undo:cancelled");
    assert_int_equal(elapsed(), WEFT_SEC(20 + 5));
}

static async void undo_in_three_steps(void) {
    defer await step("third", 0);
    defer await step("second", 3);
    await work_then_undo(60, 3);
}

static async void defers_of_a_task_share_one_grace(void) {
    await weft_timeout(WEFT_SEC(1), undo_in_three_steps());
    assert_trace("undo:ok second:cancelled third:cancelled");
    assert_int_equal(elapsed(), WEFT_SEC(1 + 5));
}

static async void go_on_after_a_defer(void) {
    await work_then_undo(60, 1);
    await step("after", 1);
}

static async void cancel_is_back_after_the_defer(void) {
    await weft_timeout(WEFT_SEC(1), go_on_after_a_defer());
    assert_trace("undo:ok after:cancelled");
}

static async void each_timeout_brings_a_fresh_grace(void) {
    await weft_timeout(WEFT_SEC(1), work_then_undo(60, 4));
    await weft_timeout(WEFT_SEC(1), work_then_undo(60, 4));
    assert_trace("undo:ok undo:ok");
}

static async void undo_with_a_timeout(void) {
    defer await step("last", 60);
    defer {
        assert_int_equal(await weft_timeout(WEFT_SEC(1), weft_wait(1)), -ETIMEDOUT);
        await step("rest", 1);
    }
    await weft_wait(1);
}

static async void timeout_in_a_defer_works_and_does_not_renew_the_grace(void) {
    await weft_timeout(WEFT_SEC(1), undo_with_a_timeout());
    assert_trace("rest:ok last:cancelled");
    assert_int_equal(elapsed(), WEFT_SEC(1 + 5));
}

static async void undo_with_a_defer_of_its_own(void) {
    defer await work_then_undo(60, 60);
    await weft_wait(1);
}

static async void defer_within_a_defer_gets_no_second_grace(void) {
    await weft_timeout(WEFT_SEC(1), undo_with_a_defer_of_its_own());
    assert_trace("undo:cancelled");
    assert_int_equal(elapsed(), WEFT_SEC(1 + 5));
}

static async void undo_in_parallel(void) {
    defer {
        WEFT_GROUP(group);
        weft_spawn(&group, step("quick", 2));
        weft_spawn(&group, step("slow", 60));
        await weft_join(&group);
    }
    await weft_wait(1);
}

static async void tasks_spawned_in_a_defer_stand_behind_its_shield(void) {
    await weft_timeout(WEFT_SEC(1), undo_in_parallel());
    assert_trace("quick:ok slow:cancelled");
    assert_int_equal(elapsed(), WEFT_SEC(1 + 5));
}

static async void stubborn(const weft_event *ending) {
    while (!weft_event_is_set(ending)) {
        spend_time(WEFT_MS(1));
        await weft_yield();
    }
    spend_time(WEFT_SEC(60));
    note("stubborn");
}

static async void own_a_stubborn_task(void) {
    defer await step("beyond", 3);
    defer await step("after", 2);
    weft_event ending = {0};
    WEFT_GROUP(group);
    defer weft_event_set(&ending);
    defer await step("before", 1);
    weft_spawn(&group, stubborn(&ending));
    await weft_wait(1);
}

static async void wait_for_a_group_has_no_limit_and_uses_no_grace(void) {
    await weft_timeout(WEFT_SEC(1), own_a_stubborn_task());
    assert_trace("before:ok stubborn after:ok beyond:cancelled");
}

static int64_t time_to_shut_down(int64_t grace) {
    weft_loop_options options = {.cleanup_grace = grace};
    weft_loop *loop = weft_loop_new(&options);
    int64_t start = weft_now();
    weft_loop_spawn(loop, work_then_undo(60, 60));
    weft_loop_spawn(loop, work_then_undo(60, 60));
    weft_loop_free(loop);
    return weft_now() - start;
}

static void loop_option_sets_the_grace(void) {
    assert_int_equal(time_to_shut_down(0), WEFT_SEC(5));
    assert_int_equal(time_to_shut_down(WEFT_MS(20)), WEFT_MS(20));
    assert_int_equal(time_to_shut_down(-1), 0);
    assert_int_equal(time_to_shut_down(WEFT_FOREVER), WEFT_SEC(60));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(rollback_of_a_cancelled_call_may_await),
        ASYNC_TEST(rollback_is_cancelled_when_the_grace_ends),
        ASYNC_TEST(defer_has_no_limit_without_a_cancel),
        ASYNC_TEST(grace_starts_at_a_cancel_that_comes_during_the_defer),
        ASYNC_TEST(defers_of_a_task_share_one_grace),
        ASYNC_TEST(cancel_is_back_after_the_defer),
        ASYNC_TEST(each_timeout_brings_a_fresh_grace),
        ASYNC_TEST(timeout_in_a_defer_works_and_does_not_renew_the_grace),
        ASYNC_TEST(defer_within_a_defer_gets_no_second_grace),
        ASYNC_TEST(tasks_spawned_in_a_defer_stand_behind_its_shield),
        ASYNC_TEST(wait_for_a_group_has_no_limit_and_uses_no_grace),
        PLAIN_TEST(loop_option_sets_the_grace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
