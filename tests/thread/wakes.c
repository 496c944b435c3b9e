/* A wake from another thread is never lost, and never touches what has gone. */
#include "thread/fixture.h"

#include <stdlib.h>

static long rounds(void) {
    const char *text = getenv("WEFT_TEST_ROUNDS");
    return text ? strtol(text, NULL, 10) : 1500;
}

static void *send_to_each_channel(void *orders) {
    weft_shared_chan *chan;
    while (weft_shared_chan_blocking_recv(orders, &chan) == 0)
        weft_shared_chan_blocking_send(chan, &(int){PASSED});
    return NULL;
}

static async int order_one(weft_shared_chan *orders, bool opens_reactor) {
    if (opens_reactor)
        assert_non_null(weft_loop_backend(weft_loop_current()));
    weft_shared_chan *chan = weft_shared_chan_new(sizeof(int), 0);
    defer weft_shared_chan_free(chan);
    int item = 0;
    assert_int_equal(weft_shared_chan_try_send(orders, &chan), 0);
    assert_int_equal(await weft_shared_chan_recv(chan, &item), 0);
    return item;
}

static void loop_and_channel_can_go_as_soon_as_the_item_has_come(void **state) {
    (void)state;
    weft_shared_chan *orders = weft_shared_chan_new(sizeof(weft_shared_chan *), 1);
    pthread_t sender = start_thread(send_to_each_channel, orders);
    for (long round = rounds(); round > 0; round--) {
        /* Unlike that of `weft_run`, this loop's memory goes back to the allocator. */
        weft_loop *loop = weft_loop_new(NULL);
        weft_loop_spawn(loop, order_one(orders, round % 64 == 0));
        assert_int_equal(weft_loop_run(loop), 0);
        weft_loop_free(loop);
    }
    weft_shared_chan_close(orders);
    join_thread(sender);
    weft_shared_chan_free(orders);
}

static async int bat(size_t index, void *argument) {
    weft_shared_chan **courts = argument;
    imitate_test_loop();
    long ball = 0;
    int error = index == 0 ? await weft_shared_chan_send(courts[1], &ball) : 0;
    for (long round = rounds(); round > 0 && error == 0; round--) {
        error = await weft_shared_chan_recv(courts[index], &ball);
        ball++;
        if (error == 0)
            error = await weft_shared_chan_send(courts[1 - index], &ball);
    }
    return error;
}

static async void ping_pong_with_no_timer_never_stalls(void) {
    weft_shared_chan *courts[] = {weft_shared_chan_new(sizeof(long), 1),
                                  weft_shared_chan_new(sizeof(long), 1)};
    assert_int_equal(await weft_run_threads(2, bat, courts, NULL), 0);
    long ball;
    assert_int_equal(weft_shared_chan_try_recv(courts[1], &ball), 0);
    assert_int_equal(ball, 2 * rounds());
    weft_shared_chan_free(courts[0]);
    weft_shared_chan_free(courts[1]);
}

static async void ring_then_close(weft_shared_chan *chan, weft_waker *waker, pair *connection) {
    if (chan)
        weft_shared_chan_close(chan);
    else
        weft_waker_set(waker);
    close_pair(connection);
}

/* On io_uring, closing a stream under a read polls the ring, which clears the wake-up. */
static async void wait_while_a_stream_closes(bool on_channel) {
    weft_shared_chan *chan = weft_shared_chan_new(sizeof(int), 1);
    defer weft_shared_chan_free(chan);
    weft_waker waker = {0};
    pair connection;
    reading outcome;
    int item;
    await open_pair(&connection, IPV4);
    WEFT_GROUP(group);
    weft_spawn(&group, read_into(&outcome, connection.stream, 1));
    await poll_once();
    weft_spawn(&group, ring_then_close(on_channel ? chan : NULL, &waker, &connection));
    if (on_channel)
        assert_int_equal(await weft_shared_chan_recv(chan, &item), -EPIPE);
    else
        assert_int_equal(await weft_waker_wait(&waker), 0);
}

static async void wake_survives_a_close_that_polls(void) {
    await wait_while_a_stream_closes(true);
    await wait_while_a_stream_closes(false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(loop_and_channel_can_go_as_soon_as_the_item_has_come),
        THREAD_TEST(ping_pong_with_no_timer_never_stalls),
        THREAD_TEST(wake_survives_a_close_that_polls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
