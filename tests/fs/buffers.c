/* How a file's position, offsets, sync and close go with the bytes that its stream has buffered. */
#include "files.h"

static async void expect_line(weft_stream *file, const char *text) {
    char line[32];
    assert_int_equal(await weft_read_line(file, line, sizeof line), strlen(text));
    assert_string_equal(line, text);
}

static async void what_was_read_ahead_does_not_count_for_the_position(void) {
    weft_stream *file = await file_with("one\ntwo\nthree\n", O_RDONLY);
    defer weft_close(file);
    await expect_line(file, "one");
    int64_t position;
    assert_int_equal(await weft_file_seek(file, 0, SEEK_CUR, &position), 0);
    assert_int_equal(position, 4);
    await expect_line(file, "two");
    assert_int_equal(await weft_file_seek(file, 1, SEEK_SET, NULL), 0);
    await expect_line(file, "ne");
}

static async void a_failed_seek_keeps_the_input(void) {
    weft_stream *file = await file_with("one\ntwo\n", O_RDONLY);
    defer weft_close(file);
    await expect_line(file, "one");
    int64_t position = -1;
    assert_int_equal(await weft_file_seek(file, -5, SEEK_CUR, &position), -EINVAL);
    assert_int_equal(await weft_file_seek(file, INT64_MIN, SEEK_CUR, &position), -EINVAL);
    assert_int_equal(await weft_file_seek(file, 0, 99, &position), -EINVAL);
    assert_int_equal(position, -1);
    await expect_line(file, "two");
}

static async void a_seek_forgets_the_end_that_a_select_found(void) {
    weft_stream *file = await file_with("text", O_RDONLY);
    defer weft_close(file);
    await expect_read(file, "text");
    char byte;
    size_t count;
    size_t chosen;
    weft_arm arms[] = {weft_on_read(file, &byte, 1, &count), weft_on_default()};
    assert_int_equal(await weft_select(&chosen, arms, 2), 0);
    assert_int_equal(chosen, 1);
    assert_int_equal(await weft_file_seek(file, 0, SEEK_SET, NULL), 0);
    await expect_read(file, "text");
}

static async void a_write_lands_after_the_last_byte_that_was_taken(void) {
    weft_stream *file = await file_with("one\ntwo\nthree\nfour\n", O_RDWR);
    defer weft_close(file);
    await expect_line(file, "one");
    await write_text(file, "TWO\n");
    await expect_line(file, "three");
    assert_int_equal(weft_append(file, "FO", 2), 0);
    assert_int_equal(await weft_flush(file), 0);
    await expect_line(file, "ur");
    expect_file("file", "one\nTWO\nthree\nFOur\n");
}

static async void every_file_call_flushes_first(void) {
    weft_stream *file = await file_with("", O_RDWR);
    weft_append(file, "a", 1);
    assert_int_equal(await weft_file_sync(file), 0);
    expect_file("file", "a");
    weft_append(file, "b", 1);
    assert_int_equal(await weft_file_write_at(file, "B", 1, 1), 0);
    weft_append(file, "c", 1);
    char bytes[8] = "";
    assert_int_equal(await weft_file_read_at(file, bytes, 7, 0), 3);
    assert_string_equal(bytes, "aBc");
    weft_append(file, "d", 1);
    weft_file_status status;
    assert_int_equal(await weft_file_stat(file, &status), 0);
    assert_int_equal(status.size, 4);
    weft_append(file, "ef", 2);
    assert_int_equal(await weft_file_truncate(file, 5), 0);
    expect_file("file", "aBcde");
    assert_int_equal(await weft_file_seek(file, 0, SEEK_END, NULL), 0);
    weft_append(file, "g", 1);
    assert_int_equal(await weft_file_seek(file, 0, SEEK_SET, NULL), 0);
    weft_append(file, "A", 1);
    assert_int_equal(await weft_file_close(file), 0);
    expect_file("file", "ABcdeg");
}

static async void a_failed_append_is_reported_once_more(void) {
    weft_stream *file = await file_with("", O_WRONLY);
    faults.failing_malloc = 1;
    assert_int_equal(weft_append(file, pattern(), LARGE), -ENOMEM);
    assert_int_equal(weft_append(file, "after a hole", 12), -ENOMEM);
    assert_int_equal(await weft_file_sync(file), -ENOMEM);
    await write_text(file, "again");
    faults.failing_malloc = 1;
    assert_int_equal(weft_append(file, pattern(), LARGE), -ENOMEM);
    assert_int_equal(await weft_file_close(file), -ENOMEM);
    expect_file("file", "again");
}

static async void a_cancelled_close_still_writes(void) {
    weft_stream *file = await file_with("", O_WRONLY);
    weft_append(file, "kept", 4);
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(await weft_file_close(file), 0);
    expect_file("file", "kept");
}

static async void a_deferred_close_flushes_in_a_cancelled_task(void) {
    WEFT_SCOPE(scope);
    {
        weft_stream *file = await file_with("", O_WRONLY);
        defer await weft_file_close(file);
        weft_append(file, "kept", 4);
        weft_scope_cancel(&scope);
    }
    expect_file("file", "kept");
}

static async void closing_flushes_a_stream_of_any_kind(void) {
    weft_stream *reader;
    weft_stream *writer;
    assert_int_equal(weft_pipe(&reader, &writer), 0);
    defer weft_close(reader);
    weft_append(writer, "last", 4);
    assert_int_equal(await weft_file_close(writer), 0);
    await expect_read(reader, "last");
    await expect_read(reader, "");
}

static async void a_copy_goes_on_from_where_the_reads_stopped(void) {
    weft_stream *from = await file_with("head\nbody", O_RDONLY);
    defer weft_close(from);
    weft_stream *to = await open_file("copy", O_WRONLY | O_CREAT);
    defer weft_close(to);
    await expect_line(from, "head");
    assert_int_equal(await weft_copy(to, from), 4);
    expect_file("copy", "body");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(what_was_read_ahead_does_not_count_for_the_position),
        FILE_TEST(a_failed_seek_keeps_the_input),
        FILE_TEST(a_seek_forgets_the_end_that_a_select_found),
        FILE_TEST(a_write_lands_after_the_last_byte_that_was_taken),
        FILE_TEST(every_file_call_flushes_first),
        FILE_TEST(a_failed_append_is_reported_once_more),
        FILE_TEST(a_cancelled_close_still_writes),
        FILE_TEST(a_deferred_close_flushes_in_a_cancelled_task),
        FILE_TEST(closing_flushes_a_stream_of_any_kind),
        FILE_TEST(a_copy_goes_on_from_where_the_reads_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
