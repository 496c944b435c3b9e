/* The standard streams, whatever they are. */
#include "fs/files.h"

#include <sys/socket.h>

/* Gives `fd` the number of a standard stream, or leaves that closed if `fd` is negative. Returns
 * what `put_back` needs. */
static int stand_in(int standard, int fd) {
    fflush(NULL);
    int original = fcntl(standard, F_DUPFD_CLOEXEC, 3);
    assert_true(original >= 0);
    assert_int_equal(fd < 0 ? close(standard) : dup2(fd, standard), fd < 0 ? 0 : standard);
    return original;
}

static void put_back(int standard, int original) {
    assert_int_equal(dup2(original, standard), standard);
    close(original);
}

/* The number is borrowed only for a moment, since the test's own report needs it. */
static weft_stream *open_as(int standard, int fd) {
    static int (*const openers[])(weft_stream **) = {weft_stdin, weft_stdout, weft_stderr};
    int original = stand_in(standard, fd);
    weft_stream *stream;
    int error = openers[standard](&stream);
    int descriptor_flags = fcntl(standard, F_GETFD);
    put_back(standard, original);
    assert_int_equal(error, 0);
    assert_int_equal(descriptor_flags, 0);
    assert_int_not_equal(weft_stream_fd(stream), standard);
    assert_int_equal(fcntl(weft_stream_fd(stream), F_GETFD), FD_CLOEXEC);
    return stream;
}

/* Takes over `ours`, which is to be the standard input, and `theirs`. */
static async void check_input(int ours, int theirs) {
    int flags = fcntl(ours, F_GETFL);
    weft_stream *input = open_as(STDIN_FILENO, ours);
    assert_int_equal(weft_is_terminal(input), isatty(ours));
    char byte;
    assert_int_equal(await weft_timeout(WEFT_MS(1), weft_read(input, &byte, 1)), -ETIMEDOUT);
    assert_int_equal(write(theirs, "line\n", 5), 5);
    await expect_read(input, "line\n");
    assert_int_equal(fcntl(ours, F_GETFL), flags);
    close(theirs);
    await expect_read(input, "");
    /* One that was left in a read would hold up the exit. */
    assert_int_equal(faults.threads, 0);
    weft_close(input);
    close(ours);
}

static async void check_output(int standard, int ours, int theirs) {
    int flags = fcntl(ours, F_GETFL);
    weft_stream *output = open_as(standard, ours);
    await write_text(output, "x");
    char byte;
    assert_int_equal(read(theirs, &byte, 1), 1);
    WEFT_GROUP(writer);
    weft_spawn(&writer, weft_write(output, pattern(), LARGE));
    await poll_once();
    assert_int_equal(fcntl(ours, F_GETFL), flags);
    close(theirs);
    int error = await weft_join(&writer);
    assert_int_equal(error == -ECONNRESET ? -EPIPE : error, -EPIPE);
    weft_close(output);
    close(ours);
}

static async void they_may_be_pipes(void) {
    for (int round = 0; round < 4; round++) {
        faults.no_proc = round & 1;
        int flags = round & 2 ? O_NONBLOCK : 0;
        int ends[2];
        assert_int_equal(pipe2(ends, flags), 0);
        await check_input(ends[0], ends[1]);
        assert_int_equal(pipe2(ends, flags), 0);
        await check_output(STDOUT_FILENO, ends[1], ends[0]);
    }
}

static async void they_may_be_sockets(void) {
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    await check_input(ends[0], ends[1]);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    await check_output(STDERR_FILENO, ends[0], ends[1]);
}

static async void they_may_be_terminals(void) {
    for (int round = 0; round < 2; round++) {
        faults.no_proc = round == 1;
        int master;
        int slave;
        open_terminal(&master, &slave);
        await check_input(slave, master);
        open_terminal(&master, &slave);
        await check_output(STDOUT_FILENO, slave, master);
    }
}

static async void a_file_as_input_is_left_where_the_reading_stopped(void) {
    put_file("file", "0\none\ntwo\nthree\n");
    int fd = open("file", O_RDONLY);
    defer close(fd);
    assert_int_equal(lseek(fd, 2, SEEK_SET), 2);
    weft_stream *input = open_as(STDIN_FILENO, fd);
    char line[8];
    assert_int_equal(await weft_read_line(input, line, sizeof line), 3);
    assert_int_equal(await weft_file_seek(input, 0, SEEK_CUR, NULL), 0);
    assert_int_equal(lseek(fd, 0, SEEK_CUR), 6);
    assert_int_equal(await weft_read_line(input, line, sizeof line), 3);
    weft_close(input);
    assert_int_equal(lseek(fd, 0, SEEK_CUR), 10);
}

static async void output_and_errors_in_one_file_do_not_overwrite_each_other(void) {
    enum {
        WRITES = 200
    };
    int fd = open("file", O_WRONLY | O_CREAT, 0600);
    defer close(fd);
    weft_stream *output = open_as(STDOUT_FILENO, fd);
    defer weft_close(output);
    weft_stream *errors = open_as(STDERR_FILENO, fd);
    defer weft_close(errors);
    WEFT_GROUP(writers);
    for (int i = 0; i < WRITES; i++)
        weft_spawn(&writers, weft_write(i % 2 ? output : errors, "x", 1));
    assert_int_equal(await weft_join(&writers), 0);
    assert_int_equal(lseek(fd, 0, SEEK_END), WRITES);
}

static async void a_missing_one_is_the_null_device(void) {
    int original = stand_in(STDOUT_FILENO, -1);
    weft_stream *output;
    weft_file_status status = {0};
    int error = weft_stdout(&output);
    if (error == 0)
        error = await weft_write(output, "nowhere", 7);
    if (error == 0)
        error = await weft_file_stat(output, &status);
    weft_close(output);
    put_back(STDOUT_FILENO, original);
    assert_int_equal(error, 0);

    weft_file_status null;
    assert_int_equal(await weft_path_stat("/dev/null", &null), 0);
    assert_int_equal(status.inode, null.inode);
    assert_int_equal(status.device, null.device);
}

static async void a_file_that_took_the_number_of_a_missing_one_is_left_alone(void) {
    put_file("file", "private");
    int original = stand_in(STDIN_FILENO, -1);
    defer put_back(STDIN_FILENO, original);
    assert_int_equal(open("file", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    weft_stream *input;
    assert_int_equal(weft_stdin(&input), 0);
    defer weft_close(input);
    await expect_read(input, "");
}

static async void shutdown_ends_the_standard_output(void) {
    int ends[2];
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    defer close(ends[0]);
    fflush(stdout);
    int usual = dup(STDOUT_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    close(ends[1]);
    weft_stream *out;
    int error = weft_stdout(&out);
    if (error == 0)
        error = await weft_shutdown(out);
    char byte;
    ssize_t count = read(ends[0], &byte, 1);
    weft_close(out);
    dup2(usual, STDOUT_FILENO);
    close(usual);
    assert_int_equal(error, 0);
    assert_int_equal(count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(they_may_be_pipes),
        FILE_TEST(they_may_be_sockets),
        FILE_TEST(they_may_be_terminals),
        FILE_TEST(a_file_as_input_is_left_where_the_reading_stopped),
        FILE_TEST(output_and_errors_in_one_file_do_not_overwrite_each_other),
        FILE_TEST(a_missing_one_is_the_null_device),
        FILE_TEST(a_file_that_took_the_number_of_a_missing_one_is_left_alone),
        FILE_TEST(shutdown_ends_the_standard_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
