/* Looking at input, putting it back, and skipping a line. */
#include "sources.h"

#include "stream/buffer.h"
#include "stream/stream.h"
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static char bytes[LARGE + 1];

static async void expect_line(weft_stream *stream, const char *text) {
    char line[32];
    assert_int_equal(await weft_read_line(stream, line, sizeof line), strlen(text));
    assert_string_equal(line, text);
}

static async void peek_waits_for_the_least_and_takes_nothing(void) {
    puppet source = {.step = 2};
    weft_stream *stream = open_puppet(&source);
    defer weft_close(stream);
    feed(&source, "abcdefg");
    assert_int_equal(await weft_peek(stream, bytes, 9, 0), 0);
    assert_int_equal(await weft_peek(stream, bytes, 1, 2), -EINVAL);
    assert_int_equal(source.reads, 0);
    assert_int_equal(await weft_peek(stream, bytes, 9, 3), 4);
    assert_memory_equal(bytes, "abcd", 4);
    assert_int_equal(weft_buffered(stream), 4);
    assert_int_equal(await weft_peek(stream, bytes, 3, 0), 3);
    assert_int_equal(await weft_timeout(WEFT_MS(1), weft_peek(stream, bytes, 9, 8)), -ETIMEDOUT);
    await expect_input(stream, "abcdefg");
    assert_int_equal(weft_buffered(stream), 0);
}

static async void peek_leaves_the_end_for_the_next_read(void) {
    puppet source = {.ends = true};
    weft_stream *stream = open_puppet(&source);
    defer weft_close(stream);
    feed(&source, "ab");
    for (int i = 0; i < 2; i++)
        assert_int_equal(await weft_peek(stream, bytes, 9, 9), 2);
    /* As on a terminal, the end does not come again. */
    source.ends = false;
    await expect_input(stream, "ab");
    assert_int_equal(await weft_read(stream, bytes, 1), 0);
}

static async void peek_sees_a_file_grow(void) {
    weft_stream *file = await open_file_with("ab", 2);
    defer weft_close(file);
    assert_int_equal(await weft_peek(file, bytes, 4, 4), 2);
    assert_int_equal(await weft_file_write_at(file, "cd", 2, 2), 0);
    assert_int_equal(await weft_peek(file, bytes, 4, 4), 4);
    assert_memory_equal(bytes, "abcd", 4);
}

static async void crowd_of_peeks_sees_the_same_bytes(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    static char seen[300][4];
    WEFT_GROUP(crowd);
    for (int i = 0; i < 300; i++)
        weft_spawn(&crowd, weft_peek(ours.stream, seen[i], 4, 4));
    await poll_once();
    deliver(&ours, "GET /");
    assert_int_equal(await weft_join(&crowd), 0);
    for (int i = 0; i < 300; i++)
        assert_memory_equal(seen[i], "GET ", 4);
    await expect_input(ours.stream, "GET /");
}

static async void bytes_put_back_come_first_and_are_searched(void) {
    puppet source = {0};
    weft_stream *stream = open_puppet(&source);
    defer weft_close(stream);
    feed(&source, "no newline");
    assert_int_equal(await weft_timeout(WEFT_MS(1), weft_read_line(stream, bytes, 99)), -ETIMEDOUT);
    await expect_input(stream, "no ");
    assert_int_equal(weft_unread(stream, "b\n", 2), 0);
    assert_int_equal(weft_unread(stream, NULL, 0), 0);
    await expect_line(stream, "b");
    assert_int_equal(weft_unread(stream, "longer\n", 7), 0);
    await expect_line(stream, "longer");
    feed(&source, "\n");
    await expect_line(stream, "newline");
}

static async void any_number_of_bytes_can_be_put_back_one_by_one(void) {
    puppet source = {.ends = true};
    weft_stream *stream = open_puppet(&source);
    defer weft_close(stream);
    const char *all = pattern();
    for (size_t i = LARGE; i-- > 0;)
        assert_int_equal(weft_unread(stream, all + i, 1), 0);
    assert_int_equal(await weft_read(stream, bytes, sizeof bytes), LARGE);
    assert_memory_equal(bytes, all, LARGE);
}

static async void cancelled_task_can_put_back_and_a_select_sees_it(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    {
        WEFT_SCOPE(scope);
        weft_scope_cancel(&scope);
        assert_int_equal(weft_unread(ours.stream, "ab", 2), 0);
    }
    size_t chosen;
    size_t count;
    weft_arm arm = weft_on_read(ours.stream, bytes, 9, &count);
    assert_int_equal(await weft_select(&chosen, &arm, 1), 0);
    assert_int_equal(count, 2);
}

static async void refused_put_back_changes_nothing(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    reading first;
    WEFT_GROUP(readers);
    weft_spawn(&readers, read_into(&first, ours.stream, 1));
    await poll_once();
    assert_int_equal(weft_unread(ours.stream, "x", 1), -EBUSY);
    deliver(&ours, "ab");
    await weft_join(&readers);
    assert_int_equal(first.bytes[0], 'a');
    assert_int_equal(await weft_peek(ours.stream, bytes, 1, 1), 1);
    assert_int_equal(weft_unread(ours.stream, bytes, SIZE_MAX), -ENOMEM);
    fail_allocation(1);
    assert_int_equal(weft_unread(ours.stream, bytes, LARGE), -ENOMEM);
    fail_allocation(0);
    await expect_input(ours.stream, "b");
}

static async void putting_back_more_than_was_read_leaves_a_file_writable(void) {
    weft_stream *file = await open_file_with("abcdef", 6);
    defer weft_close(file);
    await expect_input(file, "ab");
    assert_int_equal(weft_unread(file, "12345", 5), 0);
    assert_int_equal(await weft_write(file, "X", 1), 0);
    assert_int_equal(await weft_file_read_at(file, bytes, 6, 0), 6);
    assert_memory_equal(bytes, "Xbcdef", 6);
}

static async void putting_back_moves_a_file_back(void) {
    weft_stream *file = await open_file_with("abcdef", 6);
    defer weft_close(file);
    await expect_input(file, "abcd");
    assert_int_equal(weft_unread(file, "cd", 2), 0);
    assert_int_equal(await weft_write(file, "X", 1), 0);
    assert_int_equal(await weft_file_read_at(file, bytes, 6, 0), 6);
    assert_memory_equal(bytes, "abXdef", 6);
}

static async void descriptors_stay_with_their_bytes_after_a_put_back(void) {
    weft_stream *one;
    weft_stream *other;
    assert_int_equal(weft_socket_pair(&one, &other), 0);
    defer weft_close(one);
    defer weft_close(other);
    int fd = STDERR_FILENO;
    assert_int_equal(await weft_write_fds(other, "x", 1, &fd, 1), 1);
    assert_int_equal(await weft_peek(one, bytes, 1, 1), 1);
    assert_int_equal(weft_unread(one, "ab", 2), 0);
    await expect_input(one, "ab");
    size_t count;
    assert_int_equal(await weft_read_fds(one, bytes, 9, &fd, 1, &count), 1);
    assert_int_equal(count, 1);
    assert_int_equal(close(fd), 0);
}

static async void long_line_is_skipped_in_bounded_memory(void) {
    memset(bytes, 'x', LARGE);
    puppet source = {.input = bytes, .input_size = LARGE};
    weft_stream *stream = open_puppet(&source);
    defer weft_close(stream);
    char line[8];
    assert_int_equal(await weft_read_line(stream, line, sizeof line), -EMSGSIZE);
    int result;
    WEFT_GROUP(tasks);
    weft_spawn_into(&tasks, &result, weft_skip_line(stream));
    while (source.waiting == 0)
        await poll_once();
    assert_in_range(stream->input->capacity, 1, 4 * WEFT__BUFFER_SIZE);
    feed(&source, "\r\nshort\nnext\n");
    await weft_join(&tasks);
    assert_int_equal(result, 0);
    assert_int_equal(await weft_skip_line(stream), 0);
    await expect_line(stream, "next");
}

static async void rest_of_a_line_whose_skip_was_cancelled_is_still_too_long(void) {
    const size_t sizes[] = {8, WEFT__BUFFER_SIZE, 100000};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        static char line[100000];
        memset(bytes, 'x', LARGE);
        puppet source = {.input = bytes, .input_size = sizes[i]};
        weft_stream *stream = open_puppet(&source);
        defer weft_close(stream);
        assert_int_equal(await weft_read_line(stream, line, sizes[i]), -EMSGSIZE);
        bytes[LARGE / 2] = '\r';
        source.input = bytes;
        source.input_size = LARGE / 2 + 1;
        WEFT_GROUP(tasks);
        weft_spawn(&tasks, weft_skip_line(stream));
        while (source.waiting == 0)
            await poll_once();
        weft_group_cancel(&tasks);
        assert_int_equal(await weft_join(&tasks), -ECANCELED);
        feed(&source, "\nnext\n");
        assert_int_equal(await weft_read_line(stream, line, sizes[i]), -EMSGSIZE);
        assert_int_equal(await weft_skip_line(stream), 0);
        await expect_line(stream, "next");
    }
}

static async void skip_that_loses_a_race_leaves_the_line(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    deliver(&ours, "one\ntwo\nthree\n");
    await weft_race(NULL, weft_skip_line(ours.stream), weft_skip_line(ours.stream));
    await expect_line(ours.stream, "two");
}

static async void last_line_is_skipped_only_where_it_needs_no_newline(void) {
    weft_stream *file = await open_file_with(memset(bytes, 'x', LARGE), LARGE);
    defer weft_close(file);
    assert_int_equal(await weft_skip_line(file), 0);
    assert_int_equal(await weft_skip_line(file), -EPIPE);

    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    deliver(&ours, "cut");
    assert_int_equal(sys.shutdown(ours.peer, SHUT_WR), 0);
    assert_int_equal(await weft_skip_line(ours.stream), -EBADMSG);
    await expect_input(ours.stream, "cut");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(peek_waits_for_the_least_and_takes_nothing),
        ASYNC_TEST(peek_leaves_the_end_for_the_next_read),
        ASYNC_TEST(peek_sees_a_file_grow),
        ASYNC_TEST(crowd_of_peeks_sees_the_same_bytes),
        ASYNC_TEST(bytes_put_back_come_first_and_are_searched),
        ASYNC_TEST(any_number_of_bytes_can_be_put_back_one_by_one),
        ASYNC_TEST(cancelled_task_can_put_back_and_a_select_sees_it),
        ASYNC_TEST(refused_put_back_changes_nothing),
        ASYNC_TEST(putting_back_more_than_was_read_leaves_a_file_writable),
        ASYNC_TEST(putting_back_moves_a_file_back),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(descriptors_stay_with_their_bytes_after_a_put_back)),
        ASYNC_TEST(long_line_is_skipped_in_bounded_memory),
        ASYNC_TEST(rest_of_a_line_whose_skip_was_cancelled_is_still_too_long),
        ASYNC_TEST(skip_that_loses_a_race_leaves_the_line),
        ASYNC_TEST(last_line_is_skipped_only_where_it_needs_no_newline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
