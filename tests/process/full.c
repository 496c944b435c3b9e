/* Pipes, sockets and terminals that are full. */
#include "fs/files.h"

#include <sys/wait.h>
#include <termios.h>

static async void fill(weft_stream *writer) {
    ssize_t count;
    while ((count = await weft_timeout(WEFT_MS(1), weft_write_some(writer, pattern(), 3000))) > 0)
        continue;
    assert_int_equal(count, -ETIMEDOUT);
}

static async void short_write_fits_a_pipe_where_a_long_one_did_not(void) {
    weft_stream *reader;
    weft_stream *writer;
    assert_int_equal(weft_pipe(&reader, &writer), 0);
    await fill(writer);
    assert_int_equal(await weft_write_some(writer, "hello", 5), 5);
    weft_close(reader);
    weft_close(writer);
}

/* The kernel reports room only once most of the buffer is free. */
static async void write_takes_the_room_that_a_reader_has_made(void) {
    weft_stream *reader;
    weft_stream *writer;
    assert_int_equal(weft_socket_pair(&reader, &writer), 0);
    await fill(writer);
    char bytes[9000];
    assert_int_equal(await weft_read(reader, bytes, sizeof bytes), sizeof bytes);
    assert_int_equal(await weft_write_some(writer, "a", 1), 1);
    assert_int_equal(await weft_write_fds(writer, "b", 1, NULL, 0), 1);
    weft_close(reader);
    weft_close(writer);
}

static bool is_raw(int fd) {
    struct termios settings;
    return tcgetattr(fd, &settings) == 0 && !(settings.c_lflag & ICANON);
}

static async void fork_leaves_the_mode_of_a_lingering_terminal(void) {
    int master;
    int slave;
    open_terminal(&master, &slave);
    weft_stream *stream = adopt(dup(slave));
    assert_int_equal(weft_terminal_set_mode(stream, WEFT_TERMINAL_RAW), 0);
    weft_append(stream, pattern(), LARGE);
    weft_close(stream);
    await poll_once();
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_true(is_raw(slave));
    close(master);
    close(slave);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(short_write_fits_a_pipe_where_a_long_one_did_not),
        FILE_TEST(write_takes_the_room_that_a_reader_has_made),
        FILE_TEST(fork_leaves_the_mode_of_a_lingering_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
