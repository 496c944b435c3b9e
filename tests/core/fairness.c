/* A task that never has to wait starves no timer, no waker and not its own deadline. */
#include "support/test.h"

/* Each operation takes a millisecond of virtual time, so this is far past every timer here. */
enum {
    PATIENCE = 5000
};

typedef async int operation(void);

static async int keep_busy(operation *operate) {
    for (int i = 0; i < PATIENCE; i++) {
        spend_time(WEFT_MS(1));
        int error = await operate();
        if (error < 0)
            return error;
    }
    return 0;
}

static async void assert_fair(operation *operate) {
    assert_int_equal(await weft_timeout(WEFT_MS(10), keep_busy(operate)), -ETIMEDOUT);

    weft_waker waker = {0};
    WEFT_GROUP(waiting);
    WEFT_GROUP(busy);
    weft_spawn(&waiting, weft_waker_wait(&waker));
    weft_spawn(&busy, keep_busy(operate));
    assert_int_equal(await weft_sleep(WEFT_MS(10)), 0);
    weft_waker_set(&waker);
    assert_int_equal(await weft_join(&waiting), 0);
    weft_group_cancel(&busy);
    /* It would have returned 0 if all this had had to wait for its end. */
    assert_int_equal(await weft_join(&busy), -ECANCELED);
}

static async void yielding_is_fair(void) {
    await assert_fair(weft_yield);
}

static async int sleep_no_time(void) {
    return await weft_sleep(0);
}

static async void sleeping_no_time_is_fair(void) {
    await assert_fair(sleep_no_time);
}

static async int wait_for_set_event(void) {
    weft_event event = {0};
    weft_event_set(&event);
    return await weft_event_wait(&event);
}

static async void waiting_for_a_set_event_is_fair(void) {
    await assert_fair(wait_for_set_event);
}

static async int wait_for_set_waker(void) {
    weft_waker waker = {0};
    weft_waker_set(&waker);
    return await weft_waker_wait(&waker);
}

static async void waiting_for_a_set_waker_is_fair(void) {
    await assert_fair(wait_for_set_waker);
}

static async int join_nothing(void) {
    WEFT_GROUP(group);
    return await weft_join(&group);
}

static async void joining_an_empty_group_is_fair(void) {
    await assert_fair(join_nothing);
}

static async int time_a_ready_call(void) {
    return await weft_timeout(WEFT_SEC(60), wait_for_set_event());
}

static async void timing_a_ready_call_is_fair(void) {
    await assert_fair(time_a_ready_call);
}

static async void answer(void) {
    weft_notify(weft_loop_current(), 1);
}

static async int ping_pong(void) {
    weft_loop_spawn(weft_loop_current(), answer());
    return await weft_wait(1);
}

static async void tasks_that_wake_each_other_are_fair(void) {
    await assert_fair(ping_pong);
}

static async int descend(int depth) {
    if (depth == 0)
        return await wait_for_set_event();
    /* Keeps the compiler from making a loop of the recursion. */
    volatile int error = await descend(depth - 1);
    return error;
}

static async int wait_at_depth(void) {
    return await descend(3000);
}

static async void bouncing_off_the_trampoline_is_fair(void) {
    await assert_fair(wait_at_depth);
}

static async void ignore_cancel(const bool *stop) {
    for (int i = 0; i < PATIENCE && !*stop; i++)
        await weft_wait(1);
    assert_true(*stop);
}

static async void failing_at_once_is_fair(void) {
    bool stop = false;
    WEFT_GROUP(group);
    weft_group_cancel(&group);
    weft_spawn(&group, ignore_cancel(&stop));
    await weft_yield();
    stop = true;
}

static async void timer_gets_through_at_the_next_yield(void) {
    assert_int_equal(await weft_timeout(WEFT_MS(10), keep_busy(weft_yield)), -ETIMEDOUT);
    assert_int_equal(elapsed(), WEFT_MS(11));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(yielding_is_fair),
        ASYNC_TEST(sleeping_no_time_is_fair),
        ASYNC_TEST(waiting_for_a_set_event_is_fair),
        ASYNC_TEST(waiting_for_a_set_waker_is_fair),
        ASYNC_TEST(joining_an_empty_group_is_fair),
        ASYNC_TEST(timing_a_ready_call_is_fair),
        ASYNC_TEST(tasks_that_wake_each_other_are_fair),
        ASYNC_TEST(bouncing_off_the_trampoline_is_fair),
        ASYNC_TEST(failing_at_once_is_fair),
        ASYNC_TEST(timer_gets_through_at_the_next_yield),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
