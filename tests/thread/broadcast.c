/* Broadcasts and watches within one thread. */
#include "thread/fixture.h"

enum {
    CAPACITY = 3,
    CROWD = 5000
};

static void send_range(weft_broadcast *broadcast, int from, int to) {
    for (int item = from; item < to; item++)
        assert_int_equal(weft_broadcast_send(broadcast, &item), 0);
}

/* Each gives the item, or the error. */
static async int receive(weft_subscriber *subscriber) {
    int item;
    int error = await weft_subscriber_recv(subscriber, &item);
    return error < 0 ? error : item;
}

static int try_receive(weft_subscriber *subscriber) {
    int item;
    int error = weft_subscriber_try_recv(subscriber, &item);
    return error < 0 ? error : item;
}

static async void subscribers_get_what_is_sent_after_they_subscribe(void) {
    weft_broadcast *broadcast = weft_broadcast_new(sizeof(int), CAPACITY);
    defer weft_broadcast_free(broadcast);
    send_range(broadcast, 0, 2);
    weft_subscriber *early = weft_broadcast_subscribe(broadcast);
    defer weft_subscriber_free(early);
    send_range(broadcast, 2, 4);
    weft_subscriber *late = weft_broadcast_subscribe(broadcast);
    defer weft_subscriber_free(late);
    send_range(broadcast, 4, 5);
    for (int item = 2; item < 5; item++)
        assert_int_equal(await receive(early), item);
    assert_int_equal(await receive(late), 4);
    assert_int_equal(try_receive(early), -EAGAIN);
    assert_int_equal(try_receive(late), -EAGAIN);
}

static async void slow_subscriber_is_told_once_and_goes_on_from_the_oldest(void) {
    weft_broadcast *broadcast = weft_broadcast_new(sizeof(int), CAPACITY);
    defer weft_broadcast_free(broadcast);
    weft_subscriber *slow = weft_broadcast_subscribe(broadcast);
    defer weft_subscriber_free(slow);
    int sent = 0;
    int missed = 0;
    for (int excess = 0; excess < 3 * CAPACITY; excess++) {
        send_range(broadcast, sent, sent + CAPACITY + excess);
        sent += CAPACITY + excess;
        missed += excess;
        if (excess > 0)
            assert_int_equal(await receive(slow), -EOVERFLOW);
        assert_int_equal(weft_subscriber_missed(slow), missed);
        for (int item = sent - CAPACITY; item < sent; item++)
            assert_int_equal(await receive(slow), item);
    }
}

static async void watch_gives_its_value_at_once_and_then_only_the_latest(void) {
    weft_watch *watch = weft_watch_new(&(int){1});
    defer weft_watch_free(watch);
    weft_subscriber *subscriber = weft_watch_subscribe(watch);
    defer weft_subscriber_free(subscriber);
    assert_int_equal(await receive(subscriber), 1);
    WEFT_GROUP(tasks);
    int result = PENDING;
    weft_spawn_into(&tasks, &result, receive(subscriber));
    await weft_yield();
    assert_int_equal(result, PENDING);
    for (int value = 2; value <= 4; value++)
        assert_int_equal(weft_watch_set(watch, &value), 0);
    await weft_join(&tasks);
    assert_int_equal(result, 4);
    assert_int_equal(weft_subscriber_missed(subscriber), 2);

    weft_watch_set(watch, &(int){5});
    weft_watch_close(watch);
    assert_int_equal(weft_watch_set(watch, &(int){6}), -EPIPE);
    assert_int_equal(weft_watch_get(watch, &result), 0);
    assert_int_equal(result, 5);
    assert_int_equal(await receive(subscriber), 5);
    assert_int_equal(await receive(subscriber), -EPIPE);
}

static async void count_to_the_end(weft_subscriber *subscriber, int *total) {
    defer weft_subscriber_free(subscriber);
    int item;
    for (int expected = 0; (item = await receive(subscriber)) == expected; expected++)
        ++*total;
    assert_int_equal(item, -EPIPE);
}

static async void crowd_gets_every_item_of_a_broadcast_that_is_gone(void) {
    weft_broadcast *broadcast = weft_broadcast_new(sizeof(int), CAPACITY);
    int total = 0;
    WEFT_GROUP(tasks);
    for (int i = 0; i < CROWD; i++)
        weft_spawn(&tasks, count_to_the_end(weft_broadcast_subscribe(broadcast), &total));
    await weft_yield();
    send_range(broadcast, 0, CAPACITY);
    weft_broadcast_free(broadcast);
    await weft_join(&tasks);
    assert_int_equal(total, CROWD * CAPACITY);
}

static async void cancel_takes_nothing_but_spares_an_item_that_came_first(void) {
    weft_broadcast *broadcast = weft_broadcast_new(sizeof(int), CAPACITY);
    defer weft_broadcast_free(broadcast);
    weft_subscriber *subscriber = weft_broadcast_subscribe(broadcast);
    defer weft_subscriber_free(subscriber);
    for (int sends_first = 0; sends_first < 2; sends_first++) {
        int result = PENDING;
        WEFT_GROUP(tasks);
        weft_spawn_into(&tasks, &result, receive(subscriber));
        await weft_yield();
        send_range(broadcast, 0, sends_first);
        weft_group_cancel(&tasks);
        send_range(broadcast, sends_first, 1);
        await weft_join(&tasks);
        assert_int_equal(result, sends_first ? 0 : -ECANCELED);
        assert_int_equal(try_receive(subscriber), sends_first ? -EAGAIN : 0);
    }
    send_range(broadcast, 1, 2);
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(await receive(subscriber), -ECANCELED);
    assert_int_equal(try_receive(subscriber), 1);
}

static async int race_both(weft_subscriber *one, weft_subscriber *other) {
    return (int)await weft_race(NULL, receive(one), receive(other));
}

static async int select_both(weft_subscriber *one, weft_subscriber *other) {
    int item;
    weft_arm arms[] = {weft_on_subscriber_recv(one, &item), weft_on_subscriber_recv(NULL, &item),
                       weft_on_subscriber_recv(other, &item)};
    int error = await weft_select(NULL, arms, 3);
    return error < 0 ? error : item;
}

static async void race_or_select_takes_from_only_one(void) {
    weft_broadcast *broadcast = weft_broadcast_new(sizeof(int), CAPACITY);
    defer weft_broadcast_free(broadcast);
    for (int round = 0; round < 8; round++) {
        bool races = round & 1;
        bool waits = round & 2;
        bool is_same = round & 4;
        weft_subscriber *one = weft_broadcast_subscribe(broadcast);
        defer weft_subscriber_free(one);
        weft_subscriber *two = weft_broadcast_subscribe(broadcast);
        defer weft_subscriber_free(two);
        int result = PENDING;
        WEFT_GROUP(tasks);
        if (races)
            weft_spawn_into(&tasks, &result, race_both(one, is_same ? one : two));
        else
            weft_spawn_into(&tasks, &result, select_both(one, is_same ? one : two));
        if (waits)
            await weft_yield();
        send_range(broadcast, 0, 2);
        await weft_join(&tasks);
        assert_int_equal(result, 0);
        assert_int_equal(try_receive(one) + try_receive(two), 1);
    }
}

static async void tasks_that_share_a_subscriber_share_its_items(void) {
    weft_broadcast *broadcast = weft_broadcast_new(sizeof(int), CAPACITY);
    defer weft_broadcast_free(broadcast);
    weft_subscriber *subscriber = weft_broadcast_subscribe(broadcast);
    defer weft_subscriber_free(subscriber);
    int results[] = {PENDING, PENDING};
    WEFT_GROUP(tasks);
    for (int i = 0; i < 2; i++)
        weft_spawn_into(&tasks, &results[i], receive(subscriber));
    assert_int_equal(await weft_timeout(1, receive(subscriber)), -ETIMEDOUT);
    assert_int_equal(weft_run(receive(subscriber)), -EBUSY);
    send_range(broadcast, 0, 1);
    await weft_yield();
    assert_int_equal(results[0], 0);
    assert_int_equal(results[1], PENDING);
    send_range(broadcast, 1, 2);
    await weft_join(&tasks);
    assert_int_equal(results[1], 1);
}

static async void freeing_a_subscriber_ends_its_waits(void) {
    weft_broadcast *broadcast = weft_broadcast_new(sizeof(int), CAPACITY);
    defer weft_broadcast_free(broadcast);
    for (int sends = 0; sends < 2; sends++) {
        weft_subscriber *subscriber = weft_broadcast_subscribe(broadcast);
        int results[3];
        WEFT_GROUP(tasks);
        weft_spawn_into(&tasks, &results[0], receive(subscriber));
        weft_spawn_into(&tasks, &results[1], select_both(subscriber, subscriber));
        weft_spawn_into(&tasks, &results[2], race_both(subscriber, subscriber));
        await weft_yield();
        send_range(broadcast, 0, sends);
        weft_subscriber_free(subscriber);
        await weft_join(&tasks);
        for (int i = 0; i < 3; i++)
            assert_int_equal(results[i], -EBADF);
    }
}

static async void receiver_that_always_has_an_item_lets_others_run(void) {
    weft_watch *watch = weft_watch_new(&(int){0});
    defer weft_watch_free(watch);
    weft_subscriber *subscriber = weft_watch_subscribe(watch);
    defer weft_subscriber_free(subscriber);
    int other = PENDING;
    WEFT_GROUP(tasks);
    weft_spawn_into(&tasks, &other, weft_yield());
    for (int value = 0; value < CROWD; value++) {
        weft_watch_set(watch, &value);
        assert_int_equal(await receive(subscriber), value);
    }
    assert_int_equal(other, 0);
}

static async void bad_sizes_are_refused(void) {
    assert_null(weft_broadcast_new(sizeof(int), 0));
    assert_null(weft_broadcast_new(sizeof(int), SIZE_MAX / 2));
    weft_watch *watch = weft_watch_new(&(int){0});
    defer weft_watch_free(watch);
    weft_subscriber *subscriber = weft_watch_subscribe(watch);
    defer weft_subscriber_free(subscriber);
    char small = 0;
    assert_int_equal(weft_watch_set(watch, &small), -EINVAL);
    assert_int_equal(weft_watch_get(watch, &small), -EINVAL);
    assert_int_equal(await weft_subscriber_recv(subscriber, &small), -EINVAL);
    assert_int_equal(try_receive(subscriber), 0);
}

static async void send_slowly(weft_broadcast *broadcast) {
    for (int item = 0; item < 2 * CAPACITY; item++) {
        await weft_sleep(WEFT_SEC(1));
        weft_broadcast_send(broadcast, &item);
    }
    weft_broadcast_free(broadcast);
}

static void simulated_hosts_share_a_broadcast(void **state) {
    (void)state;
    weft_sim *sim = weft_sim_new(&(weft_sim_options){.seed = 1});
    weft_broadcast *broadcast = weft_broadcast_new(sizeof(int), 1);
    int total = 0;
    weft_sim_spawn(sim, "near", count_to_the_end(weft_broadcast_subscribe(broadcast), &total));
    weft_sim_spawn(sim, "far", count_to_the_end(weft_broadcast_subscribe(broadcast), &total));
    weft_sim_spawn(sim, "near", send_slowly(broadcast));
    assert_int_equal(weft_sim_run(sim), 0);
    assert_int_equal(total, 4 * CAPACITY);
    weft_sim_free(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(subscribers_get_what_is_sent_after_they_subscribe),
        ASYNC_TEST(slow_subscriber_is_told_once_and_goes_on_from_the_oldest),
        ASYNC_TEST(watch_gives_its_value_at_once_and_then_only_the_latest),
        ASYNC_TEST(crowd_gets_every_item_of_a_broadcast_that_is_gone),
        ASYNC_TEST(cancel_takes_nothing_but_spares_an_item_that_came_first),
        ASYNC_TEST(race_or_select_takes_from_only_one),
        ASYNC_TEST(tasks_that_share_a_subscriber_share_its_items),
        ASYNC_TEST(freeing_a_subscriber_ends_its_waits),
        ASYNC_TEST(receiver_that_always_has_an_item_lets_others_run),
        ASYNC_TEST(bad_sizes_are_refused),
        PLAIN_TEST(simulated_hosts_share_a_broadcast),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
