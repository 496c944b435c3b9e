/* Appending, flushing and vectored writes. */
#include "sources.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

static char received[2 * LARGE];

static async void appended_bytes_wait_for_a_flush(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    assert_int_equal(weft_append(ours.stream, "one ", 4), 0);
    assert_int_equal(weft_append(ours.stream, NULL, 0), 0);
    assert_int_equal(weft_appendf(ours.stream, "%s %d", "two", 3), 0);
    await poll_once();
    expect_nothing_at_peer(&ours);
    assert_int_equal(weft_unflushed(ours.stream), 9);
    assert_int_equal(await weft_flush(ours.stream), 0);
    assert_int_equal(weft_unflushed(ours.stream), 0);
    await expect_at_peer(&ours, "one two 3");
}

static async void every_write_and_the_shutdown_flush_first(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    struct iovec piece = {"f", 1};
    weft_append(ours.stream, "a", 1);
    assert_int_equal(await weft_write(ours.stream, "b", 1), 0);
    weft_append(ours.stream, "c", 1);
    assert_int_equal(await weft_write_some(ours.stream, "d", 1), 1);
    weft_append(ours.stream, "e", 1);
    assert_int_equal(await weft_writev(ours.stream, &piece, 1), 0);
    weft_append(ours.stream, "g", 1);
    assert_int_equal(await weft_shutdown(ours.stream), 0);
    assert_int_equal(await drain(&ours, received, 8), 7);
    assert_memory_equal(received, "abcdefg", 7);
}

static async void text_of_any_length_is_whole(void) {
    for (int width = 509; width < 515; width++) {
        puppet sink = {.output = received, .room = LARGE};
        weft_stream *stream = open_puppet(&sink);
        defer weft_close(stream);
        assert_int_equal(weft_appendf(stream, "%*d", width, 7), 0);
        assert_int_equal(await weft_flush(stream), 0);
        assert_int_equal(sink.written, width);
        assert_memory_equal(received + width - 2, " 7", 2);
    }
}

static async void cancelled_flush_goes_on_where_it_stopped(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    const char *sent = pattern();
    for (size_t at = 0, size = 1; at < LARGE; at += size, size = size * 7 % 40009)
        weft_append(ours.stream, sent + at, size < LARGE - at ? size : LARGE - at);
    size_t arrived = 0;
    int cancels = 0;
    for (int error; (error = await weft_timeout(0, weft_flush(ours.stream))) != 0; cancels++) {
        assert_int_equal(error, -ETIMEDOUT);
        size_t flushed = LARGE - weft_unflushed(ours.stream);
        arrived += await drain(&ours, received + arrived, flushed - arrived);
    }
    await drain(&ours, received + arrived, LARGE - arrived);
    assert_memory_equal(received, sent, LARGE);
    assert_true(cancels > 0);
}

static async void flush_ends_with_what_was_appended_before_it(void) {
    puppet sink = {.output = received, .room = 1};
    weft_stream *stream = open_puppet(&sink);
    defer weft_close(stream);
    weft_append(stream, "early", 5);
    int result;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, flush_into(&result, stream));
    await poll_once();
    weft_append(stream, "late", 4);
    make_room(&sink, 100);
    await weft_join(&tasks);
    assert_int_equal(result, 0);
    assert_int_equal(sink.written, 5);
    assert_int_equal(weft_unflushed(stream), 4);
}

static async void append_does_not_land_inside_a_write(void) {
    puppet sink = {.output = received, .room = 2};
    weft_stream *stream = open_puppet(&sink);
    defer weft_close(stream);
    int results[2];
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, write_into(&results[0], stream, "whole", 5));
    await poll_once();
    weft_append(stream, "+", 1);
    weft_spawn(&tasks, flush_into(&results[1], stream));
    await poll_once();
    make_room(&sink, 100);
    await weft_join(&tasks);
    assert_memory_equal(received, "whole+", 6);
}

static async void write_cancelled_while_it_flushes_leaves_the_stream_usable(void) {
    puppet sink = {.output = received, .room = 2};
    weft_stream *stream = open_puppet(&sink);
    defer weft_close(stream);
    weft_append(stream, "first", 5);
    assert_int_equal(await weft_timeout(0, weft_write(stream, "lost", 4)), -ETIMEDOUT);
    make_room(&sink, 100);
    assert_int_equal(await weft_write(stream, "!", 1), 0);
    assert_memory_equal(received, "first!", 6);
}

static async void expect_every_write_to_give(int error, weft_stream *stream) {
    size_t count;
    weft_arm arm = weft_on_write(stream, "x", 1, &count);
    assert_int_equal(weft_append(stream, "x", 1), error);
    assert_int_equal(weft_appendf(stream, "%999d", 1), error);
    assert_int_equal(await weft_flush(stream), error);
    assert_int_equal(await weft_write(stream, "x", 1), error);
    assert_int_equal(await weft_write_some(stream, "x", 1), error);
    assert_int_equal(await weft_select(NULL, &arm, 1), error);
    assert_int_equal(await weft_copy(stream, stream), error);
}

static async void append_that_lacks_memory_fails_all_that_follows(void) {
    /* A long text takes one allocation, and its place in the stream another. */
    for (int number = 1; number <= 2; number++) {
        pair ours;
        await open_pair(&ours, LOCAL);
        defer close_pair(&ours);
        fail_allocation(number);
        assert_int_equal(weft_appendf(ours.stream, "%999d", 1), -ENOMEM);
        await expect_every_write_to_give(-ENOMEM, ours.stream);
        assert_int_equal(await weft_shutdown(ours.stream), -ENOMEM);
        expect_nothing_at_peer(&ours);
    }
}

static async void text_that_cannot_be_made_fails_all_that_follows(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    assert_int_equal(weft_appendf(ours.stream, "%lc", (wint_t)0xd800), -EINVAL);
    await expect_every_write_to_give(-EINVAL, ours.stream);
}

static async void unflushed_output_has_a_limit(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    for (int i = 0; i < 64; i++)
        assert_int_equal(weft_append(ours.stream, received, LARGE), 0);
    await expect_every_write_to_give(-ENOBUFS, ours.stream);
}

static async void vector_cancelled_midway_ends_the_output(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    struct iovec pieces[] = {{"head", 4}, {received, LARGE}};
    assert_int_equal(await weft_timeout(0, weft_writev(ours.stream, pieces, 2)), -ETIMEDOUT);
    await expect_every_write_to_give(-EPIPE, ours.stream);
    assert_int_equal(await weft_shutdown(ours.stream), 0);
}

static async void pieces_go_in_one_system_call(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    struct iovec pieces[] = {{NULL, 0}, {"a", 1}, {NULL, 0}, {"bc", 2}, {"d", 1}, {NULL, 0}};
    gathering_sends = 0;
    assert_int_equal(await weft_writev(ours.stream, pieces, 6), 0);
    assert_int_equal(gathering_sends, backend_is("io_uring") ? 0 : 1);
    assert_int_equal(await weft_writev(ours.stream, pieces, 1), 0);
    assert_int_equal(await weft_writev(ours.stream, NULL, 0), 0);
    await expect_at_peer(&ours, "abcd");
}

/* It cuts the pattern into far more pieces than one system call takes, some of them empty. */
static async void write_in_pieces(weft_stream *stream) {
    static struct iovec pieces[4 * IOV_MAX];
    const size_t last = 4 * IOV_MAX - 1;
    char *bytes = (char *)pattern();
    size_t at = 0;
    for (size_t i = 0; i <= last; i++) {
        pieces[i] = (struct iovec){bytes + at, i < last ? i * i % 401 : LARGE - at};
        at += pieces[i].iov_len;
    }
    assert_int_equal(await weft_writev(stream, pieces, last + 1), 0);
}

static async void many_pieces_arrive_in_order_and_unmixed(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    int result;
    WEFT_GROUP(writers);
    weft_spawn(&writers, write_in_pieces(ours.stream));
    weft_spawn(&writers, write_into(&result, ours.stream, "!", 1));
    await drain(&ours, received, LARGE + 1);
    await weft_join(&writers);
    assert_memory_equal(received, pattern(), LARGE);
    assert_int_equal(received[LARGE], '!');
}

static async void pieces_reach_a_stream_that_takes_one_at_a_time(void) {
    puppet sink = {.output = received, .room = LARGE, .step = 150};
    weft_stream *stream = open_puppet(&sink);
    defer weft_close(stream);
    await write_in_pieces(stream);
    assert_int_equal(sink.written, LARGE);
    assert_memory_equal(received, pattern(), LARGE);
}

static async void close_ends_a_flush_and_a_vector(void) {
    for (int appends = 0; appends < 2; appends++) {
        pair ours;
        await open_pair(&ours, LOCAL);
        defer close_pair(&ours);
        struct iovec pieces[] = {{received, LARGE}, {received, LARGE}};
        weft_append(ours.stream, received, appends ? LARGE : 0);
        WEFT_GROUP(writers);
        weft_spawn(&writers, weft_writev(ours.stream, pieces, appends ? 0 : 2));
        await poll_once();
        close_stream(&ours);
        assert_int_equal(await weft_join(&writers), -EBADF);
    }
}

static async void writing_to_a_vanished_peer_raises_no_signal(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    close_peer(&ours);
    struct iovec pieces[] = {{"a", 1}, {"b", 1}};
    assert_int_equal(await weft_writev(ours.stream, pieces, 2), -EPIPE);
    weft_append(ours.stream, "c", 1);
    assert_int_equal(await weft_flush(ours.stream), -EPIPE);
    assert_int_equal(weft_unflushed(ours.stream), 1);
}

static async void cancelled_task_flushes_nothing(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(await weft_flush(ours.stream), -ECANCELED);
    assert_int_equal(await weft_writev(ours.stream, NULL, 0), -ECANCELED);
    assert_int_equal(weft_append(ours.stream, "a", 1), 0);
    assert_int_equal(await weft_flush(ours.stream), -ECANCELED);
    expect_nothing_at_peer(&ours);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(appended_bytes_wait_for_a_flush),
        ASYNC_TEST(every_write_and_the_shutdown_flush_first),
        ASYNC_TEST(text_of_any_length_is_whole),
        ASYNC_TEST(cancelled_flush_goes_on_where_it_stopped),
        ASYNC_TEST(flush_ends_with_what_was_appended_before_it),
        ASYNC_TEST(append_does_not_land_inside_a_write),
        ASYNC_TEST(write_cancelled_while_it_flushes_leaves_the_stream_usable),
        ASYNC_TEST(append_that_lacks_memory_fails_all_that_follows),
        ASYNC_TEST(text_that_cannot_be_made_fails_all_that_follows),
        ASYNC_TEST(unflushed_output_has_a_limit),
        ASYNC_TEST(vector_cancelled_midway_ends_the_output),
        REAL_ONLY(SYSTEM_CALLS, ASYNC_TEST(pieces_go_in_one_system_call)),
        ASYNC_TEST(many_pieces_arrive_in_order_and_unmixed),
        ASYNC_TEST(pieces_reach_a_stream_that_takes_one_at_a_time),
        ASYNC_TEST(close_ends_a_flush_and_a_vector),
        ASYNC_TEST(writing_to_a_vanished_peer_raises_no_signal),
        ASYNC_TEST(cancelled_task_flushes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
