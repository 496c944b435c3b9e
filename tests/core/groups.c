/* Groups: spawning, joining, failing fast, and no task outliving its block. */
#include "support/test.h"

#include <limits.h>

/* Returns `result` after `seconds`, unless it is cancelled first. */
static async int work(const char *name, int seconds, int result) {
    int error = await weft_sleep(WEFT_SEC(seconds));
    return note_result(name, error < 0 ? error : result);
}

static async void join_waits_for_all_and_gives_the_first_failure(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, work("late", 3, -2));
    weft_spawn(&group, work("early", 2, -1));
    weft_spawn(&group, work("good", 1, 9));
    assert_int_equal(await weft_join(&group), -1);
    assert_trace("good:9 early:-1 late:-2");
}

static async long give(long result) {
    return result;
}

static async void long_result_counts_by_its_sign(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, give(LONG_MAX));
    assert_int_equal(await weft_join(&group), 0);
    weft_spawn(&group, give(LONG_MIN));
    assert_int_equal(await weft_join(&group), INT_MIN);
}

static async void group_can_be_used_again_with_its_result_forgotten(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, work("first", 1, -1));
    assert_int_equal(await weft_join(&group), -1);
    weft_spawn(&group, work("second", 1, 0));
    assert_int_equal(await weft_join(&group), 0);
    assert_trace("first:-1 second:ok");
}

static async void failfast_group_is_cancelled_by_its_first_failure(void) {
    WEFT_GROUP_FAILFAST(group);
    weft_spawn(&group, work("slow", 9, 0));
    weft_spawn(&group, work("bad", 2, -1));
    weft_spawn(&group, work("good", 1, 0));
    assert_int_equal(await weft_join(&group), -1);
    assert_trace("good:ok bad:-1 slow:cancelled");
    assert_int_equal(await weft_yield(), 0);
}

static async int leave_early(void) {
    defer note("borrowed-released");
    WEFT_GROUP(group);
    weft_spawn(&group, work("parked", 1, 0));
    await weft_yield();
    weft_spawn(&group, work("unstarted", 1, 0));
    return 4;
}

static async void leaving_the_block_cancels_and_waits(void) {
    note_result("returned", await leave_early());
    assert_trace("unstarted:cancelled parked:cancelled borrowed-released returned:4");
}

static async void cancel_is_for_good_and_spares_the_declaring_block(void) {
    WEFT_GROUP(group);
    weft_group_cancel(&group);
    assert_int_equal(await weft_sleep(WEFT_SEC(1)), 0);
    assert_int_equal(await weft_join(&group), 0);
    weft_spawn(&group, work("later", 1, 0));
    assert_int_equal(await weft_join(&group), -ECANCELED);
    assert_trace("later:cancelled");
}

static async int cancel_own_group(weft_group *group) {
    weft_group_cancel(group);
    return await work("canceller", 1, 0);
}

static async void task_that_cancels_its_group_before_any_wait_is_not_missed(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, cancel_own_group(&group));
    weft_spawn(&group, work("sibling", 1, 0));
    assert_int_equal(await weft_join(&group), -ECANCELED);
    assert_trace("canceller:cancelled sibling:cancelled");
}

static async void count(int *started) {
    ++*started;
}

/* A spawn that walked the ready queue would need many minutes for this. */
static async void spawn_only_enqueues_however_long_the_queue(void) {
    int started = 0;
    WEFT_GROUP(group);
    for (int i = 0; i < 500000; i++)
        weft_spawn(&group, count(&started));
    assert_int_equal(started, 0);
    await weft_join(&group);
    assert_int_equal(started, 500000);
}

static async void slow_to_stop(void) {
    defer note_result("stopped", await weft_sleep(WEFT_SEC(2)));
    await weft_sleep(WEFT_FOREVER);
}

static async void cancelled_join_cancels_the_group_and_still_waits(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, work("quick", 1, 0));
    weft_spawn(&group, slow_to_stop());
    assert_int_equal(await weft_timeout(WEFT_SEC(5), weft_join(&group)), -ETIMEDOUT);
    assert_trace("quick:ok stopped:ok");
    assert_int_equal(elapsed(), WEFT_SEC(5 + 2));
}

static async void spawn_then_hang(weft_group *group) {
    weft_spawn(group, work("spawned", 2, 0));
    await weft_sleep(WEFT_FOREVER);
}

static async void task_lives_in_the_scope_of_its_group_not_of_its_spawner(void) {
    WEFT_GROUP(group);
    assert_int_equal(await weft_timeout(WEFT_SEC(1), spawn_then_hang(&group)), -ETIMEDOUT);
    assert_int_equal(await weft_join(&group), 0);
    assert_trace("spawned:ok");
}

static async void spawn_after_event(weft_event *event, weft_group *group) {
    await weft_event_wait(event);
    weft_spawn(group, work("straggler", 1, 0));
}

static async void set_event(weft_event *event) {
    weft_event_set(event);
}

static async void join_waits_for_a_task_spawned_after_the_last_one_ended(void) {
    weft_event event = {0};
    WEFT_GROUP(group);
    WEFT_GROUP(outside);
    weft_spawn(&outside, spawn_after_event(&event, &group));
    weft_spawn(&group, set_event(&event));
    await weft_join(&group);
    assert_trace("straggler:ok");
}

static async void join_and_note(weft_group *group) {
    note_result("joiner", await weft_join(group));
}

static async void joiners_share_the_result(void) {
    WEFT_GROUP(group);
    WEFT_GROUP(joiners);
    weft_spawn(&group, work("task", 1, -1));
    weft_spawn(&joiners, join_and_note(&group));
    weft_spawn(&joiners, join_and_note(&group));
    await weft_join(&joiners);
    assert_trace("task:-1 joiner:-1 joiner:-1");
}

static async void lend_group(weft_group *joiners) {
    WEFT_GROUP(group);
    weft_spawn(&group, slow_to_stop());
    /* This join starts after the block has begun to wait, so it is woken after it too. */
    weft_spawn(joiners, join_and_note(&group));
}

static async void group_outlives_a_join_from_outside(void) {
    WEFT_GROUP(joiners);
    await lend_group(&joiners);
    assert_trace("stopped:ok joiner:ok");
}

static async int end_with(int64_t delay, int result) {
    await weft_sleep(delay);
    return result;
}

static async void real_failure_outranks_a_cancel(void) {
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, end_with(1, -ECANCELED));
    weft_spawn(&tasks, end_with(2, -ENOSPC));
    weft_spawn(&tasks, end_with(3, -EIO));
    assert_int_equal(await weft_join(&tasks), -ENOSPC);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(join_waits_for_all_and_gives_the_first_failure),
        ASYNC_TEST(long_result_counts_by_its_sign),
        ASYNC_TEST(group_can_be_used_again_with_its_result_forgotten),
        ASYNC_TEST(failfast_group_is_cancelled_by_its_first_failure),
        ASYNC_TEST(leaving_the_block_cancels_and_waits),
        ASYNC_TEST(cancel_is_for_good_and_spares_the_declaring_block),
        ASYNC_TEST(task_that_cancels_its_group_before_any_wait_is_not_missed),
        ASYNC_TEST(spawn_only_enqueues_however_long_the_queue),
        ASYNC_TEST(cancelled_join_cancels_the_group_and_still_waits),
        ASYNC_TEST(task_lives_in_the_scope_of_its_group_not_of_its_spawner),
        ASYNC_TEST(join_waits_for_a_task_spawned_after_the_last_one_ended),
        ASYNC_TEST(joiners_share_the_result),
        ASYNC_TEST(group_outlives_a_join_from_outside),
        ASYNC_TEST(real_failure_outranks_a_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
