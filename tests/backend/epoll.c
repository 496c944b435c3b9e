/* What only the epoll back end does: the system calls that it saves, and their failures. */
#include "spy.h"

static char received[8];

static async void failed_registration_leaves_the_stream_usable(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    spy_fail(&spy.registration, 1, ENOSPC);
    assert_int_equal(await weft_read(ours.stream, received, 8), -ENOSPC);
    deliver(&ours, "x");
    assert_int_equal(await weft_read(ours.stream, received, 8), 1);
}

static async void ready_stream_needs_no_frame_and_no_registration(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    deliver(&ours, "x");
    spy = (spy_state){0};
    assert_int_equal(await weft_read(ours.stream, received, 8), 1);
    assert_int_equal(await weft_write(ours.stream, "y", 1), 0);
    assert_int_equal(await weft_write_some(ours.stream, "z", 1), 1);
    assert_int_equal(spy.frames + spy.malloc.count + spy.registration.count, 0);
}

static async void empty_stream_is_asked_and_registered_once(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    spy = (spy_state){0};
    for (int i = 0; i < 5; i++)
        assert_int_equal(await weft_timeout(0, weft_read(ours.stream, received, 8)), -ETIMEDOUT);
    assert_int_equal(spy.recv.count, 1);
    deliver(&ours, "x");
    assert_int_equal(await weft_read(ours.stream, received, 8), 1);
    assert_int_equal(spy.registration.count, 1);
}

/* How many receives it takes to read three messages, each of which comes while the reader waits. */
static async int receives_for_three_messages(const pair *ours) {
    int before = spy.recv.count;
    for (int i = 0; i < 3; i++) {
        reading got;
        WEFT_GROUP(reader);
        weft_spawn(&reader, read_into(&got, ours->stream, 8));
        await run_without_polling();
        deliver(ours, "x");
        await weft_join(&reader);
        assert_int_equal(got.result, 1);
    }
    return spy.recv.count - before;
}

static async void short_read_of_tcp_saves_the_receive_that_would_fail(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    weft_address address;
    assert_int_equal(weft_stream_peer_address(ours.stream, &address), 0);
    assert_int_equal(weft_tcp_set_nagle(ours.stream, false), 0);
    deliver(&ours, "x");
    assert_int_equal(await weft_read(ours.stream, received, 8), 1);
    assert_int_equal(await receives_for_three_messages(&ours), 3);
}

static async void short_read_is_not_trusted_once_the_user_has_the_descriptor(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    assert_int_equal(weft_stream_fd(ours.stream), ours.fd);
    assert_int_equal(await receives_for_three_messages(&ours), 6);
}

static async void failed_registration_fails_a_connect_and_leaks_nothing(void) {
    server host;
    await open_server(&host, IPV4, NULL);
    defer weft_listener_close(host.listener);
    weft_stream *stream;
    spy_fail(&spy.registration, 1, ENOMEM);
    assert_int_equal(await weft_connect(&stream, host.address, NULL), -ENOMEM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(failed_registration_leaves_the_stream_usable),
        ASYNC_TEST(ready_stream_needs_no_frame_and_no_registration),
        ASYNC_TEST(empty_stream_is_asked_and_registered_once),
        ASYNC_TEST(short_read_of_tcp_saves_the_receive_that_would_fail),
        ASYNC_TEST(short_read_is_not_trusted_once_the_user_has_the_descriptor),
        ASYNC_TEST(failed_registration_fails_a_connect_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
