/* Copying one stream to another. */
#include "sources.h"

#include "stream/stream.h"
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static char received[LARGE + 1];

static async void copy_into(ssize_t *result, weft_stream *to, weft_stream *from) {
    *result = PENDING;
    *result = await weft_copy(to, from);
}

static async void copy_and_shut(weft_stream *to, weft_stream *from) {
    assert_int_equal(await weft_copy(to, from), LARGE);
    assert_int_equal(await weft_shutdown(to), 0);
}

static async void file_goes_through_a_pipe_to_a_socket(void) {
    weft_stream *file = await open_file_with(pattern(), LARGE);
    defer weft_close(file);
    weft_stream *reader;
    weft_stream *writer;
    assert_int_equal(weft_pipe(&reader, &writer), 0);
    defer weft_close(reader);
    defer weft_close(writer);
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    WEFT_GROUP(copies);
    weft_spawn(&copies, copy_and_shut(writer, file));
    weft_spawn(&copies, copy_and_shut(ours.stream, reader));
    assert_int_equal(await drain(&ours, received, LARGE + 1), LARGE);
    await weft_join(&copies);
    assert_memory_equal(received, pattern(), LARGE);
}

static async void buffered_bytes_of_both_sides_go_first(void) {
    puppet source = {.ends = true};
    puppet sink = {.output = received, .room = 100};
    weft_stream *from = open_puppet(&source);
    defer weft_close(from);
    weft_stream *to = open_puppet(&sink);
    defer weft_close(to);
    feed(&source, "head:body");
    await expect_input(from, "head:");
    feed(&source, "+more");
    weft_append(to, "new:", 4);
    assert_int_equal(await weft_copy(to, from), 9);
    assert_memory_equal(received, "new:body+more", 13);
    assert_int_equal(sink.shutdowns, 0);
}

static async void copy_to_itself_echoes_and_holds_no_buffer_while_idle(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    ssize_t result;
    WEFT_GROUP(copies);
    weft_spawn(&copies, copy_into(&result, ours.stream, ours.stream));
    assert_int_equal(sys.write(ours.peer, "x", 1), 1);
    await expect_at_peer(&ours, "x");
    await poll_once();
    assert_null(ours.stream->input);
    assert_int_equal(sys.shutdown(ours.peer, SHUT_WR), 0);
    await weft_join(&copies);
    assert_int_equal(result, 1);
}

static async void cancelled_copies_lose_and_repeat_no_byte(void) {
    puppet source = {.input = pattern(), .input_size = LARGE, .ends = true, .step = 9973};
    weft_stream *from = open_puppet(&source);
    defer weft_close(from);
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    size_t arrived = 0;
    int cancels = 0;
    for (ssize_t result; (result = await weft_timeout(0, weft_copy(ours.stream, from))) < 0;) {
        assert_int_equal(result, -ETIMEDOUT);
        cancels++;
        ssize_t count = sys.recv(ours.peer, received + arrived, LARGE - arrived, MSG_DONTWAIT);
        arrived += count > 0 ? (size_t)count : 0;
    }
    assert_int_equal(await weft_shutdown(ours.stream), 0);
    assert_int_equal(await drain(&ours, received + arrived, LARGE + 1 - arrived), LARGE - arrived);
    assert_memory_equal(received, pattern(), LARGE);
    assert_true(cancels > 0);
}

static async void failed_write_leaves_the_bytes_in_the_source(void) {
    puppet source = {0};
    feed(&source, "kept");
    weft_stream *from = open_puppet(&source);
    defer weft_close(from);
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    close_peer(&ours);
    assert_int_equal(await weft_copy(ours.stream, from), -EPIPE);
    await expect_input(from, "kept");
}

static async void broken_source_is_no_clean_end(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    puppet sink = {.output = received, .room = 100};
    weft_stream *to = open_puppet(&sink);
    defer weft_close(to);
    deliver(&ours, "part");
    reset_peer(&ours);
    assert_int_equal(await weft_copy(to, ours.stream), -ECONNRESET);
    assert_int_equal(sink.written, 4);
}

static async void closing_either_stream_ends_a_wait_for_either(void) {
    for (int round = 0; round < 4; round++) {
        pair ends[2];
        for (int i = 0; i < 2; i++)
            await open_pair(&ends[i], LOCAL);
        if (round / 2) {
            fill_connection(&ends[1]);
            deliver(&ends[0], "stuck");
        }
        ssize_t result;
        WEFT_GROUP(copies);
        weft_spawn(&copies, copy_into(&result, ends[1].stream, ends[0].stream));
        await poll_once();
        assert_int_equal(result, PENDING);
        close_stream(&ends[round % 2]);
        await weft_join(&copies);
        assert_int_equal(result, -EBADF);
        if (round == 0)
            assert_int_equal(await weft_write(ends[1].stream, "x", 1), 0);
        if (round == 3)
            await expect_input(ends[0].stream, "stuck");
        for (int i = 0; i < 2; i++)
            close_pair(&ends[i]);
    }
}

static async void other_writers_wait_for_the_copy(void) {
    puppet source = {0};
    puppet sink = {.output = received, .room = 100};
    weft_stream *from = open_puppet(&source);
    defer weft_close(from);
    weft_stream *to = open_puppet(&sink);
    defer weft_close(to);
    ssize_t copied;
    int written;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, copy_into(&copied, to, from));
    weft_spawn(&tasks, write_into(&written, to, "!", 1));
    await poll_once();
    source.ends = true;
    feed(&source, "copy");
    await weft_join(&tasks);
    assert_memory_equal(received, "copy!", 5);
}

static async void copy_that_never_waits_can_time_out(void) {
    puppet source = {.input = pattern(), .input_size = LARGE, .ends = true, .step = 1};
    puppet sink = {.output = received, .room = LARGE};
    weft_stream *from = open_puppet(&source);
    defer weft_close(from);
    weft_stream *to = open_puppet(&sink);
    defer weft_close(to);
    assert_int_equal(await weft_timeout(0, weft_copy(to, from)), -ETIMEDOUT);
}

static async void limited_copy_leaves_the_rest_and_counts_on_a_cancel(void) {
    puppet source = {0};
    puppet sink = {.output = received, .room = 6};
    weft_stream *from = open_puppet(&source);
    defer weft_close(from);
    weft_stream *to = open_puppet(&sink);
    defer weft_close(to);
    assert_int_equal(await weft_copy_up_to(to, from, 0, NULL), 0);
    assert_int_equal(source.reads, 0);

    feed(&source, "bodyrest!");
    size_t copied;
    assert_int_equal(await weft_copy_up_to(to, from, 4, &copied), 4);
    assert_int_equal(copied, 4);
    assert_int_equal(await weft_timeout(WEFT_MS(1), weft_copy_up_to(to, from, 4, &copied)),
                     -ETIMEDOUT);
    assert_int_equal(copied, 2);

    make_room(&sink, 10);
    source.ends = true;
    assert_int_equal(await weft_copy_up_to(to, from, SIZE_MAX, &copied), 3);
    assert_int_equal(sink.written, 9);
    assert_memory_equal(received, "bodyrest!", 9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(file_goes_through_a_pipe_to_a_socket),
        ASYNC_TEST(buffered_bytes_of_both_sides_go_first),
        ASYNC_TEST(copy_to_itself_echoes_and_holds_no_buffer_while_idle),
        ASYNC_TEST(cancelled_copies_lose_and_repeat_no_byte),
        ASYNC_TEST(failed_write_leaves_the_bytes_in_the_source),
        ASYNC_TEST(broken_source_is_no_clean_end),
        ASYNC_TEST(closing_either_stream_ends_a_wait_for_either),
        ASYNC_TEST(limited_copy_leaves_the_rest_and_counts_on_a_cancel),
        ASYNC_TEST(other_writers_wait_for_the_copy),
        ASYNC_TEST(copy_that_never_waits_can_time_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
