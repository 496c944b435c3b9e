/* Closing handles that are in use, and handles that outlive their loops. */
#include "spy.h"

#include <poll.h>
#include <unistd.h>

static async void close_wakes_every_waiter(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    reading got[2];
    int written[2];
    int shut;
    WEFT_GROUP(tasks);
    for (int i = 0; i < 2; i++) {
        weft_spawn(&tasks, read_into(&got[i], ours.stream, 1));
        weft_spawn(&tasks, write_into(&written[i], ours.stream, pattern(), LARGE));
    }
    weft_spawn(&tasks, shut_into(&shut, ours.stream));
    await weft_yield();
    close_stream(&ours);
    await weft_join(&tasks);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(got[i].result, -EBADF);
        assert_int_equal(written[i], -EBADF);
    }
    assert_int_equal(shut, -EBADF);
}

static async void listener_close_wakes_every_acceptor(void) {
    server host;
    await open_server(&host, IPV4, NULL);
    accepting got[2];
    WEFT_GROUP(tasks);
    for (int i = 0; i < 2; i++)
        weft_spawn(&tasks, accept_into(&got[i], host.listener));
    await weft_yield();
    weft_listener_close(host.listener);
    await weft_join(&tasks);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(got[i].result, -EBADF);
        assert_null(got[i].stream);
    }
}

static async void port_of_an_awaited_listener_is_free_as_soon_as_it_is_closed(void) {
    server host;
    await open_server(&host, IPV4, NULL);
    accepting got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, accept_into(&got, host.listener));
    await weft_yield();
    weft_listener_close(host.listener);
    assert_int_equal(await weft_listen(&host.listener, host.address, NULL), 0);
    weft_listener_close(host.listener);
}

static async void listener_close_ends_a_pause_at_once(void) {
    server host;
    await open_server(&host, IPV4, NULL);
    accepting got;
    WEFT_GROUP(tasks);
    spy_fail(&spy.accept, 1, EMFILE);
    weft_spawn(&tasks, accept_into(&got, host.listener));
    await weft_yield();
    weft_listener_close(host.listener);
    await weft_yield();
    assert_int_equal(got.result, -EBADF);
}

static async void close_after_read(pair *trigger, pair *victim) {
    char byte;
    assert_int_equal(await weft_read(trigger->stream, &byte, 1), 1);
    close_stream(victim);
}

/* One poll completes both reads, and the first task to run closes the other's stream. */
static async void close_overrides_a_read_of_the_same_batch(void) {
    pair first;
    pair second;
    await open_pair(&first, LOCAL);
    defer close_pair(&first);
    await open_pair(&second, LOCAL);
    defer close_pair(&second);
    reading got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, close_after_read(&first, &second));
    weft_spawn(&tasks, read_into(&got, second.stream, 1));
    await poll_once();
    deliver(&first, "a");
    deliver(&second, "b");
    await weft_join(&tasks);
    assert_int_equal(got.bytes[0], 'b');
    assert_int_equal(got.result, -EBADF);
}

static async void close_overrides_a_turn_just_handed_over(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    reading got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, close_after_read(&ours, &ours));
    weft_spawn(&tasks, read_into(&got, ours.stream, 1));
    await weft_yield();
    deliver(&ours, "ab");
    await weft_join(&tasks);
    assert_int_equal(got.result, -EBADF);
}

static async void close_listener_after_read(pair *trigger, weft_listener *victim) {
    char byte;
    assert_int_equal(await weft_read_exact(trigger->stream, &byte, 1), 0);
    weft_listener_close(victim);
}

static async void close_overrides_an_accept_of_the_same_batch(void) {
    pair trigger;
    await open_pair(&trigger, IPV4);
    defer close_pair(&trigger);
    server host;
    await open_server(&host, LOCAL, NULL);
    accepting got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, close_listener_after_read(&trigger, host.listener));
    weft_spawn(&tasks, accept_into(&got, host.listener));
    await poll_once();
    deliver(&trigger, "a");
    int client = dial(&host);
    defer sys.close(client);
    await weft_join(&tasks);
    assert_int_equal(got.result, -EBADF);
    assert_null(got.stream);

    /* The connection was still queued, so it went with the listener. */
    char byte;
    assert_int_equal(sys.read(client, &byte, 1), -1);
    assert_int_equal(errno, ECONNRESET);
}

static async void closed_stream_reports_nothing_through_a_duplicate(void) {
    pair ours;
    pair other;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    await open_pair(&other, IPV4);
    defer close_pair(&other);
    reading got[2];
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, read_into(&got[0], ours.stream, 1));
    weft_spawn(&tasks, read_into(&got[1], other.stream, 1));
    await poll_once();

    ours.fd = dup(ours.fd);
    defer close(ours.fd);
    close_stream(&ours);
    deliver(&ours, "x");
    spy = (spy_state){0};
    await poll_once();
    assert_true(spy.polls > 0);
    assert_int_equal(spy.events, 0);
}

static async void closing_null_does_nothing(void) {
    weft_close(NULL);
    weft_listener_close(NULL);
    assert_int_equal(await weft_yield(), 0);
}

static async void read_after_waiting(pair *ours) {
    reading got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, read_into(&got, ours->stream, 1));
    await weft_yield();
    deliver(ours, "x");
    assert_int_equal(await weft_timeout(WEFT_SEC(30), weft_join(&tasks)), 0);
    assert_int_equal(got.result, 1);
}

static void stream_outlives_its_loops(void **state) {
    (void)state;
    pair ours;
    assert_int_equal(weft_run(open_pair(&ours, IPV4)), 0);
    assert_int_equal(weft_run(read_after_waiting(&ours)), 0);
    assert_int_equal(weft_run(read_after_waiting(&ours)), 0);
    close_pair(&ours);
}

static void listener_outlives_its_loops(void **state) {
    (void)state;
    server host;
    weft_stream *stream;
    assert_int_equal(weft_run(open_server(&host, LOCAL, NULL)), 0);
    assert_int_equal(weft_run(weft_timeout(0, weft_accept(host.listener, &stream))), -ETIMEDOUT);
    int client = dial(&host);
    assert_int_equal(weft_run(weft_accept(host.listener, &stream)), 0);
    weft_listener_close(host.listener);
    weft_close(stream);
    sys.close(client);
}

static void stream_moves_between_live_loops_unless_awaited(void **state) {
    (void)state;
    pair ours;
    reading got;
    assert_int_equal(weft_run(open_pair(&ours, LOCAL)), 0);
    weft_loop *loop = weft_loop_new(NULL);
    weft_loop_spawn(loop, read_into(&got, ours.stream, 1));
    weft_loop_run_ready(loop);
    assert_int_equal(weft_run(weft_write(ours.stream, "y", 1)), -EBUSY);

    deliver(&ours, "x");
    assert_int_equal(weft_loop_run(loop), 0);
    assert_int_equal(got.result, 1);
    assert_int_equal(weft_run(read_after_waiting(&ours)), 0);
    weft_loop_free(loop);
    close_pair(&ours);
}

static void plain_code_closes_under_a_waiter(void **state) {
    (void)state;
    pair ours;
    reading got;
    assert_int_equal(weft_run(open_pair(&ours, IPV4)), 0);
    weft_loop *loop = weft_loop_new(NULL);
    weft_loop_spawn(loop, read_into(&got, ours.stream, 1));
    weft_loop_run_ready(loop);
    assert_int_equal(got.result, PENDING);

    close_stream(&ours);
    block_until(ours.peer, POLLRDHUP);
    assert_int_equal(weft_loop_run(loop), 0);
    assert_int_equal(got.result, -EBADF);
    weft_loop_free(loop);
    close_pair(&ours);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(close_wakes_every_waiter),
        ASYNC_TEST(listener_close_wakes_every_acceptor),
        ASYNC_TEST(port_of_an_awaited_listener_is_free_as_soon_as_it_is_closed),
        ASYNC_TEST(listener_close_ends_a_pause_at_once),
        ASYNC_TEST(close_overrides_a_read_of_the_same_batch),
        ASYNC_TEST(close_overrides_a_turn_just_handed_over),
        ASYNC_TEST(close_overrides_an_accept_of_the_same_batch),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(closed_stream_reports_nothing_through_a_duplicate)),
        ASYNC_TEST(closing_null_does_nothing),
        PLAIN_TEST(stream_outlives_its_loops),
        PLAIN_TEST(listener_outlives_its_loops),
        REAL_ONLY(THREADS_OR_LOOPS, PLAIN_TEST(stream_moves_between_live_loops_unless_awaited)),
        PLAIN_TEST(plain_code_closes_under_a_waiter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
