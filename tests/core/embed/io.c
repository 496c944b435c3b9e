/* I/O under a host. */
#include "host.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* More than a back end takes in one poll. */
    CROWD = 300,
    ROUNDS = 200,
};

/* Unlike `deliver`, it does not look for the bytes, which io_uring may have taken already. */
static void send_text(const pair *ends, const char *text) {
    assert_int_equal(write(ends->peer, text, strlen(text)), strlen(text));
}

static pair pair_on(const host *ours, const char *address) {
    pair made;
    weft_loop_spawn(ours->loop, open_pair(&made, address));
    run_to_end(ours);
    return made;
}

static void waiting_read_is_quiet_until_its_bytes_come(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    pair ends = pair_on(&ours, IPV4);
    defer close_pair(&ends);
    reading outcome;
    weft_loop_spawn(ours.loop, read_into(&outcome, ends.stream, 16));
    settle(&ours);
    assert_int_equal(outcome.result, PENDING);
    assert_int_equal(weft_loop_timeout(ours.loop), WEFT_FOREVER);

    send_text(&ends, "hello");
    assert_int_equal(run_to_end(&ours), 1);
    assert_int_equal(outcome.result, 5);
    assert_int_equal(weft_loop_fd(ours.loop), ours.fd);
}

static void descriptor_taken_late_reports_earlier_operations(void **state) {
    (void)state;
    host ours = {.loop = weft_loop_new(NULL)};
    defer weft_loop_free(ours.loop);
    pair ends;
    weft_loop_spawn(ours.loop, open_pair(&ends, IPV4));
    assert_int_equal(weft_loop_run(ours.loop), 0);
    defer close_pair(&ends);
    reading outcome;
    weft_loop_spawn(ours.loop, read_into(&outcome, ends.stream, 16));
    weft_loop_run_ready(ours.loop);
    send_text(&ends, "early");
    ours.fd = weft_loop_fd(ours.loop);
    run_to_end(&ours);
    assert_int_equal(outcome.result, 5);
}

static async void count_bytes(int *count, weft_stream *stream) {
    char byte;
    while (await weft_read(stream, &byte, 1) == 1)
        ++*count;
}

static async void count_chunks(int *count, weft_stream *stream) {
    char chunk[16];
    while (await weft_read(stream, chunk, sizeof chunk) > 0)
        ++*count;
}

static void each_message_shows_at_once_and_costs_one_turn(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    pair ends = pair_on(&ours, LOCAL);
    int count = 0;
    weft_loop_spawn(ours.loop, count_chunks(&count, ends.stream));
    settle(&ours);
    for (int round = 1; round <= ROUNDS; round++) {
        send_text(&ends, "x");
        assert_true(is_readable(&ours));
        weft_loop_step(ours.loop);
        assert_int_equal(count, round);
        assert_false(is_readable(&ours));
        assert_int_equal(weft_loop_timeout(ours.loop), WEFT_FOREVER);
    }
    close_pair(&ends);
    run_to_end(&ours);
}

static void bytes_that_nobody_reads_cause_no_spin(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    pair ends = pair_on(&ours, IPV4);
    defer close_pair(&ends);
    reading outcome;
    weft_loop_spawn(ours.loop, read_into(&outcome, ends.stream, 1));
    settle(&ours);
    send_text(&ends, "a");
    run_to_end(&ours);
    send_text(&ends, "unread");
    close_peer(&ends);
    settle(&ours);
}

static void read_a_burst(host ours) {
    defer weft_loop_free(ours.loop);
    weft_stream *near[CROWD];
    weft_stream *far[CROWD];
    reading outcomes[CROWD];
    for (int i = 0; i < CROWD; i++) {
        assert_int_equal(weft_socket_pair(&near[i], &far[i]), 0);
        weft_loop_spawn(ours.loop, read_into(&outcomes[i], near[i], 1));
    }
    settle(&ours);
    for (int i = 0; i < CROWD; i++)
        assert_int_equal(write(weft_stream_fd(far[i]), "x", 1), 1);
    run_to_end(&ours);
    for (int i = 0; i < CROWD; i++) {
        assert_int_equal(outcomes[i].result, 1);
        weft_close(near[i]);
        weft_close(far[i]);
    }
}

static void burst_beyond_one_poll_is_not_lost(void **state) {
    (void)state;
    read_a_burst(open_host(NULL));

    host late = {.loop = weft_loop_new(NULL)};
    assert_non_null(weft_loop_backend(late.loop));
    late.fd = weft_loop_fd(late.loop);
    read_a_burst(late);
}

static void cancel_between_steps_reaches_the_kernel(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    pair ends = pair_on(&ours, IPV4);
    defer close_pair(&ends);
    reading outcome;
    weft_loop_spawn(ours.loop, read_into(&outcome, ends.stream, 16));
    settle(&ours);
    weft_loop_cancel(ours.loop);
    run_to_end(&ours);
    assert_int_equal(outcome.result, -ECANCELED);
}

static async void wait_for_waker(weft_waker *waker) {
    assert_int_equal(await weft_waker_wait(waker), 0);
}

/* Closing may poll the back end. */
static void close_between_steps_swallows_no_wake(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    pair ends = pair_on(&ours, IPV4);
    reading outcome;
    weft_waker waker = {0};
    weft_loop_spawn(ours.loop, read_into(&outcome, ends.stream, 16));
    weft_loop_spawn(ours.loop, wait_for_waker(&waker));
    settle(&ours);
    weft_waker_set(&waker);
    close_pair(&ends);
    assert_true(is_readable(&ours));
    run_to_end(&ours);
    assert_int_equal(outcome.result, -EBADF);
}

static async void write_and_close(weft_stream *stream) {
    defer weft_close(stream);
    assert_int_equal(await weft_write(stream, pattern(), LARGE), 0);
}

static async void compare_with_pattern(weft_stream *stream) {
    defer weft_close(stream);
    const char *expected = pattern();
    char chunk[4096];
    size_t total = 0;
    for (ssize_t count; (count = await weft_read(stream, chunk, sizeof chunk)) > 0;) {
        assert_memory_equal(chunk, expected + total, (size_t)count);
        total += (size_t)count;
    }
    assert_int_equal(total, LARGE);
}

static void large_write_goes_through_a_socket_and_a_pipe(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    weft_stream *ends[4];
    assert_int_equal(weft_socket_pair(&ends[0], &ends[1]), 0);
    assert_int_equal(weft_pipe(&ends[2], &ends[3]), 0);
    for (int i = 0; i < 4; i += 2) {
        weft_loop_spawn(ours.loop, compare_with_pattern(ends[i]));
        weft_loop_spawn(ours.loop, write_and_close(ends[i + 1]));
    }
    run_to_end(&ours);
}

static async void store_and_load(void) {
    weft_stream *file;
    assert_int_equal(await weft_file_open(&file, "data", O_RDWR | O_CREAT, 0600), 0);
    assert_int_equal(await weft_write(file, pattern(), LARGE), 0);
    assert_int_equal(await weft_file_seek(file, 0, SEEK_SET, NULL), 0);
    await compare_with_pattern(file);
    assert_int_equal(await weft_path_remove("data"), 0);
}

static void file_calls_complete(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    weft_loop_spawn(ours.loop, store_and_load());
    run_to_end(&ours);
}

static long pause_briefly(void *argument) {
    (void)argument;
    return usleep(2000);
}

static async void send_after_pauses(pair *ends) {
    await weft_sleep(WEFT_MS(2));
    assert_int_equal(await weft_blocking(pause_briefly, NULL), 0);
    send_text(ends, "abc");
    close_peer(ends);
}

static void loop_can_still_run_by_itself(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    pair ends = pair_on(&ours, IPV4);
    defer close_pair(&ends);
    int count = 0;
    weft_loop_spawn(ours.loop, count_bytes(&count, ends.stream));
    weft_loop_spawn(ours.loop, send_after_pauses(&ends));
    assert_int_equal(weft_loop_run(ours.loop), 0);
    assert_int_equal(count, 3);
    settle(&ours);
}

static void host_gets_epoll_unless_another_is_forced(void **state) {
    (void)state;
    const char *setting = getenv("WEFT_BACKEND");
    char forced[16];
    snprintf(forced, sizeof forced, "%s", setting ? setting : "");
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    assert_string_equal(weft_loop_backend(ours.loop), *forced ? forced : "epoll");

    unsetenv("WEFT_BACKEND");
    host unforced = open_host(NULL);
    defer weft_loop_free(unforced.loop);
    setenv("WEFT_BACKEND", forced, 1);
    assert_string_equal(weft_loop_backend(unforced.loop), "epoll");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(waiting_read_is_quiet_until_its_bytes_come),
        PLAIN_TEST(descriptor_taken_late_reports_earlier_operations),
        PLAIN_TEST(each_message_shows_at_once_and_costs_one_turn),
        PLAIN_TEST(bytes_that_nobody_reads_cause_no_spin),
        PLAIN_TEST(burst_beyond_one_poll_is_not_lost),
        PLAIN_TEST(cancel_between_steps_reaches_the_kernel),
        PLAIN_TEST(close_between_steps_swallows_no_wake),
        PLAIN_TEST(large_write_goes_through_a_socket_and_a_pipe),
        PLAIN_TEST(file_calls_complete),
        PLAIN_TEST(loop_can_still_run_by_itself),
        PLAIN_TEST(host_gets_epoll_unless_another_is_forced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
