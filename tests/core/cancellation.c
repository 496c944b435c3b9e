/* A cancel is a lasting state of a tree of scopes, and never takes back what a wait has won. */
#include "support/test.h"

static async void try_everything(weft_group *own) {
    weft_event event = {0};
    weft_event_set(&event);
    weft_waker waker = {0};
    weft_waker_set(&waker);
    WEFT_GROUP(empty);

    weft_group_cancel(own);
    errno = 0;
    assert_int_equal(await weft_yield(), -ECANCELED);
    assert_int_equal(await weft_sleep(0), -ECANCELED);
    assert_int_equal(await weft_wait(1), -ECANCELED);
    assert_int_equal(await weft_event_wait(&event), -ECANCELED);
    assert_int_equal(await weft_waker_wait(&waker), -ECANCELED);
    assert_int_equal(await weft_join(&empty), -ECANCELED);
    assert_int_equal(await weft_timeout(WEFT_SEC(1), weft_yield()), -ECANCELED);
    assert_int_equal(errno, 0);
    note("tried");
}

static async void every_operation_fails_even_on_its_fast_path(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, try_everything(&group));
    await weft_join(&group);
    assert_trace("tried");
}

static async void wait_then_go_on(void) {
    note_result("wait", await weft_wait(1));
    note_result("next", await weft_yield());
    note_result("next", await weft_yield());
}

static async void result_that_came_first_stands_and_the_cancel_still_sticks(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, wait_then_go_on());
    await weft_yield();
    assert_int_equal(weft_notify(weft_loop_current(), 1), 1);
    weft_group_cancel(&group);
    await weft_join(&group);
    assert_trace("wait:ok next:cancelled next:cancelled");
}

static async void cancel_that_came_first_takes_no_notification(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, wait_then_go_on());
    await weft_yield();
    weft_group_cancel(&group);
    weft_group_cancel(&group);
    assert_int_equal(weft_notify(weft_loop_current(), 1), 0);
    assert_trace("");
    await weft_join(&group);
    assert_trace("wait:cancelled next:cancelled next:cancelled");
}

static async int fail_and_cancel(weft_group *outer) {
    defer weft_group_cancel(outer);
    return -EIO;
}

static async void handle_inner_failure(weft_group *outer) {
    {
        WEFT_GROUP_FAILFAST(inner);
        weft_spawn(&inner, fail_and_cancel(outer));
        weft_spawn(&inner, weft_wait(1));
        assert_int_equal(await weft_join(&inner), -EIO);
    }
    note_result("after", await weft_yield());
}

static async void inner_failure_does_not_absorb_an_outer_cancel(void) {
    WEFT_GROUP(outer);
    weft_spawn(&outer, handle_inner_failure(&outer));
    assert_int_equal(await weft_join(&outer), 0);
    assert_trace("after:cancelled");
}

typedef struct census {
    int cancelled;
    int released;
} census;

static async void branch(int depth, census *counts) {
    defer counts->released++;
    WEFT_GROUP(children);
    for (int i = 0; depth > 0 && i < 3; i++)
        weft_spawn(&children, branch(depth - 1, counts));
    if (await weft_timeout(WEFT_SEC(60), weft_wait(1)) == -ECANCELED)
        counts->cancelled++;
}

static async void cancel_reaches_a_whole_tree_and_nothing_beside_it(void) {
    census doomed = {0};
    census spared = {0};
    WEFT_GROUP(left);
    WEFT_GROUP(right);
    weft_spawn(&left, branch(3, &doomed));
    weft_spawn(&right, branch(3, &spared));
    await weft_sleep(WEFT_SEC(1));
    weft_group_cancel(&left);
    await weft_join(&left);
    assert_int_equal(doomed.cancelled, 1 + 3 + 9 + 27);
    assert_int_equal(doomed.released, 1 + 3 + 9 + 27);
    assert_int_equal(spared.cancelled + spared.released, 0);
    assert_int_equal(elapsed(), WEFT_SEC(1));
}

static async void group_begun_in_a_cancelled_scope_is_cancelled(void) {
    census counts = {0};
    WEFT_GROUP(group);
    weft_group_cancel(&group);
    weft_spawn(&group, branch(2, &counts));
    await weft_join(&group);
    assert_int_equal(counts.cancelled, 1 + 3 + 9);
    assert_int_equal(elapsed(), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(every_operation_fails_even_on_its_fast_path),
        ASYNC_TEST(result_that_came_first_stands_and_the_cancel_still_sticks),
        ASYNC_TEST(cancel_that_came_first_takes_no_notification),
        ASYNC_TEST(inner_failure_does_not_absorb_an_outer_cancel),
        ASYNC_TEST(cancel_reaches_a_whole_tree_and_nothing_beside_it),
        ASYNC_TEST(group_begun_in_a_cancelled_scope_is_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
