/* However slow its operations, a task delays a timer by a millisecond and one operation at most. */
#include "support/test.h"

#define SLOW WEFT_MS(3)

/* Operations that never wait. The first `quick` of them take no time. */
static async int hog(int quick, int64_t cost) {
    weft_event set = {0};
    weft_event_set(&set);
    int error;
    while ((error = await weft_event_wait(&set)) == 0)
        spend_time(quick-- > 0 ? 0 : cost);
    return error;
}

static async void expect_punctual_sleeps(int64_t cost) {
    for (int i = 0; i < 20; i++) {
        int64_t due = weft_now() + WEFT_MS(1);
        await weft_sleep(WEFT_MS(1));
        assert_in_range(weft_now() - due, 0, WEFT_MS(1) + cost);
    }
}

static async void sleep_beside_a_hog_is_punctual(void) {
    static const int64_t costs[] = {WEFT_US(20), WEFT_US(400), SLOW};
    for (size_t i = 0; i < sizeof costs / sizeof *costs; i++) {
        WEFT_GROUP(tasks);
        weft_spawn(&tasks, hog(1000, costs[i]));
        await expect_punctual_sleeps(costs[i]);
    }
}

static async void deadline_round_a_hog_is_punctual(void) {
    assert_int_equal(await weft_timeout(WEFT_MS(10), hog(0, SLOW)), -ETIMEDOUT);
    /* The operation that gave way had succeeded, so its work follows the cancel. */
    assert_in_range(elapsed(), WEFT_MS(10), WEFT_MS(10) + 2 * SLOW);
}

static async void volley(weft_chan *from, weft_chan *to) {
    for (int ball; await weft_chan_recv(from, &ball) == 0; weft_chan_try_send(to, &ball))
        spend_time(WEFT_US(300));
}

static async void sleep_beside_tasks_that_wake_each_other_is_punctual(void) {
    weft_chan *left = weft_chan_new(sizeof(int), 1);
    defer weft_chan_free(left);
    weft_chan *right = weft_chan_new(sizeof(int), 1);
    defer weft_chan_free(right);
    weft_chan_try_send(left, &(int){0});
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, volley(left, right));
    weft_spawn(&tasks, volley(right, left));
    await expect_punctual_sleeps(WEFT_US(300));
}

static async void race_again_and_again(void) {
    weft_event set = {0};
    weft_event_set(&set);
    while (await weft_race(NULL, weft_event_wait(&set), weft_sleep(WEFT_FOREVER)) == 0)
        spend_time(SLOW);
}

static async void sleep_beside_races_that_never_wait_is_punctual(void) {
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, race_again_and_again());
    await expect_punctual_sleeps(2 * SLOW);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(sleep_beside_a_hog_is_punctual),
        ASYNC_TEST(deadline_round_a_hog_is_punctual),
        ASYNC_TEST(sleep_beside_tasks_that_wake_each_other_is_punctual),
        ASYNC_TEST(sleep_beside_races_that_never_wait_is_punctual),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
