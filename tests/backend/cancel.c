/* What cancelling leaves behind. */
#include "fixture.h"

#include <sys/socket.h>
#include <unistd.h>

static char received[LARGE];

static async void try_everything(pair *ours, server *host) {
    weft_listener *listener = host->listener;
    weft_stream *accepted = ours->stream;
    weft_stream *connected = ours->stream;
    assert_int_equal(await weft_read(ours->stream, received, 1), -ECANCELED);
    assert_int_equal(await weft_write(ours->stream, "x", 1), -ECANCELED);
    assert_int_equal(await weft_write_some(ours->stream, "x", 1), -ECANCELED);
    assert_int_equal(await weft_shutdown(ours->stream), -ECANCELED);
    assert_int_equal(await weft_accept(host->listener, &accepted), -ECANCELED);
    assert_int_equal(await weft_connect(&connected, host->address, NULL), -ECANCELED);
    assert_int_equal(await weft_listen(&listener, IPV4, NULL), -ECANCELED);
    assert_null(accepted);
    assert_null(connected);
    assert_null(listener);
}

static async void cancelled_task_fails_calls_that_would_not_wait(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    server host;
    await open_server(&host, LOCAL, NULL);
    defer weft_listener_close(host.listener);
    int client = dial(&host);
    defer sys.close(client);
    deliver(&ours, "a");

    WEFT_GROUP(tasks);
    weft_group_cancel(&tasks);
    weft_spawn(&tasks, try_everything(&ours, &host));
    await weft_join(&tasks);

    weft_stream *stream;
    assert_int_equal(await weft_accept(host.listener, &stream), 0);
    weft_close(stream);
    assert_int_equal(await weft_read(ours.stream, received, 8), 1);
    assert_int_equal(await weft_write(ours.stream, "b", 1), 0);
    assert_int_equal(sys.read(ours.peer, received, 8), 1);
}

static async void cancel_on_poll(weft_group *victims, pair *trigger) {
    char byte;
    assert_int_equal(await weft_read(trigger->stream, &byte, 1), 1);
    weft_group_cancel(victims);
}

/* The cancel lands between the poll that completes the read and the reader's next run. */
static async void completed_read_wins_over_a_cancel(void) {
    pair trigger;
    pair ours;
    await open_pair(&trigger, LOCAL);
    defer close_pair(&trigger);
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    reading got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, cancel_on_poll(&tasks, &trigger));
    weft_spawn(&tasks, read_into(&got, ours.stream, 1));
    await poll_once();
    deliver(&trigger, "a");
    deliver(&ours, "b");
    await weft_join(&tasks);
    assert_int_equal(got.result, 1);
    assert_int_equal(got.bytes[0], 'b');
}

static async void reader_cancelled_as_its_turn_comes_takes_nothing(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    reading got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, cancel_on_poll(&tasks, &ours));
    weft_spawn(&tasks, read_into(&got, ours.stream, 1));
    await weft_yield();
    deliver(&ours, "ab");
    await weft_join(&tasks);
    assert_int_equal(got.result, -ECANCELED);
    assert_int_equal(await weft_read(ours.stream, received, 8), 1);
}

static async void cancel_after_yields(weft_group *victims, int yields) {
    for (int i = 0; i < yields; i++)
        await weft_yield();
    weft_group_cancel(victims);
    await weft_join(victims);
}

static async void read_that_ties_with_its_timeout_succeeds(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    assert_int_equal(await weft_timeout(0, weft_read(ours.stream, received, 8)), -ETIMEDOUT);
    deliver(&ours, "x");
    assert_int_equal(await weft_timeout(0, weft_read(ours.stream, received, 8)), 1);
}

static async void write_cancelled_midway_fails_later_writes(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    int queued;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, write_into(&queued, ours.stream, "x", 1));
    assert_int_equal(await weft_timeout(0, weft_write(ours.stream, pattern(), LARGE)), -ETIMEDOUT);

    ssize_t count = sys.read(ours.peer, received, LARGE);
    assert_in_range(count, 1, LARGE - 1);
    await weft_join(&tasks);
    assert_int_equal(queued, -EPIPE);
    assert_int_equal(await weft_write(ours.stream, "x", 1), -EPIPE);
    assert_int_equal(await weft_write_some(ours.stream, "x", 1), -EPIPE);

    deliver(&ours, "y");
    assert_int_equal(await weft_read(ours.stream, received, 8), 1);
}

static async void write_cancelled_before_its_first_byte_harms_nothing(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    const char *bytes = pattern();
    size_t sent = 0;
    ssize_t count;
    while ((count = await weft_timeout(0, weft_write_some(ours.stream, bytes + sent, 50000))) > 0)
        sent += (size_t)count;
    assert_int_equal(count, -ETIMEDOUT);
    assert_int_equal(await weft_timeout(0, weft_write(ours.stream, "x", 1)), -ETIMEDOUT);

    WEFT_GROUP(tasks);
    weft_spawn(&tasks, weft_write(ours.stream, bytes + sent, LARGE - sent));
    assert_int_equal(await drain(&ours, received, LARGE), LARGE);
    assert_int_equal(await weft_join(&tasks), 0);
    assert_memory_equal(received, bytes, LARGE);
}

static async void cancelled_waiter_leaves_the_queue_in_order(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    reading got[4];
    WEFT_GROUP(staying);
    WEFT_GROUP(leaving);
    for (int i = 0; i < 4; i++)
        weft_spawn(i % 2 ? &staying : &leaving, read_into(&got[i], ours.stream, 1));
    await cancel_after_yields(&leaving, 1);
    deliver(&ours, "ab");
    await weft_join(&staying);
    assert_int_equal(got[0].result, -ECANCELED);
    assert_int_equal(got[1].bytes[0], 'a');
    assert_int_equal(got[2].result, -ECANCELED);
    assert_int_equal(got[3].bytes[0], 'b');
}

static async void say_goodbye(weft_stream *stream) {
    defer await weft_write(stream, "bye", 3);
    assert_int_equal(await weft_read(stream, received, 1), -ECANCELED);
}

static async void deferred_write_works_in_a_cancelled_task(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    assert_int_equal(await weft_timeout(0, say_goodbye(ours.stream)), -ETIMEDOUT);
    assert_int_equal(sys.recv(ours.peer, received, 8, MSG_DONTWAIT), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(cancelled_task_fails_calls_that_would_not_wait),
        ASYNC_TEST(completed_read_wins_over_a_cancel),
        ASYNC_TEST(reader_cancelled_as_its_turn_comes_takes_nothing),
        ASYNC_TEST(read_that_ties_with_its_timeout_succeeds),
        ASYNC_TEST(write_cancelled_midway_fails_later_writes),
        ASYNC_TEST(write_cancelled_before_its_first_byte_harms_nothing),
        ASYNC_TEST(cancelled_waiter_leaves_the_queue_in_order),
        ASYNC_TEST(deferred_write_works_in_a_cancelled_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
