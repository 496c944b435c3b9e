/* weft_select does exactly one arm, and leaves none of the others in a queue. */
#include "support/test.h"

#define COUNT(arms) (sizeof(arms) / sizeof(arms)[0])

/* Freeing the channel stops the program if an arm is still in one of its queues. */
#define CHANNEL(name, capacity)                                                                    \
    weft_chan *name = weft_chan_new(sizeof(int), capacity);                                        \
    defer weft_chan_free(name)

static async size_t choose(weft_arm *arms, size_t count) {
    size_t chosen;
    assert_int_equal(await weft_select(&chosen, arms, count), 0);
    return chosen;
}

static async void only_one_of_the_ready_arms_has_an_effect(void) {
    for (int round = 0; round < 20; round++) {
        CHANNEL(in, 1);
        CHANNEL(out, 1);
        int got = 0;
        int item = 2;
        weft_chan_try_send(in, &(int){1});
        weft_arm arms[] = {weft_on_recv(in, &got), weft_on_send(out, &item)};
        bool received = await choose(arms, COUNT(arms)) == 0;
        assert_int_equal(got, received ? 1 : 0);
        assert_int_equal(weft_chan_try_recv(in, &got), received ? -EAGAIN : 0);
        assert_int_equal(weft_chan_try_recv(out, &got), received ? -EAGAIN : 0);
    }
}

static async void first_arm_to_be_served_withdraws_the_others_at_once(void) {
    CHANNEL(in, 0);
    CHANNEL(out, 0);
    weft_event event = {0};
    int got = 0;
    int item = 1;
    size_t chosen = 9;
    weft_arm arms[] = {weft_on_recv(in, &got), weft_on_send(out, &item), weft_on_event(&event),
                       weft_on_deadline(5)};
    WEFT_GROUP(group);
    weft_spawn(&group, weft_select(&chosen, arms, COUNT(arms)));
    await weft_yield();
    item = 7;
    assert_int_equal(weft_chan_try_recv(out, &got), 0);
    assert_int_equal(got, 7);
    assert_int_equal(weft_chan_try_send(in, &item), -EAGAIN);
    weft_event_set(&event);
    weft_group_cancel(&group);
    await weft_sleep(9);
    assert_int_equal(await weft_join(&group), 0);
    assert_int_equal(chosen, 1);
}

static async void no_ready_arm_starves(void) {
    enum {
        ROUNDS = 4000
    };
    CHANNEL(in, ROUNDS);
    CHANNEL(out, ROUNDS);
    weft_event event = {0};
    int item = 0;
    weft_event_set(&event);
    while (weft_chan_try_send(in, &item) == 0) {
    }
    weft_arm arms[] = {weft_on_recv(in, &item), weft_on_send(out, &item), weft_on_event(&event),
                       weft_on_deadline(0)};
    int wins[COUNT(arms)] = {0};
    for (int i = 0; i < ROUNDS; i++)
        wins[await choose(arms, COUNT(arms))]++;
    for (size_t i = 0; i < COUNT(arms); i++)
        assert_in_range(wins[i], ROUNDS / 5, ROUNDS / 3);
}

static async void idle_arms_do_not_tilt_the_choice(void) {
    enum {
        ROUNDS = 1000
    };
    weft_event event = {0};
    weft_event_set(&event);
    weft_arm arms[100] = {weft_on_event(&event), weft_on_event(&event)};
    size_t second_won = 0;
    for (int i = 0; i < ROUNDS; i++)
        second_won += await choose(arms, COUNT(arms));
    assert_in_range(second_won, ROUNDS * 2 / 5, ROUNDS * 3 / 5);
}

static async void default_is_chosen_only_if_nothing_is_ready(void) {
    weft_event event = {0};
    weft_arm arms[] = {weft_on_deadline(9), weft_on_default(), weft_on_event(&event)};
    for (int i = 0; i < 20; i++) {
        assert_int_equal(await choose(arms, COUNT(arms)), 1);
        weft_event_set(&event);
        assert_int_equal(await choose(arms, COUNT(arms)), 2);
        weft_event_clear(&event);
    }
    assert_int_equal(elapsed(), 0);
}

static async void earliest_deadline_counts_from_the_making_of_its_arm(void) {
    weft_arm arms[] = {weft_on_deadline(WEFT_FOREVER), weft_on_deadline(10), weft_on_deadline(20)};
    await weft_sleep(4);
    assert_int_equal(await choose(arms, COUNT(arms)), 1);
    assert_int_equal(await choose(arms, COUNT(arms)), 1);
    assert_int_equal(elapsed(), 10);
    weft_arm copy = arms[2];
    assert_int_equal(await choose(&copy, 1), 0);
    assert_int_equal(elapsed(), 20);
}

static async void zeroed_and_null_arms_are_never_chosen(void) {
    int item = 0;
    size_t chosen;
    weft_arm arms[] = {{{0}},
                       weft_on_recv(NULL, &item),
                       weft_on_send(NULL, &item),
                       weft_on_event(NULL),
                       weft_on_deadline(5)};
    assert_int_equal(await choose(arms, COUNT(arms)), 4);
    assert_int_equal(await weft_timeout(1, weft_select(&chosen, arms, 4)), -ETIMEDOUT);
    assert_int_equal(await weft_timeout(1, weft_select(&chosen, NULL, 0)), -ETIMEDOUT);
}

static async void two_arms_on_one_channel_take_one_item(void) {
    CHANNEL(chan, 0);
    int got[2] = {0};
    size_t chosen = 9;
    weft_arm arms[] = {weft_on_recv(chan, &got[0]), weft_on_recv(chan, &got[1])};
    WEFT_GROUP(group);
    weft_spawn(&group, weft_select(&chosen, arms, COUNT(arms)));
    await weft_yield();
    assert_int_equal(weft_chan_try_send(chan, &(int){7}), 0);
    assert_int_equal(weft_chan_try_send(chan, &(int){8}), -EAGAIN);
    assert_int_equal(await weft_join(&group), 0);
    assert_int_equal(got[chosen], 7);
    assert_int_equal(got[1 - chosen], 0);
}

static async void two_arms_on_one_event_wake_once_and_hide_no_later_waiter(void) {
    weft_event event = {0};
    size_t chosen = 9;
    weft_arm arms[] = {weft_on_event(&event), weft_on_event(&event)};
    WEFT_GROUP(group);
    weft_spawn(&group, weft_select(&chosen, arms, COUNT(arms)));
    weft_spawn(&group, weft_event_wait(&event));
    await weft_yield();
    weft_event_set(&event);
    assert_int_equal(await weft_join(&group), 0);
    assert_in_range(chosen, 0, 1);
}

static async void select_meets_another_select_but_never_itself(void) {
    CHANNEL(chan, 0);
    int items[2] = {1, 2};
    int got[2] = {0};
    size_t chosen = 9;
    weft_arm theirs[] = {weft_on_send(chan, &items[0]), weft_on_recv(chan, &got[0])};
    weft_arm ours[] = {weft_on_send(chan, &items[1]), weft_on_recv(chan, &got[1])};
    WEFT_GROUP(group);
    weft_spawn(&group, weft_select(&chosen, theirs, COUNT(theirs)));
    await weft_sleep(9);
    assert_int_equal(got[0], 0);
    bool we_sent = await choose(ours, COUNT(ours)) == 0;
    assert_int_equal(await weft_join(&group), 0);
    assert_int_equal(chosen, we_sent ? 1 : 0);
    assert_int_equal(got[0], we_sent ? 2 : 0);
    assert_int_equal(got[1], we_sent ? 0 : 1);
}

static async void close_ends_a_select_and_takes_its_other_arms_off_their_queues(void) {
    weft_chan *other = weft_chan_new(sizeof(int), 0);
    weft_chan *closing = weft_chan_new(sizeof(int), 0);
    int item = 7;
    int results[3] = {1, 1, 1};
    size_t chosen = 9;
    weft_arm arms[] = {weft_on_recv(other, &item), weft_on_send(closing, &item),
                       weft_on_send(closing, &item), weft_on_recv(closing, &item)};
    WEFT_GROUP(group);
    weft_spawn_into(&group, &results[0], weft_select(&chosen, arms, 3));
    weft_spawn_into(&group, &results[1], weft_chan_send(closing, &item));
    await weft_yield();
    weft_chan_close(closing);
    weft_chan_free(other);
    await weft_join(&group);
    assert_in_range(chosen, 1, 2);
    results[2] = await weft_select(&chosen, &arms[3], 1);
    assert_int_equal(chosen, 0);
    assert_memory_equal(results, ((int[]){-EPIPE, -EPIPE, -EPIPE}), sizeof results);
    weft_chan_free(closing);
}

static async void cancelled_select_does_nothing(void) {
    CHANNEL(chan, 1);
    int got = 0;
    size_t chosen = 9;
    weft_arm arms[] = {weft_on_recv(chan, &got), weft_on_deadline(5), weft_on_default()};
    {
        WEFT_DEADLINE(deadline, 1);
        assert_int_equal(await weft_select(&chosen, arms, 2), -ECANCELED);
        assert_int_equal(chosen, 2);
        weft_chan_try_send(chan, &(int){7});
        assert_int_equal(await weft_select(&chosen, arms, 3), -ECANCELED);
        assert_int_equal(chosen, 3);
        assert_int_equal(got, 0);
    }
    assert_int_equal(await choose(arms, COUNT(arms)), 0);
    assert_int_equal(got, 7);
    assert_int_equal(await weft_sleep(9), 0);
}

static async void arm_with_the_wrong_size_is_an_error(void) {
    CHANNEL(chan, 1);
    char small = 0;
    size_t chosen = 9;
    weft_arm arms[] = {weft_on_send(chan, &small), weft_on_deadline(9), weft_on_recv(chan, &small)};
    assert_int_equal(await weft_select(&chosen, arms, 2), -EINVAL);
    assert_int_equal(chosen, 0);
    assert_int_equal(await weft_select(&chosen, arms + 1, 2), -EINVAL);
    assert_int_equal(chosen, 1);
}

static async void arms_serve_one_select_at_a_time(void) {
    size_t theirs = 9;
    size_t ours = 9;
    weft_arm arms[] = {weft_on_deadline(5), weft_on_default()};
    WEFT_GROUP(group);
    weft_spawn(&group, weft_select(&theirs, arms, 1));
    await weft_yield();
    assert_int_equal(await weft_select(&ours, arms, 2), -EBUSY);
    assert_int_equal(ours, 2);
    assert_int_equal(await weft_join(&group), 0);
    assert_int_equal(await choose(arms, COUNT(arms)), 0);
}

static async void ready_arm_goes_before_a_deadline_that_has_just_passed(void) {
    weft_event set = {0};
    weft_event_set(&set);
    for (int round = 0; round < 20; round++) {
        weft_arm arms[] = {weft_on_deadline(1), weft_on_event(&set)};
        spend_time(2);
        size_t chosen;
        assert_int_equal(await weft_select(&chosen, arms, 2), 0);
        assert_int_equal(chosen, 1);
        for (int tries = 0; tries < 100 && chosen == 1; tries++)
            await weft_select(&chosen, arms, 2);
        assert_int_equal(chosen, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(only_one_of_the_ready_arms_has_an_effect),
        ASYNC_TEST(first_arm_to_be_served_withdraws_the_others_at_once),
        ASYNC_TEST(no_ready_arm_starves),
        ASYNC_TEST(idle_arms_do_not_tilt_the_choice),
        ASYNC_TEST(default_is_chosen_only_if_nothing_is_ready),
        ASYNC_TEST(earliest_deadline_counts_from_the_making_of_its_arm),
        ASYNC_TEST(zeroed_and_null_arms_are_never_chosen),
        ASYNC_TEST(two_arms_on_one_channel_take_one_item),
        ASYNC_TEST(two_arms_on_one_event_wake_once_and_hide_no_later_waiter),
        ASYNC_TEST(select_meets_another_select_but_never_itself),
        ASYNC_TEST(close_ends_a_select_and_takes_its_other_arms_off_their_queues),
        ASYNC_TEST(cancelled_select_does_nothing),
        ASYNC_TEST(arm_with_the_wrong_size_is_an_error),
        ASYNC_TEST(arms_serve_one_select_at_a_time),
        ASYNC_TEST(ready_arm_goes_before_a_deadline_that_has_just_passed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
