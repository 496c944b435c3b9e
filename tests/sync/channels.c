/* Channels: order, closing, and where an item is when a call is cancelled. */
#include "support/test.h"

#include <string.h>

static async int send_number(weft_chan *chan, int number) {
    return await weft_chan_send(chan, &number);
}

/* Both give the number that they got, or the error. */
static async int receive_number(weft_chan *chan) {
    int number = 0;
    int error = await weft_chan_recv(chan, &number);
    return error < 0 ? error : number;
}

static int poll_number(weft_chan *chan) {
    int number = 0;
    int error = weft_chan_try_recv(chan, &number);
    return error < 0 ? error : number;
}

static void items_of_any_size_are_copied_and_keep_their_order(void) {
    const size_t sizes[] = {1, 3, 4, 8, 13, 5000};
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        char item[sizes[i]];
        char expected[sizes[i]];
        weft_chan *chan = weft_chan_new(sizeof item, 3);
        /* Two items stay behind, so the buffer wraps round again and again. */
        for (int turn = 0; turn < 20; turn++) {
            memset(item, turn, sizeof item);
            assert_int_equal(weft_chan_try_send(chan, &item), 0);
            if (turn < 2)
                continue;
            assert_int_equal(weft_chan_try_send(chan, &item), -EAGAIN);
            assert_int_equal(weft_chan_try_recv(chan, &item), 0);
            memset(expected, turn - 2, sizeof expected);
            assert_memory_equal(item, expected, sizeof item);
        }
        weft_chan_free(chan);
    }
}

static void channel_too_large_for_memory_is_null(void) {
    assert_null(weft_chan_new(8, SIZE_MAX / 8 + 2));
    assert_null(weft_chan_new(1, SIZE_MAX));
    weft_chan_free(NULL);
}

static async void rendezvous_send_waits_for_its_receive(void) {
    weft_chan *chan = weft_chan_new(sizeof(int), 0);
    defer weft_chan_free(chan);
    int sent = 1;
    assert_int_equal(weft_chan_try_send(chan, &(int){1}), -EAGAIN);
    assert_int_equal(poll_number(chan), -EAGAIN);
    WEFT_GROUP(group);
    weft_spawn_into(&group, &sent, send_number(chan, 7));
    await weft_sleep(9);
    assert_int_equal(sent, 1);
    assert_int_equal(await receive_number(chan), 7);
    assert_int_equal(sent, 1);
    await weft_yield();
    assert_int_equal(sent, 0);
}

static async void senders_are_served_in_order_and_not_overtaken(void) {
    for (size_t capacity = 0; capacity < 3; capacity++) {
        weft_chan *chan = weft_chan_new(sizeof(int), capacity);
        defer weft_chan_free(chan);
        WEFT_GROUP(group);
        for (int i = 1; i <= 5; i++)
            weft_spawn(&group, send_number(chan, i));
        await weft_yield();
        assert_int_equal(poll_number(chan), 1);
        assert_int_equal(weft_chan_try_send(chan, &(int){9}), -EAGAIN);
        for (int i = 2; i <= 5; i++)
            assert_int_equal(await receive_number(chan), i);
        assert_int_equal(await weft_join(&group), 0);
    }
}

static async void receivers_are_served_in_order_and_not_overtaken(void) {
    weft_chan *chan = weft_chan_new(sizeof(int), 2);
    defer weft_chan_free(chan);
    int got[3] = {0};
    WEFT_GROUP(group);
    for (int i = 0; i < 3; i++)
        weft_spawn_into(&group, &got[i], receive_number(chan));
    await weft_yield();
    assert_int_equal(weft_chan_try_send(chan, &(int){1}), 0);
    assert_int_equal(poll_number(chan), -EAGAIN);
    assert_int_equal(await send_number(chan, 2), 0);
    assert_int_equal(await send_number(chan, 3), 0);
    await weft_join(&group);
    assert_memory_equal(got, ((int[]){1, 2, 3}), sizeof got);
}

static async void compound_literal_lasts_while_its_send_waits(void) {
    typedef struct {
        int x, y;
    } point;
    point got = {0};
    weft_chan *chan = weft_chan_new(sizeof(point), 0);
    defer weft_chan_free(chan);
    WEFT_GROUP(group);
    weft_spawn(&group, weft_chan_recv(chan, &got));
    assert_int_equal(await weft_chan_send(chan, &(point){3, 4}), 0);
    assert_int_equal(got.x * got.y, 12);
}

static async void close_fails_senders_at_once_and_receivers_when_it_is_empty(void) {
    weft_chan *chan = weft_chan_new(sizeof(int), 2);
    defer weft_chan_free(chan);
    int sent[4] = {1, 1, 1, 1};
    WEFT_GROUP(group);
    for (int i = 0; i < 4; i++)
        weft_spawn_into(&group, &sent[i], send_number(chan, i + 1));
    await weft_yield();
    weft_chan_close(chan);
    await weft_join(&group);
    assert_memory_equal(sent, ((int[]){0, 0, -EPIPE, -EPIPE}), sizeof sent);
    assert_int_equal(await receive_number(chan), 1);
    weft_chan_close(chan);
    assert_int_equal(await send_number(chan, 9), -EPIPE);
    assert_int_equal(weft_chan_try_send(chan, &(int){9}), -EPIPE);
    assert_int_equal(poll_number(chan), 2);
    assert_int_equal(await receive_number(chan), -EPIPE);
    assert_int_equal(poll_number(chan), -EPIPE);
}

static async void closed_channel_can_be_freed_before_its_waiters_run(void) {
    weft_chan *chan = weft_chan_new(sizeof(int), 0);
    int got[3] = {0};
    WEFT_GROUP(group);
    for (int i = 0; i < 3; i++)
        weft_spawn_into(&group, &got[i], receive_number(chan));
    await weft_yield();
    weft_chan_try_send(chan, &(int){7});
    weft_chan_close(chan);
    weft_chan_free(chan);
    await weft_join(&group);
    assert_memory_equal(got, ((int[]){7, -EPIPE, -EPIPE}), sizeof got);
}

static async void cancelled_task_moves_items_only_with_the_try_forms(void) {
    weft_chan *chan = weft_chan_new(sizeof(int), 2);
    defer weft_chan_free(chan);
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(await send_number(chan, 1), -ECANCELED);
    assert_int_equal(weft_chan_try_send(chan, &(int){2}), 0);
    assert_int_equal(await receive_number(chan), -ECANCELED);
    assert_int_equal(poll_number(chan), 2);
    assert_int_equal(poll_number(chan), -EAGAIN);
}

static async void item_passes_over_a_receiver_that_was_cancelled_first(void) {
    weft_chan *chan = weft_chan_new(sizeof(int), 0);
    defer weft_chan_free(chan);
    int got[2] = {0};
    WEFT_GROUP(first);
    WEFT_GROUP(second);
    weft_spawn_into(&first, &got[0], receive_number(chan));
    weft_spawn_into(&second, &got[1], receive_number(chan));
    await weft_yield();
    weft_group_cancel(&first);
    assert_int_equal(weft_chan_try_send(chan, &(int){7}), 0);
    await weft_yield();
    assert_memory_equal(got, ((int[]){-ECANCELED, 7}), sizeof got);
}

static async void receive_twice(weft_chan *chan) {
    note_result("first", await receive_number(chan));
    note_result("second", await receive_number(chan));
}

static async void receive_that_ties_with_a_cancel_succeeds_and_the_cancel_sticks(void) {
    weft_chan *chan = weft_chan_new(sizeof(int), 1);
    defer weft_chan_free(chan);
    WEFT_GROUP(group);
    weft_spawn(&group, receive_twice(chan));
    await weft_yield();
    weft_chan_try_send(chan, &(int){1});
    weft_chan_try_send(chan, &(int){2});
    weft_group_cancel(&group);
    await weft_join(&group);
    assert_trace("first:1 second:cancelled");
    assert_int_equal(poll_number(chan), 2);
}

static async void send_succeeds_exactly_if_its_item_went_before_the_cancel(void) {
    for (size_t capacity = 0; capacity < 2; capacity++) {
        weft_chan *chan = weft_chan_new(sizeof(int), capacity);
        defer weft_chan_free(chan);
        int sent[2] = {1, 1};
        weft_chan_try_send(chan, &(int){9});
        WEFT_GROUP(group);
        weft_spawn_into(&group, &sent[0], send_number(chan, 1));
        weft_spawn_into(&group, &sent[1], send_number(chan, 2));
        await weft_yield();
        assert_int_equal(poll_number(chan), capacity > 0 ? 9 : 1);
        weft_group_cancel(&group);
        assert_int_equal(poll_number(chan), capacity > 0 ? 1 : -EAGAIN);
        assert_int_equal(poll_number(chan), -EAGAIN);
        await weft_join(&group);
        assert_memory_equal(sent, ((int[]){0, -ECANCELED}), sizeof sent);
    }
}

static async void item_of_the_wrong_size_moves_nothing(void) {
    weft_chan *chan = weft_chan_new(sizeof(int), 2);
    defer weft_chan_free(chan);
    char small = 1;
    int64_t large = 1;
    weft_chan_try_send(chan, &(int){7});
    assert_int_equal(await weft_chan_send(chan, &small), -EINVAL);
    assert_int_equal(await weft_chan_recv(chan, &small), -EINVAL);
    assert_int_equal(weft_chan_try_send(chan, &large), -EINVAL);
    assert_int_equal(weft_chan_try_recv(chan, &large), -EINVAL);
    assert_int_equal(poll_number(chan), 7);
    assert_int_equal(poll_number(chan), -EAGAIN);
}

static async void item_expression_is_evaluated_once(void) {
    weft_chan *chan = weft_chan_new(sizeof(int), 1);
    defer weft_chan_free(chan);
    int items[] = {7, 0, 0};
    int *next = items;
    await weft_chan_send(chan, next++);
    await weft_chan_recv(chan, next++);
    assert_ptr_equal(next, &items[2]);
    assert_int_equal(items[1], 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(items_of_any_size_are_copied_and_keep_their_order),
        PLAIN_TEST(channel_too_large_for_memory_is_null),
        ASYNC_TEST(rendezvous_send_waits_for_its_receive),
        ASYNC_TEST(senders_are_served_in_order_and_not_overtaken),
        ASYNC_TEST(receivers_are_served_in_order_and_not_overtaken),
        ASYNC_TEST(compound_literal_lasts_while_its_send_waits),
        ASYNC_TEST(close_fails_senders_at_once_and_receivers_when_it_is_empty),
        ASYNC_TEST(closed_channel_can_be_freed_before_its_waiters_run),
        ASYNC_TEST(cancelled_task_moves_items_only_with_the_try_forms),
        ASYNC_TEST(item_passes_over_a_receiver_that_was_cancelled_first),
        ASYNC_TEST(receive_that_ties_with_a_cancel_succeeds_and_the_cancel_sticks),
        ASYNC_TEST(send_succeeds_exactly_if_its_item_went_before_the_cancel),
        ASYNC_TEST(item_of_the_wrong_size_moves_nothing),
        ASYNC_TEST(item_expression_is_evaluated_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
