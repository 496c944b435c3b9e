/* Pipes, FIFOs, and streams of other descriptors. */
#include "fs/files.h"

#include <sys/eventfd.h>
#include <sys/socket.h>

typedef struct both_ends {
    weft_stream *reader;
    weft_stream *writer;
} both_ends;

static both_ends new_pipe(void) {
    both_ends ends;
    assert_int_equal(weft_pipe(&ends.reader, &ends.writer), 0);
    return ends;
}

static void close_ends(const both_ends *ends) {
    weft_close(ends->reader);
    weft_close(ends->writer);
}

static async void pass_more_than_fits(const both_ends *ends) {
    WEFT_GROUP(writer);
    weft_spawn(&writer, weft_write(ends->writer, pattern(), LARGE));
    await expect_pattern(ends->reader, LARGE);
    assert_int_equal(await weft_join(&writer), 0);
}

static async void a_pipe_carries_its_bytes_and_then_the_end(void) {
    both_ends ends = new_pipe();
    defer close_ends(&ends);
    await pass_more_than_fits(&ends);
    await write_text(ends.writer, "last");
    assert_int_equal(await weft_shutdown(ends.writer), 0);
    await expect_read(ends.reader, "last");
    await expect_read(ends.reader, "");
    assert_int_equal(await weft_write(ends.writer, "x", 1), -EPIPE);
    assert_int_equal(await weft_shutdown(ends.writer), 0);
    assert_int_equal(weft_stream_fd(ends.writer), -ENOTSUP);
}

static async void both_ends_close_on_exec(void) {
    both_ends ends = new_pipe();
    defer close_ends(&ends);
    assert_int_equal(fcntl(weft_stream_fd(ends.reader), F_GETFD), FD_CLOEXEC);
    assert_int_equal(fcntl(weft_stream_fd(ends.writer), F_GETFD), FD_CLOEXEC);
}

static async void an_end_refuses_what_it_cannot_do(void) {
    both_ends ends = new_pipe();
    defer close_ends(&ends);
    char byte;
    assert_int_equal(await weft_read(ends.writer, &byte, 1), -ENOTSUP);
    assert_int_equal(await weft_write(ends.reader, "x", 1), -ENOTSUP);
    assert_int_equal(await weft_shutdown(ends.reader), -ENOTSUP);
    assert_int_equal(await weft_file_read_at(ends.reader, &byte, 1, 0), -ESPIPE);
    assert_int_equal(await weft_file_write_at(ends.writer, "x", 1, 0), -ESPIPE);
    assert_int_equal(await weft_file_seek(ends.reader, 0, SEEK_SET, NULL), -ESPIPE);
    assert_int_equal(await weft_file_sync(ends.writer), -EINVAL);
    assert_int_equal(await weft_file_truncate(ends.writer, 0), -EINVAL);
    weft_file_status status;
    assert_int_equal(await weft_file_stat(ends.reader, &status), 0);
    assert_int_equal(status.type, WEFT_FILE_FIFO);
}

static async void a_hang_up_alone_wakes_the_reader(void) {
    both_ends ends = new_pipe();
    defer weft_close(ends.reader);
    WEFT_GROUP(reader);
    weft_spawn(&reader, expect_read(ends.reader, ""));
    await poll_once();
    weft_close(ends.writer);
    assert_int_equal(await weft_join(&reader), 0);
}

static async void packets_and_the_end_that_share_one_event_all_arrive(void) {
    int ends[2];
    assert_int_equal(pipe2(ends, O_DIRECT), 0);
    weft_stream *reader = adopt(ends[0]);
    defer weft_close(reader);
    weft_stream *writer = adopt(ends[1]);
    WEFT_GROUP(first);
    weft_spawn(&first, expect_read(reader, "one"));
    await poll_once();
    await write_text(writer, "one");
    await write_text(writer, "two");
    await write_text(writer, "three");
    weft_close(writer);
    assert_int_equal(await weft_join(&first), 0);
    await expect_read(reader, "two");
    char rest[5];
    assert_int_equal(await weft_read_exact(reader, rest, 5), 0);
    await expect_read(reader, "");
}

static async void closing_wakes_a_reader_and_a_writer(void) {
    both_ends empty = new_pipe();
    both_ends full = new_pipe();
    reading outcome;
    int result;
    WEFT_GROUP(calls);
    weft_spawn(&calls, read_into(&outcome, empty.reader, 1));
    weft_spawn(&calls, write_into(&result, full.writer, pattern(), LARGE));
    await poll_once();
    weft_close(empty.reader);
    weft_close(full.writer);
    await weft_join(&calls);
    assert_int_equal(outcome.result, -EBADF);
    assert_int_equal(result, -EBADF);
    assert_int_equal(await weft_write(empty.writer, "x", 1), -EPIPE);
    weft_close(empty.writer);
    weft_close(full.reader);
}

static async void a_pipe_is_an_arm_of_a_select(void) {
    both_ends ends = new_pipe();
    defer close_ends(&ends);
    WEFT_GROUP(writer);
    weft_spawn(&writer, write_text(ends.writer, "text"));
    char bytes[8];
    size_t count;
    size_t chosen;
    weft_arm arm = weft_on_read(ends.reader, bytes, sizeof bytes, &count);
    assert_int_equal(await weft_select(&chosen, &arm, 1), 0);
    assert_int_equal(count, 4);
}

static bool is_in(int (*get)(sigset_t *)) {
    sigset_t set;
    assert_int_equal(get(&set), 0);
    return sigismember(&set, SIGPIPE);
}

static int blocked_signals(sigset_t *set) {
    return pthread_sigmask(SIG_BLOCK, NULL, set);
}

static async void a_vanished_reader_fails_the_writer_with_no_signal(void) {
    signal(SIGPIPE, SIG_DFL);
    both_ends ends = new_pipe();
    defer weft_close(ends.writer);
    WEFT_GROUP(writer);
    weft_spawn(&writer, weft_write(ends.writer, pattern(), LARGE));
    await poll_once();
    weft_close(ends.reader);
    assert_int_equal(await weft_join(&writer), -EPIPE);
    assert_true(signal(SIGPIPE, SIG_DFL) == SIG_DFL);
    assert_false(is_in(blocked_signals));
}

static async void a_blocked_sigpipe_stays_as_the_application_had_it(void) {
    sigset_t sigpipe;
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe, NULL);
    defer pthread_sigmask(SIG_UNBLOCK, &sigpipe, NULL);
    both_ends ends = new_pipe();
    weft_close(ends.reader);
    defer weft_close(ends.writer);
    /* None is pending, then one for the thread, then one for the process. */
    for (int round = 0; round < 3; round++) {
        if (round > 0)
            assert_int_equal(round == 1 ? raise(SIGPIPE) : kill(getpid(), SIGPIPE), 0);
        assert_int_equal(await weft_write(ends.writer, "x", 1), -EPIPE);
        assert_true(is_in(blocked_signals));
        assert_int_equal(sigtimedwait(&sigpipe, NULL, &(struct timespec){0}), round ? SIGPIPE : -1);
        assert_false(is_in(sigpending));
    }
}

static async void a_blocking_pipe_keeps_its_flags_and_never_blocks_the_loop(void) {
    for (int round = 0; round < 2; round++) {
        faults.no_proc = round == 1;
        int kept[2];
        assert_int_equal(pipe(kept), 0);
        both_ends ends = {adopt(dup(kept[0])), adopt(dup(kept[1]))};
        char byte;
        assert_int_equal(await weft_timeout(WEFT_MS(1), weft_read(ends.reader, &byte, 1)),
                         -ETIMEDOUT);
        await pass_more_than_fits(&ends);
        assert_int_equal(fcntl(weft_stream_fd(ends.reader), F_GETFD), FD_CLOEXEC);
        for (int i = 0; i < 2; i++) {
            assert_false(fcntl(kept[i], F_GETFL) & O_NONBLOCK);
            close(kept[i]);
        }
        weft_close(ends.reader);
        assert_int_equal(await weft_write(ends.writer, "x", 1), -EPIPE);
        weft_close(ends.writer);
    }
}

static async void a_blocking_socket_keeps_its_flags_and_never_blocks_the_loop(void) {
    int sockets[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    both_ends ends = {adopt(sockets[0]), adopt(sockets[1])};
    defer close_ends(&ends);
    await pass_more_than_fits(&ends);
    assert_false(fcntl(weft_stream_fd(ends.writer), F_GETFL) & O_NONBLOCK);
}

static async void any_descriptor_that_can_be_polled_makes_a_stream(void) {
    weft_stream *counter = adopt(eventfd(0, 0));
    defer weft_close(counter);
    uint64_t sent = 7;
    uint64_t got = 0;
    WEFT_GROUP(writer);
    weft_spawn(&writer, weft_write(counter, &sent, sizeof sent));
    assert_int_equal(await weft_read(counter, &got, sizeof got), sizeof got);
    assert_int_equal(got, 7);
}

static async void a_fifo_opens_at_once_and_its_first_read_waits_for_a_writer(void) {
    assert_int_equal(mkfifo("fifo", 0600), 0);
    weft_stream *writer;
    assert_int_equal(await weft_file_open(&writer, "fifo", O_WRONLY, 0), -ENXIO);
    weft_stream *reader = await open_file("fifo", O_RDONLY);
    defer weft_close(reader);
    char byte;
    assert_int_equal(await weft_timeout(WEFT_MS(1), weft_read(reader, &byte, 1)), -ETIMEDOUT);
    writer = await open_file("fifo", O_WRONLY);
    await write_text(writer, "text");
    weft_close(writer);
    await expect_read(reader, "text");
    await expect_read(reader, "");
}

static async void an_adopted_fifo_whose_writer_has_gone_gives_the_end(void) {
    assert_int_equal(mkfifo("fifo", 0600), 0);
    int fd = open("fifo", O_RDONLY | O_NONBLOCK);
    put_file("fifo", "text");
    weft_stream *reader = adopt(fd);
    defer weft_close(reader);
    await expect_read(reader, "text");
    await expect_read(reader, "");
}

static async void a_failure_leaves_the_descriptors_as_they_were(void) {
    both_ends ends;
    for (int i = 1; i <= 2; i++) {
        faults.failing_malloc = i;
        assert_int_equal(weft_pipe(&ends.reader, &ends.writer), -ENOMEM);
        assert_null(ends.reader);
        assert_null(ends.writer);
    }
    int fds[4];
    assert_int_equal(pipe(fds), 0);
    fds[2] = socket(AF_UNIX, SOCK_STREAM, 0);
    fds[3] = open(".", O_RDONLY);
    for (int i = 0; i < 4; i++) {
        faults.failing_malloc = 1;
        assert_int_equal(weft_stream_from_fd(&ends.reader, fds[i]), -ENOMEM);
        assert_null(ends.reader);
        assert_int_equal(close(fds[i]), 0);
        assert_int_equal(weft_stream_from_fd(&ends.reader, fds[i]), -EBADF);
    }
    assert_int_equal(weft_stream_from_fd(&ends.reader, -1), -EBADF);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_pipe_carries_its_bytes_and_then_the_end),
        REAL_ONLY(DESCRIPTORS, FILE_TEST(both_ends_close_on_exec)),
        FILE_TEST(an_end_refuses_what_it_cannot_do),
        FILE_TEST(a_hang_up_alone_wakes_the_reader),
        REAL_ONLY(DESCRIPTORS, FILE_TEST(packets_and_the_end_that_share_one_event_all_arrive)),
        FILE_TEST(closing_wakes_a_reader_and_a_writer),
        FILE_TEST(a_pipe_is_an_arm_of_a_select),
        FILE_TEST(a_vanished_reader_fails_the_writer_with_no_signal),
        FILE_TEST(a_blocked_sigpipe_stays_as_the_application_had_it),
        REAL_ONLY(DESCRIPTORS,
                  FILE_TEST(a_blocking_pipe_keeps_its_flags_and_never_blocks_the_loop)),
        REAL_ONLY(DESCRIPTORS,
                  FILE_TEST(a_blocking_socket_keeps_its_flags_and_never_blocks_the_loop)),
        REAL_ONLY(DESCRIPTORS, FILE_TEST(any_descriptor_that_can_be_polled_makes_a_stream)),
        REAL_ONLY(SPECIAL_FILES,
                  FILE_TEST(a_fifo_opens_at_once_and_its_first_read_waits_for_a_writer)),
        REAL_ONLY(SPECIAL_FILES, FILE_TEST(an_adopted_fifo_whose_writer_has_gone_gives_the_end)),
        REAL_ONLY(DESCRIPTORS, FILE_TEST(a_failure_leaves_the_descriptors_as_they_were)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
