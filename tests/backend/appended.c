/* Bytes that were appended survive a close: they arrive, or the peer sees an error. */
#include "fixture.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static char received[LARGE + 1];

static async void expect_pattern_and_end(const pair *ours, size_t size) {
    assert_int_equal(await drain(ours, received, sizeof received), size);
    assert_memory_equal(received, pattern(), size);
}

static async void few_bytes_go_at_once(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    weft_append(ours.stream, "bye", 3);
    close_stream(&ours);
    assert_int_equal(sys.recv(ours.peer, received, 8, MSG_DONTWAIT), 3);
    assert_int_equal(sys.recv(ours.peer, received, 8, MSG_DONTWAIT), 0);
}

static async void many_bytes_follow_as_the_peer_reads(void) {
    static const char *const addresses[] = {IPV4, LOCAL};
    for (size_t i = 0; i < 2; i++) {
        pair ours;
        await open_pair(&ours, addresses[i]);
        defer close_pair(&ours);
        weft_append(ours.stream, pattern(), LARGE);
        close_stream(&ours);
        await expect_pattern_and_end(&ours, LARGE);
    }
}

static async void close_under_a_flush_sends_each_byte_once(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    weft_append(ours.stream, pattern(), LARGE);
    int flushed;
    WEFT_GROUP(tasks);
    weft_spawn_into(&tasks, &flushed, weft_flush(ours.stream));
    await run_without_polling();
    close_stream(&ours);
    await expect_pattern_and_end(&ours, LARGE);
    assert_int_equal(flushed, -EBADF);
}

static async void append_and_close(pair *ours, const char *address) {
    await open_pair(ours, address);
    weft_append(ours->stream, pattern(), LARGE);
    close_stream(ours);
}

/* Returns the result of the last read. */
static ssize_t read_to_the_end(int fd, size_t *size) {
    ssize_t count;
    for (*size = 0; (count = sys.read(fd, received + *size, sizeof received - *size)) > 0;)
        *size += (size_t)count;
    return count < 0 ? -errno : count;
}

static const weft_loop_options hurried = {.virtual_clock = true};

static void tcp_peer_that_takes_nothing_gets_a_reset(void **state) {
    (void)state;
    pair ours;
    weft_run_with(&hurried, append_and_close(&ours, IPV4));
    size_t size;
    assert_int_equal(read_to_the_end(ours.peer, &size), -ECONNRESET);
    close_pair(&ours);
}

static async void failed_append_resets_a_tcp_peer(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    weft_append(ours.stream, "head", 4);
    assert_int_equal(weft_append(ours.stream, "", SIZE_MAX / 2), -ENOBUFS);
    close_stream(&ours);
    size_t size;
    assert_int_equal(read_to_the_end(ours.peer, &size), -ECONNRESET);
}

static async void graceful_close_takes_the_peers_input(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    deliver(&ours, "unread");
    weft_append(ours.stream, pattern(), LARGE);
    weft_close_gracefully(ours.stream);
    ours.stream = NULL;
    await expect_pattern_and_end(&ours, LARGE);
}

static async ssize_t pass_on(void *below, const void *bytes, size_t size) {
    int error = await weft_write(below, bytes, size);
    return error < 0 ? error : (ssize_t)size;
}

static void close_below(void *below) {
    weft_close(below);
}

static async void layers_hand_their_bytes_down(void) {
    static const weft_stream_methods layer = {.write = pass_on, .close = close_below};
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    ours.stream = weft_stream_new(&layer, weft_stream_new(&layer, ours.stream));
    weft_append(ours.stream, pattern(), LARGE);
    close_stream(&ours);
    await expect_pattern_and_end(&ours, LARGE);
}

static async void file_has_them_on_return(void) {
    weft_stream *file;
    assert_int_equal(await weft_file_open(&file, "file", O_WRONLY | O_CREAT, 0600), 0);
    defer sys.unlink("file");
    weft_append(file, pattern(), LARGE);
    weft_close(file);
    int fd = sys.open("file", O_RDONLY);
    defer sys.close(fd);
    size_t size;
    assert_int_equal(read_to_the_end(fd, &size), 0);
    assert_int_equal(size, LARGE);
}

static async void file_lets_go_of_its_lock_though_a_call_has_yet_to_return(void) {
    weft_stream *file;
    assert_int_equal(await weft_file_open(&file, "file", O_WRONLY | O_CREAT, 0600), 0);
    defer unlink("file");
    assert_int_equal(flock(weft_stream_fd(file), LOCK_EX), 0);
    int result;
    WEFT_GROUP(tasks);
    weft_spawn_into(&tasks, &result, weft_file_truncate(file, 1));
    await run_without_polling();
    weft_close(file);
    int other = open("file", O_RDONLY);
    defer close(other);
    assert_int_equal(flock(other, LOCK_EX), 0);
    await weft_join(&tasks);
    assert_int_equal(result, -EBADF);
}

static async void file_closed_under_a_flush_or_a_sync_gets_each_byte_once(void) {
    for (int round = 0; round < 40; round++) {
        weft_stream *file;
        assert_int_equal(await weft_file_open(&file, "file", O_WRONLY | O_CREAT, 0600), 0);
        defer sys.unlink("file");
        WEFT_GROUP(tasks);
        if (round % 2 == 0)
            weft_spawn(&tasks, weft_file_sync(file));
        else
            weft_spawn(&tasks, weft_flush(file));
        if (round % 2 == 0)
            await run_without_polling();
        weft_append(file, "once", 4);
        await run_without_polling();
        weft_close(file);
        if (round % 2 == 1)
            await weft_join(&tasks);
        int fd = sys.open("file", O_RDONLY);
        defer sys.close(fd);
        assert_int_equal(sys.lseek(fd, SEEK_END), 4);
    }
}

static async void peer_that_answers_what_it_reads_gets_it_all(void) {
    weft_stream *ours, *theirs;
    assert_int_equal(weft_socket_pair(&ours, &theirs), 0);
    defer weft_close(theirs);
    weft_append(ours, pattern(), LARGE);
    weft_close_gracefully(ours);
    assert_int_equal(await weft_copy(theirs, theirs), LARGE);
}

static long do_nothing(void *unused) {
    (void)unused;
    return 0;
}

static async ssize_t hold_after_a_job(void *below, const void *bytes, size_t size) {
    long error = await weft_blocking(do_nothing, NULL);
    if (error == 0)
        error = weft_append(below, bytes, size);
    return error < 0 ? error : (ssize_t)size;
}

static async void layer_that_needs_a_job_hands_its_bytes_down(void) {
    static const weft_stream_methods layer = {.write = hold_after_a_job, .free = close_below};
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    ours.stream = weft_stream_new(&layer, ours.stream);
    weft_append(ours.stream, pattern(), LARGE);
    close_stream(&ours);
    await expect_pattern_and_end(&ours, LARGE);
}

static async void abrupt_close_discards_and_resets(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    weft_append(ours.stream, "never", 5);
    weft_close_abruptly(ours.stream);
    ours.stream = NULL;
    size_t size;
    assert_int_equal(read_to_the_end(ours.peer, &size), -ECONNRESET);
    assert_int_equal(size, 0);
}

static async void append_to_descriptor(int fd, bool exits) {
    weft_stream *stream;
    if (weft_stream_from_fd(&stream, fd) < 0)
        return;
    weft_append(stream, pattern(), LARGE);
    weft_close(stream);
    if (exits)
        _exit(0);
}

/* On the virtual clock, any limit to the writer's patience has passed by the first full pipe. */
static void pipe_is_written_whole_before_the_process_ends(void **state) {
    (void)state;
    for (int is_standard = 0; is_standard < 2; is_standard++) {
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        pid_t writer = fork();
        if (writer == 0) {
            close(ends[0]);
            int fd = is_standard ? dup2(ends[1], STDOUT_FILENO) : ends[1];
            _exit(weft_run_with(&hurried, append_to_descriptor(fd, is_standard)));
        }
        close(ends[1]);
        size_t size;
        assert_int_equal(read_to_the_end(ends[0], &size), 0);
        assert_int_equal(size, LARGE);
        close(ends[0]);
        assert_int_equal(waitpid(writer, NULL, 0), writer);
    }
}

/* The thread closes its end only after the peer has seen that, so this counts no descriptors. */
static void unix_peer_gets_them_after_the_loop_has_gone(void **state) {
    assert_int_equal(enter_test(state), 0);
    pair ours;
    weft_run_with(&hurried, append_and_close(&ours, LOCAL));
    size_t size;
    assert_int_equal(read_to_the_end(ours.peer, &size), 0);
    assert_int_equal(size, LARGE);
    close_pair(&ours);
    char folder[64];
    assert_int_equal(rmdir(getcwd(folder, sizeof folder)), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(few_bytes_go_at_once),
        ASYNC_TEST(many_bytes_follow_as_the_peer_reads),
        ASYNC_TEST(close_under_a_flush_sends_each_byte_once),
        PLAIN_TEST(tcp_peer_that_takes_nothing_gets_a_reset),
        ASYNC_TEST(failed_append_resets_a_tcp_peer),
        ASYNC_TEST(graceful_close_takes_the_peers_input),
        ASYNC_TEST(layers_hand_their_bytes_down),
        ASYNC_TEST(file_has_them_on_return),
        REAL_ONLY(DESCRIPTORS,
                  ASYNC_TEST(file_lets_go_of_its_lock_though_a_call_has_yet_to_return)),
        ASYNC_TEST(file_closed_under_a_flush_or_a_sync_gets_each_byte_once),
        ASYNC_TEST(peer_that_answers_what_it_reads_gets_it_all),
        ASYNC_TEST(layer_that_needs_a_job_hands_its_bytes_down),
        ASYNC_TEST(abrupt_close_discards_and_resets),
        REAL_ONLY(FORKS, PLAIN_TEST(pipe_is_written_whole_before_the_process_ends)),
        REAL_ONLY(THREADS_OR_LOOPS, cmocka_unit_test(unix_peer_gets_them_after_the_loop_has_gone)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
