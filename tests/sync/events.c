/* weft_event: a flag that stays set. */
#include "support/test.h"

static async void wait_for(weft_event *event, const char *name) {
    note_result(name, await weft_event_wait(event));
}

static async void set_queues_the_waiters_in_order(void) {
    weft_event event = {0};
    WEFT_GROUP(group);
    weft_spawn(&group, wait_for(&event, "first"));
    weft_spawn(&group, wait_for(&event, "second"));
    await weft_yield();
    weft_event_set(&event);
    note("setter");
    await weft_join(&group);
    assert_trace("setter first:ok second:ok");
}

static async void event_stays_set_until_cleared(void) {
    weft_event event = {0};
    assert_false(weft_event_is_set(&event));
    weft_event_set(&event);
    assert_int_equal(await weft_event_wait(&event), 0);
    assert_int_equal(await weft_event_wait(&event), 0);
    assert_true(weft_event_is_set(&event));
    weft_event_clear(&event);
    assert_false(weft_event_is_set(&event));
    assert_int_equal(await weft_timeout(WEFT_SEC(1), weft_event_wait(&event)), -ETIMEDOUT);
}

static async void clear_does_not_take_a_wake_back(void) {
    weft_event event = {0};
    WEFT_GROUP(group);
    weft_spawn(&group, wait_for(&event, "waiter"));
    await weft_yield();
    weft_event_set(&event);
    weft_event_clear(&event);
    await weft_join(&group);
    assert_trace("waiter:ok");
}

static async void cancelled_waiter_leaves_the_others_waiting(void) {
    weft_event event = {0};
    WEFT_GROUP(staying);
    WEFT_GROUP(leaving);
    weft_spawn(&staying, wait_for(&event, "first"));
    weft_spawn(&leaving, wait_for(&event, "second"));
    weft_spawn(&staying, wait_for(&event, "third"));
    await weft_yield();
    weft_group_cancel(&leaving);
    await weft_join(&leaving);
    weft_event_set(&event);
    await weft_join(&staying);
    assert_trace("second:cancelled first:ok third:ok");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(set_queues_the_waiters_in_order),
        ASYNC_TEST(event_stays_set_until_cleared),
        ASYNC_TEST(clear_does_not_take_a_wake_back),
        ASYNC_TEST(cancelled_waiter_leaves_the_others_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
