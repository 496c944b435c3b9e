/* Opening, reading, writing and closing files. */
#include "files.h"

#include <sys/resource.h>

static async void a_finished_write_is_visible_to_a_plain_read(void) {
    weft_stream *file = await open_file("file", O_WRONLY | O_CREAT);
    await write_text(file, "one");
    expect_file("file", "one");
    await write_text(file, " two");
    expect_file("file", "one two");
    assert_int_equal(await weft_file_close(file), 0);
}

static async void a_large_file_comes_back_whole(void) {
    weft_stream *file = await open_file("file", O_RDWR | O_CREAT);
    defer weft_close(file);
    assert_int_equal(await weft_write(file, pattern(), LARGE), 0);
    assert_int_equal(await weft_file_sync_data(file), 0);
    /* So that the reads have to wait for the disk. */
    posix_fadvise(weft_stream_fd(file), 4096, 0, POSIX_FADV_DONTNEED);
    assert_int_equal(await weft_file_seek(file, 0, SEEK_SET, NULL), 0);
    await expect_pattern(file, LARGE);
    await expect_read(file, "");
}

static async void a_file_that_grows_can_be_read_past_its_end(void) {
    weft_stream *file = await file_with("old", O_RDONLY);
    defer weft_close(file);
    await expect_read(file, "old");
    await expect_read(file, "");
    weft_stream *appender = await open_file("file", O_WRONLY | O_APPEND);
    defer weft_close(appender);
    await write_text(appender, "new");
    await expect_read(file, "new");
}

static async void a_failed_open_gives_the_systems_error(void) {
    weft_stream *file = (weft_stream *)"";
    assert_int_equal(await weft_file_open(&file, "missing", O_RDONLY, 0), -ENOENT);
    assert_null(file);
    assert_int_equal(await weft_file_open(&file, "", O_RDONLY, 0), -ENOENT);
    assert_int_equal(await weft_file_open(&file, ".", O_WRONLY, 0), -EISDIR);
    assert_int_equal(await weft_file_open(&file, ".", O_CREAT | O_EXCL, 0), -EEXIST);
    char name[5000] = "";
    memset(name, 'n', sizeof name - 1);
    assert_int_equal(await weft_file_open(&file, name, O_RDONLY, 0), -ENAMETOOLONG);
}

static async void a_new_file_has_its_permissions_and_closes_on_exec(void) {
    mode_t mask = umask(022);
    defer umask(mask);
    weft_stream *file;
    assert_int_equal(await weft_file_open(&file, "file", O_WRONLY | O_CREAT, 0762), 0);
    defer weft_close(file);
    struct stat status;
    assert_int_equal(stat("file", &status), 0);
    assert_int_equal(status.st_mode, S_IFREG | 0740);
    assert_int_equal(fcntl(weft_stream_fd(file), F_GETFD), FD_CLOEXEC);
    assert_false(fcntl(weft_stream_fd(file), F_GETFL) & O_NONBLOCK);
}

static async void a_temporary_file_is_new_and_private(void) {
    char path[] = "name-XXXXXX";
    weft_stream *file;
    assert_int_equal(await weft_file_open_temporary(&file, path), 0);
    await write_text(file, "text");
    expect_file(path, "text");
    weft_file_status status;
    assert_int_equal(await weft_file_stat(file, &status), 0);
    assert_int_equal(status.permissions, 0600);
    weft_close(file);
    char plain[] = "name";
    assert_int_equal(await weft_file_open_temporary(&file, plain), -EINVAL);
    assert_null(file);
}

static async void a_temporary_file_closes_on_exec(void) {
    char path[] = "name-XXXXXX";
    weft_stream *file;
    assert_int_equal(await weft_file_open_temporary(&file, path), 0);
    defer weft_close(file);
    assert_int_equal(fcntl(weft_stream_fd(file), F_GETFD), FD_CLOEXEC);
}

static async void offsets_leave_the_position_alone(void) {
    weft_stream *file = await file_with("abcdef", O_RDWR);
    defer weft_close(file);
    char bytes[8] = "";
    assert_int_equal(await weft_read(file, bytes, 1), 1);
    assert_int_equal(await weft_file_write_at(file, "XY", 2, 2), 0);
    assert_int_equal(await weft_file_read_at(file, bytes, 7, 3), 3);
    assert_string_equal(bytes, "Yef");
    assert_int_equal(await weft_file_read_at(file, bytes, 1, 6), 0);
    assert_int_equal(await weft_file_write_at(file, NULL, 0, 100), 0);
    await expect_read(file, "bXYef");

    assert_int_equal(await weft_file_read_at(file, bytes, 0, 0), -EINVAL);
    assert_int_equal(await weft_file_read_at(file, bytes, 1, -1), -EINVAL);
    assert_int_equal(await weft_file_write_at(file, bytes, 1, -1), -EINVAL);
    assert_int_equal(await weft_file_write_at(file, bytes, 2, INT64_MAX), -EINVAL);
}

static async void offsets_reach_past_four_gibibytes(void) {
    const int64_t far = INT64_C(5) << 30;
    weft_stream *file = await file_with("", O_RDWR);
    defer weft_close(file);
    assert_int_equal(await weft_file_write_at(file, "far", 3, far), 0);
    int64_t position;
    assert_int_equal(await weft_file_seek(file, -3, SEEK_END, &position), 0);
    assert_int_equal(position, far);
    await expect_read(file, "far");
}

static async void more_calls_than_there_are_threads_run_at_once(void) {
    enum {
        PIECE = 256
    };
    const char *bytes = pattern();
    weft_stream *file = await file_with("", O_RDWR);
    defer weft_close(file);
    WEFT_GROUP(writers);
    for (int64_t offset = LARGE - PIECE; offset >= 0; offset -= PIECE)
        weft_spawn(&writers, weft_file_write_at(file, bytes + offset, PIECE, offset));
    assert_int_equal(await weft_join(&writers), 0);
    await expect_pattern(file, LARGE);
}

static async void writes_and_seeks_go_in_the_order_they_came(void) {
    weft_stream *file = await file_with("", O_WRONLY);
    defer weft_close(file);
    WEFT_GROUP(calls);
    weft_spawn(&calls, weft_write(file, "abc", 3));
    weft_spawn(&calls, weft_write(file, "def", 3));
    weft_spawn(&calls, weft_file_seek(file, -2, SEEK_CUR, NULL));
    weft_spawn(&calls, weft_write(file, "X", 1));
    assert_int_equal(await weft_join(&calls), 0);
    expect_file("file", "abcdXf");
}

static async void pieces_are_written_in_order(void) {
    weft_stream *file = await file_with("", O_WRONLY);
    defer weft_close(file);
    const struct iovec pieces[] = {{"one", 3}, {NULL, 0}, {" two", 4}};
    assert_int_equal(await weft_writev(file, pieces, 3), 0);
    await write_text(file, "!");
    expect_file("file", "one two!");
}

static async void truncating_cuts_and_fills(void) {
    weft_stream *file = await file_with("abcdef", O_RDWR);
    defer weft_close(file);
    assert_int_equal(await weft_file_truncate(file, 2), 0);
    expect_file("file", "ab");
    assert_int_equal(await weft_file_truncate(file, 4), 0);
    char bytes[8];
    assert_int_equal(await weft_read(file, bytes, sizeof bytes), 4);
    assert_memory_equal(bytes, "ab\0\0", 4);
    assert_int_equal(await weft_file_truncate(file, -1), -EINVAL);
}

static async void the_wrong_direction_is_not_taken_for_a_close(void) {
    char byte;
    weft_stream *input = await file_with("text", O_RDONLY);
    defer weft_close(input);
    assert_int_equal(await weft_write(input, "x", 1), -ENOTSUP);
    assert_int_equal(await weft_file_write_at(input, "x", 1, 0), -ENOTSUP);
    assert_int_equal(await weft_file_truncate(input, 0), -EINVAL);
    weft_stream *output = await open_file("file", O_WRONLY);
    defer weft_close(output);
    assert_int_equal(await weft_read(output, &byte, 1), -ENOTSUP);
}

static async void a_handle_that_only_names_a_file_cannot_be_read(void) {
    char byte;
    weft_stream *name = await open_file("/dev/null", O_PATH);
    defer weft_close(name);
    assert_int_equal(await weft_read(name, &byte, 1), -ENOTSUP);
}

static async void a_shutdown_ends_only_the_writing(void) {
    weft_stream *file = await file_with("text", O_RDWR);
    defer weft_close(file);
    assert_int_equal(await weft_shutdown(file), 0);
    assert_int_equal(await weft_write(file, "x", 1), -EPIPE);
    assert_int_equal(await weft_writev(file, (struct iovec[]){{"x", 1}, {"y", 1}}, 2), -EPIPE);
    await expect_read(file, "text");
}

static async void a_folder_can_be_synced_but_not_read(void) {
    weft_stream *folder = await open_file(".", O_RDONLY);
    defer weft_close(folder);
    char byte;
    assert_int_equal(await weft_file_sync(folder), 0);
    assert_int_equal(await weft_read(folder, &byte, 1), -EISDIR);
}

static async void a_file_that_the_kernel_makes_up_is_read_to_its_end(void) {
    weft_stream *file = await open_file("/proc/self/status", O_RDONLY);
    defer weft_close(file);
    char *text;
    assert_true(await weft_read_all(file, &text, LARGE) > 0);
    defer free(text);
    assert_ptr_equal(strstr(text, "Name:"), text);
    assert_null(strstr(text + 1, "Name:"));
}

static async void a_full_device_fails_the_write_itself(void) {
    weft_stream *full = await open_file("/dev/full", O_WRONLY);
    assert_int_equal(await weft_write(full, "x", 1), -ENOSPC);
    assert_int_equal(weft_append(full, "x", 1), 0);
    assert_int_equal(await weft_flush(full), -ENOSPC);
    assert_int_equal(await weft_flush(full), -ENOSPC);
    assert_int_equal(await weft_file_close(full), -ENOSPC);
}

static async void a_file_that_ran_out_of_room_can_be_written_again(void) {
    weft_stream *file = await file_with("", O_WRONLY);
    defer weft_close(file);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max}), 0);
    int at_offset = await weft_file_write_at(file, "ABCDEF", 6, 0);
    int at_position = await weft_write(file, "abcdef", 6);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(at_offset, -EFBIG);
    assert_int_equal(at_position, -EFBIG);

    await write_text(file, "ef");
    expect_file("file", "abcdef");
}

static async void closing_reports_the_systems_error(void) {
    weft_stream *file = await file_with("", O_WRONLY);
    faults.close_error = EDQUOT;
    assert_int_equal(await weft_file_close(file), -EDQUOT);
    file = await file_with("", O_WRONLY);
    faults.close_error = EINTR;
    assert_int_equal(await weft_file_close(file), 0);
    assert_int_equal(await weft_file_close(NULL), 0);
}

static async void without_threads_an_open_fails_and_a_close_works(void) {
    faults.no_threads = true;
    put_file("file", "");
    weft_stream *file;
    assert_int_equal(await weft_file_open(&file, "file", O_RDONLY, 0), -EAGAIN);
    assert_int_equal(await weft_file_close(adopt(open("file", O_RDONLY))), 0);
}

static async void an_open_that_lacks_memory_leaves_nothing(void) {
    weft_stream *file = await file_with("", O_RDONLY);
    weft_close(file);
    faults.failing_malloc = 1;
    assert_int_equal(await weft_file_open(&file, "file", O_RDONLY, 0), -ENOMEM);
    assert_null(file);
}

static async void an_open_waits_for_a_lease_to_be_given_up(void) {
    put_file("file", "");
    weft_signals *notices;
    assert_int_equal(weft_signals_open(&notices, SIGIO), 0);
    defer weft_signals_close(notices);
    int holder = open("file", O_RDONLY);
    assert_int_equal(fcntl(holder, F_SETLEASE, F_RDLCK), 0);
    weft_stream *file;
    WEFT_GROUP(opener);
    weft_spawn(&opener, weft_file_open(&file, "file", O_WRONLY, 0));
    assert_int_equal(await weft_signals_next(notices), SIGIO);
    close(holder);
    assert_int_equal(await weft_join(&opener), 0);
    weft_close(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_finished_write_is_visible_to_a_plain_read),
        FILE_TEST(a_large_file_comes_back_whole),
        FILE_TEST(a_file_that_grows_can_be_read_past_its_end),
        FILE_TEST(a_failed_open_gives_the_systems_error),
        REAL_ONLY(DESCRIPTORS, FILE_TEST(a_new_file_has_its_permissions_and_closes_on_exec)),
        FILE_TEST(a_temporary_file_is_new_and_private),
        REAL_ONLY(DESCRIPTORS, FILE_TEST(a_temporary_file_closes_on_exec)),
        FILE_TEST(offsets_leave_the_position_alone),
        FILE_TEST(offsets_reach_past_four_gibibytes),
        FILE_TEST(more_calls_than_there_are_threads_run_at_once),
        FILE_TEST(writes_and_seeks_go_in_the_order_they_came),
        FILE_TEST(pieces_are_written_in_order),
        FILE_TEST(truncating_cuts_and_fills),
        FILE_TEST(the_wrong_direction_is_not_taken_for_a_close),
        REAL_ONLY(SPECIAL_FILES, FILE_TEST(a_handle_that_only_names_a_file_cannot_be_read)),
        FILE_TEST(a_shutdown_ends_only_the_writing),
        FILE_TEST(a_folder_can_be_synced_but_not_read),
        REAL_ONLY(SPECIAL_FILES, FILE_TEST(a_file_that_the_kernel_makes_up_is_read_to_its_end)),
        REAL_ONLY(SPECIAL_FILES, FILE_TEST(a_full_device_fails_the_write_itself)),
        REAL_ONLY(KERNEL_OPTIONS, FILE_TEST(a_file_that_ran_out_of_room_can_be_written_again)),
        REAL_ONLY(SYSTEM_CALLS, FILE_TEST(closing_reports_the_systems_error)),
        REAL_ONLY(THREADS_OR_LOOPS, FILE_TEST(without_threads_an_open_fails_and_a_close_works)),
        FILE_TEST(an_open_that_lacks_memory_leaves_nothing),
        REAL_ONLY(SIGNALS, FILE_TEST(an_open_waits_for_a_lease_to_be_given_up)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
