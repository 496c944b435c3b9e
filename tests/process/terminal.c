/* Terminals, on both sides of a pseudo-terminal. */
#include "fs/files.h"

#include <pthread.h>
#include <sys/ioctl.h>
#include <termios.h>

typedef struct terminal {
    weft_stream *master;
    weft_stream *slave;
} terminal;

static terminal new_terminal(weft_terminal_mode mode) {
    int master;
    int slave;
    open_terminal(&master, &slave);
    terminal self = {adopt(master), adopt(slave)};
    assert_int_equal(weft_terminal_set_mode(self.slave, mode), 0);
    return self;
}

static void close_terminal(const terminal *self) {
    weft_close(self->slave);
    weft_close(self->master);
}

static async void expect_text(weft_stream *stream, const char *text) {
    char found[32] = "";
    assert_int_equal(await weft_read_exact(stream, found, strlen(text)), 0);
    assert_string_equal(found, text);
}

static async void lines_that_share_one_event_all_arrive(void) {
    terminal both = new_terminal(WEFT_TERMINAL_NORMAL);
    defer close_terminal(&both);
    WEFT_GROUP(first);
    weft_spawn(&first, expect_read(both.slave, "one\n"));
    await poll_once();
    /* Control-D is an end after which the terminal goes on. */
    await write_text(both.master, "one\ntwo\n\4three\n");
    assert_int_equal(await weft_join(&first), 0);
    await expect_read(both.slave, "two\n");
    await expect_read(both.slave, "");
    await expect_read(both.slave, "three\n");
}

static async void write_and_close(weft_stream *stream, size_t size) {
    assert_int_equal(await weft_write(stream, pattern(), size), 0);
    weft_close(stream);
}

static async void the_master_gets_every_byte_and_then_the_end(void) {
    terminal both = new_terminal(WEFT_TERMINAL_NORMAL);
    defer weft_close(both.master);
    assert_int_equal(weft_terminal_set_mode(both.master, WEFT_TERMINAL_BINARY), 0);
    WEFT_GROUP(writer);
    weft_spawn(&writer, write_and_close(both.slave, LARGE / 4));
    await expect_pattern(both.master, LARGE / 4);
    await expect_read(both.master, "");
    assert_int_equal(await weft_write(both.master, "x", 1), -EPIPE);
}

static async void a_hang_up_wakes_a_reader_and_a_writer_on_either_side(void) {
    for (int side = 0; side < 2; side++) {
        terminal both = new_terminal(WEFT_TERMINAL_NORMAL);
        weft_stream *staying = side ? both.master : both.slave;
        assert_int_equal(weft_terminal_set_mode(staying, WEFT_TERMINAL_BINARY), 0);
        WEFT_GROUP(calls);
        weft_spawn(&calls, expect_read(staying, ""));
        weft_spawn(&calls, weft_write(staying, pattern(), LARGE));
        await poll_once();
        weft_close(side ? both.slave : both.master);
        assert_int_equal(await weft_join(&calls), -EPIPE);
        weft_close(staying);
    }
}

static async void a_blocking_terminal_keeps_its_flags_and_never_blocks_the_loop(void) {
    for (int round = 0; round < 2; round++) {
        faults.no_proc = round == 1;
        int kept[2];
        open_terminal(&kept[0], &kept[1]);
        terminal both = {adopt(dup(kept[0])), adopt(dup(kept[1]))};
        defer close_terminal(&both);
        assert_int_equal(weft_terminal_set_mode(both.slave, WEFT_TERMINAL_BINARY), 0);
        for (int side = 0; side < 2; side++) {
            WEFT_GROUP(writer);
            weft_spawn(&writer, weft_write(side ? both.master : both.slave, pattern(), LARGE / 8));
            await expect_pattern(side ? both.slave : both.master, LARGE / 8);
            assert_int_equal(await weft_join(&writer), 0);
            assert_false(fcntl(kept[side], F_GETFL) & O_NONBLOCK);
            close(kept[side]);
        }
    }
}

static async void raw_mode_gives_each_key_with_no_echo(void) {
    terminal both = new_terminal(WEFT_TERMINAL_RAW);
    defer close_terminal(&both);
    await write_text(both.master, "\3");
    await expect_read(both.slave, "\3");
    await write_text(both.slave, "raw\n");
    await expect_text(both.master, "raw\r\n");
    assert_int_equal(weft_terminal_set_mode(both.slave, WEFT_TERMINAL_BINARY), 0);
    await write_text(both.slave, "\nbinary");
    await expect_text(both.master, "\nbinary");
}

static async void closing_restores_the_mode(void) {
    int master;
    int slave;
    open_terminal(&master, &slave);
    defer close(master);
    defer close(slave);
    struct termios before;
    struct termios after;
    assert_int_equal(tcgetattr(slave, &before), 0);
    weft_stream *stream = await open_file(ptsname(master), O_RDWR);
    assert_int_equal(weft_terminal_set_mode(stream, WEFT_TERMINAL_RAW), 0);
    assert_int_equal(weft_terminal_set_mode(stream, WEFT_TERMINAL_BINARY), 0);
    assert_int_equal(weft_terminal_set_mode(stream, (weft_terminal_mode)3), -EINVAL);
    weft_close(stream);
    assert_int_equal(tcgetattr(slave, &after), 0);
    assert_int_equal(after.c_iflag, before.c_iflag);
    assert_int_equal(after.c_oflag, before.c_oflag);
    assert_int_equal(after.c_lflag, before.c_lflag);
}

static weft_terminal_mode mode_of(int fd) {
    struct termios settings;
    assert_int_equal(tcgetattr(fd, &settings), 0);
    if (settings.c_lflag & ECHO)
        return WEFT_TERMINAL_NORMAL;
    return settings.c_oflag & OPOST ? WEFT_TERMINAL_RAW : WEFT_TERMINAL_BINARY;
}

static async void streams_of_one_terminal_restore_it_in_any_order(void) {
    static const weft_terminal_mode modes[] = {WEFT_TERMINAL_BINARY, WEFT_TERMINAL_RAW};
    terminal bystander = new_terminal(WEFT_TERMINAL_BINARY);
    defer close_terminal(&bystander);
    int ends[2];
    open_terminal(&ends[0], &ends[1]);
    for (int round = 0; round < 4; round++) {
        weft_stream *streams[] = {adopt(dup(ends[round / 2])), adopt(dup(ends[1]))};
        for (int i = 0; i < 2; i++) {
            assert_int_equal(weft_terminal_set_mode(streams[i], modes[i]), 0);
            assert_int_equal(mode_of(ends[1]), modes[i]);
        }
        int last = round % 2;
        weft_close(streams[!last]);
        assert_int_equal(mode_of(ends[1]), modes[last]);
        weft_close(streams[last]);
        assert_int_equal(mode_of(ends[1]), WEFT_TERMINAL_NORMAL);
    }
    assert_int_equal(close(ends[0]) | close(ends[1]), 0);
}

/* Returns NULL if it failed. */
static void *toggle_mode(void *fd) {
    weft_stream *stream;
    int error = weft_stream_from_fd(&stream, dup(*(int *)fd));
    for (int i = 0; error == 0 && i < 500; i++)
        error = weft_terminal_set_mode(stream, (weft_terminal_mode)(i % 3));
    weft_close(stream);
    return error == 0 ? fd : NULL;
}

static async void streams_on_several_threads_restore_the_terminal(void) {
    int ends[2];
    open_terminal(&ends[0], &ends[1]);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, toggle_mode, &ends[1]), 0);
    for (int i = 0; i < 3; i++) {
        void *outcome;
        assert_int_equal(pthread_join(threads[i], &outcome), 0);
        assert_non_null(outcome);
    }
    assert_int_equal(mode_of(ends[1]), WEFT_TERMINAL_NORMAL);
    assert_int_equal(close(ends[0]) | close(ends[1]), 0);
}

static async void only_a_terminal_has_a_size_and_a_mode(void) {
    terminal both = new_terminal(WEFT_TERMINAL_NORMAL);
    defer weft_close(both.slave);
    assert_true(weft_is_terminal(both.master));
    struct winsize size = {.ws_row = 24, .ws_col = 80};
    assert_int_equal(ioctl(weft_stream_fd(both.master), TIOCSWINSZ, &size), 0);
    int columns;
    int rows;
    assert_int_equal(weft_terminal_size(both.slave, &columns, &rows), 0);
    assert_int_equal(columns, 80);
    assert_int_equal(rows, 24);
    weft_close(both.master);
    assert_int_equal(weft_terminal_size(both.slave, &columns, &rows), -EIO);

    weft_stream *null = await open_file("/dev/null", O_RDWR);
    defer weft_close(null);
    assert_false(weft_is_terminal(null));
    assert_int_equal(weft_terminal_size(null, &columns, &rows), -ENOTTY);
    assert_int_equal(weft_terminal_set_mode(null, WEFT_TERMINAL_RAW), -ENOTTY);
}

static async void last_line_needs_no_newline_and_no_further_end(void) {
    int master, slave;
    open_terminal(&master, &slave);
    defer close(master);
    weft_stream *typed = adopt(slave);
    defer weft_close(typed);
    assert_int_equal(write(master, "last\004\004", 6), 6);
    char line[8];
    assert_int_equal(await weft_read_line(typed, line, sizeof line), 4);
    assert_string_equal(line, "last");
    assert_int_equal(await weft_read_line(typed, line, sizeof line), -EPIPE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(lines_that_share_one_event_all_arrive),
        FILE_TEST(the_master_gets_every_byte_and_then_the_end),
        FILE_TEST(a_hang_up_wakes_a_reader_and_a_writer_on_either_side),
        FILE_TEST(a_blocking_terminal_keeps_its_flags_and_never_blocks_the_loop),
        FILE_TEST(raw_mode_gives_each_key_with_no_echo),
        FILE_TEST(closing_restores_the_mode),
        FILE_TEST(streams_of_one_terminal_restore_it_in_any_order),
        FILE_TEST(streams_on_several_threads_restore_the_terminal),
        FILE_TEST(only_a_terminal_has_a_size_and_a_mode),
        FILE_TEST(last_line_needs_no_newline_and_no_further_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
