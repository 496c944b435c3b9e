/* Lines, records, counts, everything, and borrowed buffers. */
#include "sources.h"

#include "stream/stream.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char received[LARGE];

typedef enum way {
    LINE,
    UNTIL,
    EXACT,
    ALL,
    BORROWED,
    WAYS
} way;

/* Each way but the last is content only with all of "record\n". */
static async ssize_t read_by(way how, weft_stream *stream) {
    char *bytes = received;
    ssize_t result;
    switch (how) {
    case LINE:
        return await weft_read_line(stream, received, 64);
    case UNTIL:
        return await weft_read_until(stream, received, 64, "d\n", 2);
    case EXACT:
        return await weft_read_exact(stream, received, 7);
    case ALL:
        result = await weft_read_all(stream, &bytes, 64);
        assert_true((result >= 0) == (bytes != NULL));
        free(bytes);
        return result;
    default:
        result = await weft_read_borrowed(stream, &bytes);
        assert_true((result > 0) == (bytes != NULL));
        weft_give_back(bytes);
        return result;
    }
}

static async void read_by_into(ssize_t *result, way how, weft_stream *stream) {
    *result = PENDING;
    *result = await read_by(how, stream);
}

static async void expect_line(weft_stream *stream, size_t size, const char *expected) {
    char *line = malloc(size);
    defer free(line);
    assert_int_equal(await weft_read_line(stream, line, size), strlen(expected));
    assert_string_equal(line, expected);
}

static async void lines_are_the_same_however_the_bytes_come(void) {
    for (size_t step = 0; step < 5; step++) {
        puppet source = {.ends = true, .step = step};
        feed(&source, "one\ntwo\r\n\n\r\nlone\rreturn\r\r\n");
        weft_stream *stream = open_puppet(&source);
        defer weft_close(stream);
        await expect_line(stream, 4, "one");
        await expect_line(stream, 4, "two");
        await expect_line(stream, 1, "");
        await expect_line(stream, 1, "");
        await expect_line(stream, 13, "lone\rreturn\r");
        assert_int_equal(await read_by(LINE, stream), -EPIPE);
    }
}

static async void line_may_hold_a_nul(void) {
    puppet source = {.input = "a\0b\n", .input_size = 4};
    weft_stream *stream = open_puppet(&source);
    defer weft_close(stream);
    assert_int_equal(await read_by(LINE, stream), 3);
    assert_memory_equal(received, "a\0b", 4);
}

static async void record_over_the_limit_is_refused_at_once_and_stays(void) {
    puppet source = {0};
    feed(&source, "12345");
    weft_stream *stream = open_puppet(&source);
    defer weft_close(stream);
    char *all;
    assert_int_equal(await weft_read_line(stream, received, 5), -EMSGSIZE);
    assert_int_equal(await weft_read_until(stream, received, 3, "--", 2), -EMSGSIZE);
    assert_int_equal(await weft_read_all(stream, &all, 4), -EMSGSIZE);
    assert_null(all);
    feed(&source, "\n");
    await expect_line(stream, 6, "12345");
}

static async void endless_line_is_not_gathered(void) {
    memset(received, 'x', sizeof received);
    puppet source = {.input = received, .input_size = sizeof received};
    weft_stream *stream = open_puppet(&source);
    defer weft_close(stream);
    char line[100];
    for (int i = 0; i < 100; i++)
        assert_int_equal(await weft_read_line(stream, line, sizeof line), -EMSGSIZE);
    assert_int_equal(source.reads, 1);
}

static async void delimiter_is_found_across_reads_and_after_false_starts(void) {
    for (size_t step = 0; step < 5; step++) {
        puppet source = {.ends = true, .step = step};
        feed(&source, "xaaabaabab");
        weft_stream *stream = open_puppet(&source);
        defer weft_close(stream);
        assert_int_equal(await weft_read_until(stream, received, 2, "aab", 3), 2);
        assert_memory_equal(received, "xa", 2);
        assert_int_equal(await weft_read_until(stream, NULL, 0, "aab", 3), 0);
        assert_int_equal(await weft_read_until(stream, received, 2, "aab", 3), -EBADMSG);
        assert_int_equal(await weft_read_until(stream, received, SIZE_MAX, "b", 1), 1);
    }
}

static async void end_within_a_record_leaves_its_bytes(void) {
    for (way how = LINE; how <= EXACT; how++) {
        pair ours;
        await open_pair(&ours, IPV4);
        defer close_pair(&ours);
        deliver(&ours, "rec");
        close_peer(&ours);
        assert_int_equal(await read_by(how, ours.stream), -EBADMSG);
        assert_int_equal(await weft_read(ours.stream, received, 63), 3);
        assert_int_equal(await read_by(how, ours.stream), -EPIPE);
    }
}

static async void reset_is_no_end(void) {
    for (way how = LINE; how <= ALL; how++) {
        pair ours;
        await open_pair(&ours, IPV4);
        defer close_pair(&ours);
        deliver(&ours, "rec");
        reset_peer(&ours);
        assert_int_equal(await read_by(how, ours.stream), -ECONNRESET);
        await expect_input(ours.stream, "rec");
        assert_int_equal(await read_by(BORROWED, ours.stream), -ECONNRESET);
    }
}

static async void failure_of_the_stream_does_not_pass_for_a_verdict_on_the_record(void) {
    static const int errors[] = {-EPIPE, -EBADMSG, -EMSGSIZE};
    for (size_t i = 0; i < 3; i++) {
        puppet source = {.ends = true, .error = errors[i]};
        weft_stream *stream = open_puppet(&source);
        defer weft_close(stream);
        for (way how = LINE; how <= ALL; how++)
            assert_int_equal(await read_by(how, stream), -EIO);
    }
}

static async void bad_sizes_are_refused(void) {
    puppet source = {0};
    weft_stream *stream = open_puppet(&source);
    defer weft_close(stream);
    assert_int_equal(await weft_read_line(stream, received, 0), -EINVAL);
    assert_int_equal(await weft_read_until(stream, received, 8, "", 0), -EINVAL);
    assert_int_equal(await weft_read_until(stream, received, 8, pattern(), 129), -EINVAL);
    assert_int_equal(await weft_read_exact(stream, NULL, 0), 0);
    assert_int_equal(source.reads, 0);
}

static async void write_and_close(weft_stream *stream, const char *bytes, size_t size) {
    assert_int_equal(await weft_write(stream, bytes, size), 0);
    weft_close(stream);
}

static async void large_records_come_whole_from_a_pipe(void) {
    weft_stream *reader;
    weft_stream *writer;
    assert_int_equal(weft_pipe(&reader, &writer), 0);
    defer weft_close(reader);
    const char *sent = pattern();
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, write_and_close(writer, sent, LARGE));
    assert_int_equal(await weft_read_exact(reader, received, LARGE / 2), 0);
    assert_memory_equal(received, sent, LARGE / 2);
    char *rest;
    assert_int_equal(await weft_read_all(reader, &rest, LARGE / 2), LARGE / 2);
    defer free(rest);
    assert_memory_equal(rest, sent + LARGE / 2, LARGE / 2);
    assert_int_equal(rest[LARGE / 2], '\0');
}

static async void file_gives_lines_and_then_an_empty_string(void) {
    weft_stream *file = await open_file_with("one\ntwo\n", 8);
    defer weft_close(file);
    await expect_line(file, 8, "one");
    await expect_line(file, 8, "two");
    char *rest;
    assert_int_equal(await weft_read_all(file, &rest, 0), 0);
    assert_string_equal(rest, "");
    free(rest);
}

static async void cancelled_read_leaves_what_had_come(void) {
    for (way how = LINE; how <= ALL; how++) {
        pair ours;
        await open_pair(&ours, IPV4);
        defer close_pair(&ours);
        deliver(&ours, "rec");
        assert_int_equal(await weft_timeout(0, read_by(how, ours.stream)), -ETIMEDOUT);
        assert_non_null(ours.stream->input);
        deliver(&ours, "ord\n");
        await expect_line(ours.stream, 8, "record");
    }
}

static async void cancelled_task_gets_nothing_that_is_buffered(void) {
    puppet source = {.ends = true};
    feed(&source, ">record\n");
    weft_stream *stream = open_puppet(&source);
    defer weft_close(stream);
    await expect_input(stream, ">");
    {
        WEFT_SCOPE(scope);
        weft_scope_cancel(&scope);
        for (way how = LINE; how < WAYS; how++)
            assert_int_equal(await read_by(how, stream), -ECANCELED);
        assert_int_equal(await weft_read(stream, received, 8), -ECANCELED);
    }
    await expect_input(stream, "record\n");
}

static async void close_ends_the_reader_and_those_behind_it(void) {
    for (way how = LINE; how < WAYS; how++) {
        pair ours;
        await open_pair(&ours, IPV4);
        defer close_pair(&ours);
        if (how != BORROWED)
            deliver(&ours, "rec");
        ssize_t results[2];
        WEFT_GROUP(readers);
        for (int i = 0; i < 2; i++)
            weft_spawn(&readers, read_by_into(&results[i], how, ours.stream));
        await poll_once();
        close_stream(&ours);
        await weft_join(&readers);
        assert_int_equal(results[0], -EBADF);
        assert_int_equal(results[1], -EBADF);
    }
}

static async void later_reader_takes_nothing_from_a_record_that_is_gathering(void) {
    puppet source = {0};
    feed(&source, "rec");
    weft_stream *stream = open_puppet(&source);
    defer weft_close(stream);
    ssize_t line;
    reading next;
    WEFT_GROUP(readers);
    weft_spawn(&readers, read_by_into(&line, LINE, stream));
    weft_spawn(&readers, read_into(&next, stream, 8));
    await poll_once();
    feed(&source, "ord\nnext");
    await weft_join(&readers);
    assert_string_equal(received, "record");
    assert_string_equal(next.bytes, "next");
}

static async void note_run(bool *has_run) {
    *has_run = true;
}

static async void reader_that_never_waits_gives_way(void) {
    const char *bytes = pattern();
    /* Many records from one read, and one record from many. */
    for (size_t step = 0; step < 2; step++) {
        puppet source = {.input = bytes, .input_size = LARGE, .step = step};
        weft_stream *stream = open_puppet(&source);
        defer weft_close(stream);
        bool other_ran = false;
        WEFT_GROUP(others);
        weft_spawn(&others, note_run(&other_ran));
        size_t size = step == 0 ? 1 : 1000;
        for (size_t total = 0; total < 1000; total += size)
            assert_int_equal(await weft_read_exact(stream, received, size), 0);
        assert_true(other_ran);
    }
}

static async void lack_of_memory_loses_no_byte(void) {
    const char *bytes = pattern();
    int failures = 0;
    for (int number = 1; number < 10; number++) {
        puppet source = {.input = bytes, .input_size = 100000, .ends = true};
        weft_stream *stream = open_puppet(&source);
        defer weft_close(stream);
        char *all;
        fail_allocation(number);
        ssize_t result = await weft_read_all(stream, &all, LARGE);
        fail_allocation(0);
        if (result == -ENOMEM) {
            failures++;
            result = await weft_read_all(stream, &all, LARGE);
        }
        assert_int_equal(result, 100000);
        assert_memory_equal(all, bytes, 100000);
        free(all);
    }
    assert_true(failures >= 3);
}

static async void borrower_holds_no_buffer_while_it_waits(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    for (int round = 0; round < 3; round++) {
        ssize_t result;
        WEFT_GROUP(readers);
        weft_spawn(&readers, read_by_into(&result, BORROWED, ours.stream));
        await poll_once();
        assert_int_equal(result, PENDING);
        assert_null(ours.stream->input);
        deliver(&ours, "abc");
        await weft_join(&readers);
        assert_int_equal(result, 3);
    }
    close_peer(&ours);
    assert_int_equal(await read_by(BORROWED, ours.stream), 0);
}

/* It borrows more than a loop keeps spare, and leaves the last to the caller. */
static async void borrow_many(char **last) {
    puppet source = {0};
    weft_stream *stream = open_puppet(&source);
    defer weft_close(stream);
    char *lent[40];
    for (int i = 0; i < 40; i++) {
        feed(&source, "head\nrest");
        await expect_line(stream, 8, "head");
        assert_int_equal(await weft_read_borrowed(stream, &lent[i]), 4);
        lent[i][0] = (char)i;
    }
    for (int i = 0; i < 39; i++) {
        assert_int_equal(lent[i][0], i);
        weft_give_back(lent[i]);
    }
    *last = lent[39];
}

static void *give_back(void *bytes) {
    weft_give_back(bytes);
    return NULL;
}

static void borrowed_bytes_outlive_their_stream_and_loop(void **state) {
    (void)state;
    char *last;
    assert_int_equal(weft_run(borrow_many(&last)), 0);
    assert_memory_equal(last + 1, "est", 3);
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, give_back, last), 0);
    assert_int_equal(pthread_join(other, NULL), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(lines_are_the_same_however_the_bytes_come),
        ASYNC_TEST(line_may_hold_a_nul),
        ASYNC_TEST(record_over_the_limit_is_refused_at_once_and_stays),
        ASYNC_TEST(endless_line_is_not_gathered),
        ASYNC_TEST(delimiter_is_found_across_reads_and_after_false_starts),
        ASYNC_TEST(end_within_a_record_leaves_its_bytes),
        ASYNC_TEST(reset_is_no_end),
        ASYNC_TEST(failure_of_the_stream_does_not_pass_for_a_verdict_on_the_record),
        ASYNC_TEST(bad_sizes_are_refused),
        ASYNC_TEST(large_records_come_whole_from_a_pipe),
        ASYNC_TEST(file_gives_lines_and_then_an_empty_string),
        ASYNC_TEST(cancelled_read_leaves_what_had_come),
        ASYNC_TEST(cancelled_task_gets_nothing_that_is_buffered),
        ASYNC_TEST(close_ends_the_reader_and_those_behind_it),
        ASYNC_TEST(later_reader_takes_nothing_from_a_record_that_is_gathering),
        ASYNC_TEST(reader_that_never_waits_gives_way),
        ASYNC_TEST(lack_of_memory_loses_no_byte),
        ASYNC_TEST(borrower_holds_no_buffer_while_it_waits),
        PLAIN_TEST(borrowed_bytes_outlive_their_stream_and_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
