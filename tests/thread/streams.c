/* Streams that move between threads. */
#include "backend/fixture.h"

#include "support/child.h"

static async void wait_once(weft_stream *stream) {
    char byte;
    assert_int_equal(await weft_timeout(WEFT_MS(1), weft_read(stream, &byte, 1)), -ETIMEDOUT);
}

/* Gives the buffered line back after what was appended, and has to wait on the way. */
static async int finish(size_t index, void *stream) {
    (void)index;
    defer weft_close(stream);
    char line[8];
    ssize_t length = await weft_read_line(stream, line, sizeof line);
    if (length < 0 || await weft_timeout(WEFT_MS(1), weft_read(stream, line, 1)) != -ETIMEDOUT)
        return -EIO;
    return await weft_write(stream, line, (size_t)length);
}

static async void detached_stream_moves_with_its_buffers(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_peer(&ours);
    await wait_once(ours.stream);
    deliver(&ours, "one\ntwo\n");
    char text[16];
    assert_int_equal(await weft_read_line(ours.stream, text, sizeof text), 3);
    weft_append(ours.stream, "got ", 4);

    assert_int_equal(weft_stream_detach(ours.stream), 0);
    assert_int_equal(await weft_run_threads(1, finish, ours.stream, NULL), 0);
    assert_int_equal(await drain(&ours, text, sizeof text), 7);
    assert_memory_equal(text, "got two", 7);
}

static async void stream_in_use_cannot_be_detached(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    char byte;
    weft_arm arm = weft_on_read(ours.stream, &byte, 1, NULL);
    WEFT_GROUP(reader);
    for (int selects = 0; selects < 2; selects++) {
        if (selects)
            weft_spawn(&reader, weft_select(NULL, &arm, 1));
        else
            weft_spawn(&reader, weft_read(ours.stream, &byte, 1));
        await poll_once();
        assert_int_equal(weft_stream_detach(ours.stream), -EBUSY);
        deliver(&ours, "x");
        assert_int_equal(await weft_join(&reader), 0);
        assert_int_equal(weft_stream_detach(ours.stream), 0);
    }
}

static async int close_it(size_t index, void *stream) {
    (void)index;
    weft_close(stream);
    return 0;
}

static async void move_without_detaching(void) {
    weft_stream *ends[2];
    assert_int_equal(weft_socket_pair(&ends[0], &ends[1]), 0);
    await wait_once(ends[0]);
    await weft_run_threads(1, close_it, ends[0], NULL);
}

static void trespass(void) {
    weft_run(move_without_detaching());
}

static void stream_that_was_not_detached_stops_the_other_thread(void **state) {
    (void)state;
    assert_stops(trespass,
                 "a call on a stream or socket: came from a thread that does not own the loop");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(stream_that_was_not_detached_stops_the_other_thread),
        ASYNC_TEST(detached_stream_moves_with_its_buffers),
        ASYNC_TEST(stream_in_use_cannot_be_detached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
