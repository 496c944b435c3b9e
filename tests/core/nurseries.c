/* Groups whose failing task fails the function that declared them. */
#include "support/child.h"
#include "support/test.h"

static async int fail_after(int64_t duration, int error) {
    int cancelled = await weft_sleep(duration);
    return cancelled < 0 ? cancelled : error;
}

static async int nap(const char *name, int64_t duration) {
    return note_result(name, await weft_sleep(duration));
}

static async int serve(int64_t failure_time) {
    defer await nap("cleanup", 1);
    WEFT_NURSERY(background);
    weft_spawn(&background, fail_after(failure_time, -EIO));
    weft_spawn(&background, nap("sibling", 99));
    int error = await nap("block", 50);
    return error < 0 ? error : 7;
}

static async void failure_cancels_the_block_and_replaces_its_result(void) {
    assert_int_equal(await serve(5), -EIO);
    assert_trace("block:cancelled sibling:cancelled cleanup:ok");
    assert_int_equal(elapsed(), 6);
    assert_false(weft_cancelled());
}

static async void tasks_that_the_end_cancels_have_not_failed(void) {
    assert_int_equal(await serve(60), 7);
}

static async void cancel_from_outside_stays_a_cancel(void) {
    assert_int_equal(await weft_timeout(4, serve(5)), -ETIMEDOUT);
    assert_int_equal(await weft_timeout(5, serve(5)), -EIO);
}

static async void failure_reaches_a_race(void) {
    long results[2];
    assert_int_equal(await weft_race(NULL, serve(5), weft_sleep(40)), -EIO);
    assert_int_equal(await weft_race_into(NULL, results, weft_sleep(5), serve(5)), 0);
    assert_int_equal(results[1], -EIO);
}

enum route {
    FALL,
    BREAK,
    CONTINUE,
    GOTO,
    RETURN,
    JOIN,
    ROUTES
};

static async long leave_by(enum route route, int error) {
    defer note("outer");
    for (int i = 0; i < 1; i++) {
        defer await weft_yield();
        WEFT_NURSERY(tasks);
        weft_spawn(&tasks, fail_after(1, error));
        await weft_sleep(2);
        if (route == BREAK)
            break;
        if (route == CONTINUE)
            continue;
        if (route == GOTO)
            goto after;
        if (route == RETURN)
            return 1;
        if (route == JOIN)
            await weft_join(&tasks);
    }
after:
    note("after");
    return 2;
}

static async void no_way_out_of_the_block_drops_the_failure(void) {
    for (enum route route = FALL; route < ROUTES; route++) {
        clear_trace();
        assert_int_equal(await leave_by(route, -EIO), -EIO);
        assert_trace("outer");
        assert_int_equal(await leave_by(route, 0), route == RETURN ? 1 : 2);
    }
}

static async int fail_on_cancel(int error) {
    await weft_sleep(WEFT_FOREVER);
    return error;
}

static async int end_a_crowd(int first_error) {
    WEFT_NURSERY(crowd);
    for (int i = 0; i < 10000; i++)
        weft_spawn(&crowd, fail_on_cancel(-EPIPE));
    weft_spawn(&crowd, fail_after(1, first_error));
    await weft_sleep(2);
    return 0;
}

static async void first_failure_counts_also_during_the_end(void) {
    assert_int_equal(await end_a_crowd(-EIO), -EIO);
    assert_int_equal(await end_a_crowd(0), -EPIPE);
}

static async int outlast_a_cancelled_task(void) {
    WEFT_NURSERY(tasks);
    weft_spawn(&tasks, fail_after(1, -ECANCELED));
    weft_spawn(&tasks, nap("sibling", 2));
    await nap("block", 3);
    weft_spawn(&tasks, fail_on_cancel(-EIO));
    weft_group_cancel(&tasks);
    return await nap("block", 3);
}

static async void cancelled_task_is_no_failure_and_hides_none(void) {
    assert_int_equal(await outlast_a_cancelled_task(), -EIO);
    assert_trace("sibling:ok block:ok block:cancelled");
}

static async int fail_now(void) {
    return -EIO;
}

static async int nest(void) {
    WEFT_NURSERY(outer);
    weft_spawn(&outer, nap("outer", 9));
    WEFT_NURSERY(inner);
    await weft_spawn_now(&inner, fail_now());
    assert_true(weft_cancelled());
    WEFT_SHIELD(shield, 5);
    return await nap("shielded", 2);
}

static async void failure_passes_through_shields_and_outer_nurseries(void) {
    assert_int_equal(await nest(), -EIO);
    assert_trace("shielded:ok outer:cancelled");
}

WEFT_FRAME(long, by_hand) {
    bool ends_in_body;
    int error;
    weft_group tasks;
};

static async long by_hand(bool ends_in_body, int error) {
    return WEFT_START(by_hand, ends_in_body, error);
}

WEFT_BEGIN(by_hand, f)
    weft_nursery_begin(&f->tasks);
    weft_spawn(&f->tasks, fail_after(1, f->error));
    WEFT_AWAIT(weft_sleep(2));
    if (f->ends_in_body)
        WEFT_NURSERY_END(&f->tasks);
    WEFT_RETURN(7);
    WEFT_CLEANUP
    WEFT_NURSERY_END(&f->tasks);
    note("rest");
WEFT_END

static async void macro_form_gives_the_failure_and_finishes_its_cleanup(void) {
    assert_int_equal(await by_hand(false, -EIO), -EIO);
    assert_int_equal(await by_hand(true, -EIO), -EIO);
    assert_int_equal(await by_hand(false, 0), 7);
    assert_int_equal(await by_hand(true, 0), 7);
    assert_trace("rest rest rest rest");
}

static async void end_as_a_group(void) {
    weft_group tasks;
    weft_nursery_begin(&tasks);
    await weft_group_end(&tasks);
}

static void run_end_as_a_group(void) {
    weft_run(end_as_a_group());
}

static void end_that_would_drop_a_failure_stops_the_program(void) {
    assert_stops(run_end_as_a_group,
                 "weft_group_end: the group is a nursery: use WEFT_NURSERY_END");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(failure_cancels_the_block_and_replaces_its_result),
        ASYNC_TEST(tasks_that_the_end_cancels_have_not_failed),
        ASYNC_TEST(cancel_from_outside_stays_a_cancel),
        ASYNC_TEST(failure_reaches_a_race),
        ASYNC_TEST(no_way_out_of_the_block_drops_the_failure),
        ASYNC_TEST(first_failure_counts_also_during_the_end),
        ASYNC_TEST(cancelled_task_is_no_failure_and_hides_none),
        ASYNC_TEST(failure_passes_through_shields_and_outer_nurseries),
        ASYNC_TEST(macro_form_gives_the_failure_and_finishes_its_cleanup),
        PLAIN_TEST(end_that_would_drop_a_failure_stops_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
