/* A hot loop over any of these operations starves no timer and not its own deadline. */
#include "support/test.h"

/* Each operation takes a millisecond of virtual time, so this is far past every timer here. */
enum {
    PATIENCE = 5000
};

typedef async int operation(void *object);

static async int keep_busy(operation *operate, void *object) {
    for (int i = 0; i < PATIENCE; i++) {
        spend_time(WEFT_MS(1));
        int error = await operate(object);
        if (error < 0)
            return error;
    }
    return 0;
}

static async void assert_fair(operation *operate, void *object) {
    {
        WEFT_DEADLINE(deadline, WEFT_MS(10));
        assert_int_equal(await keep_busy(operate, object), -ECANCELED);
    }
    WEFT_GROUP(busy);
    weft_spawn(&busy, keep_busy(operate, object));
    assert_int_equal(await weft_sleep(WEFT_MS(10)), 0);
    weft_group_cancel(&busy);
    /* It would have returned 0 if the sleep had had to wait for its end. */
    assert_int_equal(await weft_join(&busy), -ECANCELED);
}

static async void assert_fair_on_a_channel(operation *operate) {
    weft_chan *chan = weft_chan_new(sizeof(int), 1);
    defer weft_chan_free(chan);
    await assert_fair(operate, chan);
}

static async int send_with_room(void *chan) {
    int item = 0;
    weft_chan_try_recv(chan, &item);
    return await weft_chan_send(chan, &item);
}

static async void sending_is_fair(void) {
    await assert_fair_on_a_channel(send_with_room);
}

static async int receive_at_once(void *chan) {
    int item = 0;
    weft_chan_try_send(chan, &item);
    return await weft_chan_recv(chan, &item);
}

static async void receiving_is_fair(void) {
    await assert_fair_on_a_channel(receive_at_once);
}

static int ignoring(int expected, int error) {
    return error == expected ? 0 : error;
}

static async int receive_after_close(void *chan) {
    int item;
    weft_chan_close(chan);
    return ignoring(-EPIPE, await weft_chan_recv(chan, &item));
}

static async void failing_on_a_closed_channel_is_fair(void) {
    await assert_fair_on_a_channel(receive_after_close);
}

static async void pong(weft_chan *chan) {
    int ball;
    while (await weft_chan_recv(chan, &ball) == 0)
        await weft_timeout(WEFT_SEC(60), weft_chan_send(chan, &ball));
}

static async int ping(void *chan) {
    int ball = 0;
    int error = await weft_chan_send(chan, &ball);
    if (error < 0)
        return error;
    /* The ball has to come back, or the next round would find both sides sending. */
    WEFT_SHIELD(shield, WEFT_FOREVER);
    return await weft_chan_recv(chan, &ball);
}

static async void ping_pong_is_fair(void) {
    weft_chan *chan = weft_chan_new(sizeof(int), 0);
    defer weft_chan_free(chan);
    WEFT_GROUP(group);
    weft_spawn(&group, pong(chan));
    await assert_fair(ping, chan);
}

static async int select_one(void *arm) {
    size_t chosen;
    return await weft_select(&chosen, arm, 1);
}

static async void selecting_is_fair(void) {
    weft_arm ready = weft_on_deadline(0);
    weft_arm fallback = weft_on_default();
    await assert_fair(select_one, &ready);
    await assert_fair(select_one, &fallback);
}

static async int lock_and_unlock(void *mutex) {
    int error = await weft_mutex_lock(mutex);
    return error < 0 ? error : weft_mutex_unlock(mutex);
}

static async void locking_is_fair(void) {
    await assert_fair(lock_and_unlock, &(weft_mutex){0});
}

static async int release_and_acquire(void *semaphore) {
    weft_semaphore_release(semaphore, 1);
    return await weft_semaphore_acquire(semaphore);
}

static async void acquiring_is_fair(void) {
    await assert_fair(release_and_acquire, &(weft_semaphore){0});
}

static async int signal_and_wait(void *condition) {
    weft_condition_signal(condition);
    return await weft_condition_wait(condition, NULL);
}

static async void signal_back(weft_condition *condition) {
    while (await signal_and_wait(condition) == 0) {
    }
}

static async int wait_without_the_mutex(void *condition) {
    weft_mutex mutex = {0};
    return ignoring(-EPERM, await weft_condition_wait(condition, &mutex));
}

static async void waiting_for_a_condition_is_fair(void) {
    weft_condition condition = {0};
    await assert_fair(wait_without_the_mutex, &condition);
    WEFT_GROUP(group);
    weft_spawn(&group, signal_back(&condition));
    await assert_fair(signal_and_wait, &condition);
}

static async int race_ready_calls(void *semaphore) {
    return (int)await weft_race(NULL, release_and_acquire(semaphore),
                                release_and_acquire(semaphore));
}

static async void racing_is_fair(void) {
    await assert_fair(race_ready_calls, &(weft_semaphore){0});
}

static async int make_and_free_a_group(void *unused) {
    (void)unused;
    await weft_group_free(weft_group_new());
    return weft_cancelled() ? -ECANCELED : 0;
}

static async void freeing_an_empty_group_is_fair(void) {
    await assert_fair(make_and_free_a_group, NULL);
}

static async void emit_zeros(int count) {
    for (int i = 0; i < count; i++) {
        if (await weft_emit(&(int){0}) < 0)
            return;
    }
}

static async int take_next(void *generator) {
    int item;
    return ignoring(-EPIPE, await weft_generator_next(generator, &item));
}

static async void consuming_a_generator_is_fair_before_and_after_its_end(void) {
    WEFT_GENERATOR(plenty, int, emit_zeros(2 * PATIENCE));
    await assert_fair(take_next, plenty);
    WEFT_GENERATOR(empty, int, emit_zeros(0));
    await assert_fair(take_next, empty);
}

static async int emit_to_nobody(void *item) {
    int error = await weft_emit((int *)item);
    return weft_cancelled() ? -ECANCELED : ignoring(-EPERM, error);
}

static async void failing_to_emit_is_fair(void) {
    await assert_fair(emit_to_nobody, &(int){0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(sending_is_fair),
        ASYNC_TEST(receiving_is_fair),
        ASYNC_TEST(failing_on_a_closed_channel_is_fair),
        ASYNC_TEST(ping_pong_is_fair),
        ASYNC_TEST(selecting_is_fair),
        ASYNC_TEST(locking_is_fair),
        ASYNC_TEST(acquiring_is_fair),
        ASYNC_TEST(waiting_for_a_condition_is_fair),
        ASYNC_TEST(racing_is_fair),
        ASYNC_TEST(freeing_an_empty_group_is_fair),
        ASYNC_TEST(consuming_a_generator_is_fair_before_and_after_its_end),
        ASYNC_TEST(failing_to_emit_is_fair),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
