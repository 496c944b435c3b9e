/* Waiting for descriptors that other code owns, alone and as arms of a select. */
#include "fixture.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

static void open_ends(int ends[2]) {
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
}

static void close_ends(const int ends[2]) {
    close(ends[0]);
    close(ends[1]);
}

static void fill(int fd) {
    while (send(fd, pattern(), LARGE, MSG_DONTWAIT) > 0)
        continue;
}

static void empty(int fd) {
    char bytes[4096];
    while (recv(fd, bytes, sizeof bytes, MSG_DONTWAIT) > 0)
        continue;
}

static async void readable_into(int *result, int fd) {
    *result = PENDING;
    *result = await weft_wait_readable(fd);
}

static async void writable_into(int *result, int fd) {
    *result = PENDING;
    *result = await weft_wait_writable(fd);
}

static async void unread_input_stays_ready_and_flags_stay_as_they_were(void) {
    int ends[2];
    open_ends(ends);
    defer close_ends(ends);
    int flags = fcntl(ends[0], F_GETFL);
    assert_int_equal(await weft_timeout(0, weft_wait_readable(ends[0])), -ETIMEDOUT);
    assert_int_equal(write(ends[1], "ab", 2), 2);
    for (int i = 0; i < 3; i++)
        assert_int_equal(await weft_wait_readable(ends[0]), 0);
    assert_int_equal(fcntl(ends[0], F_GETFL), flags);
}

static async void waiters_of_each_direction_wake_on_their_own(void) {
    int ends[2];
    open_ends(ends);
    defer close_ends(ends);
    fill(ends[0]);
    int read[2];
    int written;
    WEFT_GROUP(readers);
    WEFT_GROUP(writers);
    weft_spawn(&readers, readable_into(&read[0], ends[0]));
    weft_spawn(&writers, writable_into(&written, ends[0]));
    weft_spawn(&readers, readable_into(&read[1], ends[0]));
    await poll_once();
    assert_int_equal(write(ends[1], "x", 1), 1);
    await weft_join(&readers);
    assert_int_equal(read[0], 0);
    assert_int_equal(read[1], 0);
    assert_int_equal(written, PENDING);

    empty(ends[1]);
    await weft_join(&writers);
    assert_int_equal(written, 0);
}

static async void cancelled_waiter_leaves_the_other_waiting(void) {
    int ends[2];
    open_ends(ends);
    defer close_ends(ends);
    int result;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, readable_into(&result, ends[0]));
    assert_int_equal(await weft_timeout(0, weft_wait_readable(ends[0])), -ETIMEDOUT);
    assert_int_equal(result, PENDING);
    assert_int_equal(write(ends[1], "x", 1), 1);
    await weft_join(&tasks);
    assert_int_equal(result, 0);
}

static async void hang_up_counts_as_ready(void) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    defer close(ends[0]);
    int result;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, readable_into(&result, ends[0]));
    await poll_once();
    close(ends[1]);
    await weft_join(&tasks);
    assert_int_equal(result, 0);
}

static async void regular_file_is_ready_and_a_closed_descriptor_is_bad(void) {
    int fd = open("file", O_CREAT | O_RDWR, 0600);
    assert_int_equal(unlink("file"), 0);
    assert_int_equal(await weft_wait_readable(fd), 0);
    assert_int_equal(await weft_wait_writable(fd), 0);
    close(fd);
    assert_int_equal(await weft_wait_readable(fd), -EBADF);
    assert_int_equal(await weft_wait_writable(-1), -EBADF);
}

static async void ended_wait_keeps_nothing_of_the_descriptor(void) {
    int old[2];
    open_ends(old);
    assert_int_equal(await weft_timeout(0, weft_wait_readable(old[0])), -ETIMEDOUT);
    close(old[0]);
    char byte;
    assert_int_equal(recv(old[1], &byte, 1, MSG_DONTWAIT), 0);
    close(old[1]);

    int ends[2];
    open_ends(ends);
    defer close_ends(ends);
    assert_int_equal(ends[0], old[0]);
    int result;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, readable_into(&result, ends[0]));
    await poll_once();
    await poll_once();
    assert_int_equal(result, PENDING);
    assert_int_equal(write(ends[1], "x", 1), 1);
    await weft_join(&tasks);
    assert_int_equal(result, 0);
}

static async void time_out_then_wait_for_nothing(int fd) {
    assert_int_equal(await weft_timeout(0, weft_wait_readable(fd)), -ETIMEDOUT);
    weft_arm arms[] = {weft_on_readable(fd), weft_on_deadline(1)};
    assert_int_equal(await weft_select(NULL, arms, 2), 0);
    await weft_wait(1);
}

static void ended_waits_do_not_hide_a_deadlock(void **state) {
    (void)state;
    int ends[2];
    open_ends(ends);
    assert_int_equal(weft_run(time_out_then_wait_for_nothing(ends[0])), -EDEADLK);
    close_ends(ends);
}

static async void select_into(size_t *chosen, weft_arm *arms, size_t count) {
    assert_int_equal(await weft_select(chosen, arms, count), 0);
}

static async void select_takes_the_descriptor_that_becomes_ready(void) {
    int quiet[2];
    int busy[2];
    open_ends(quiet);
    defer close_ends(quiet);
    open_ends(busy);
    defer close_ends(busy);
    fill(busy[0]);
    weft_arm arms[] = {weft_on_readable(-1), weft_on_readable(quiet[0]), weft_on_writable(busy[0]),
                       weft_on_readable(busy[0])};
    for (int round = 0; round < 3; round++) {
        size_t chosen;
        WEFT_GROUP(tasks);
        weft_spawn(&tasks, select_into(&chosen, arms, 4));
        await poll_once();
        assert_int_equal(write(busy[1], "x", 1), 1);
        await weft_join(&tasks);
        assert_int_equal(chosen, 3);
        empty(busy[0]);
    }
}

/* The first event decides the select, which frees what the others in the batch were for. */
static async void arms_that_are_ready_in_one_batch_decide_once(void) {
    int first[2];
    int second[2];
    open_ends(first);
    defer close_ends(first);
    open_ends(second);
    defer close_ends(second);
    weft_arm arms[] = {weft_on_readable(first[0]), weft_on_readable(first[0]),
                       weft_on_readable(second[0])};
    size_t chosen;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, select_into(&chosen, arms, 3));
    await poll_once();
    assert_int_equal(write(first[1], "x", 1), 1);
    assert_int_equal(write(second[1], "x", 1), 1);
    await weft_join(&tasks);
    assert_in_range(chosen, 0, 2);
}

static async void default_is_chosen_only_while_nothing_is_ready(void) {
    int ends[2];
    open_ends(ends);
    defer close_ends(ends);
    weft_arm arms[] = {weft_on_default(), weft_on_readable(ends[0])};
    size_t chosen;
    await select_into(&chosen, arms, 2);
    assert_int_equal(chosen, 0);
    assert_int_equal(write(ends[1], "x", 1), 1);
    await select_into(&chosen, arms, 2);
    assert_int_equal(chosen, 1);
}

static async int wait_often(int fd) {
    int error = 0;
    for (int i = 0; i < 100000 && error == 0; i++)
        error = await weft_wait_writable(fd);
    return error;
}

static async void ready_descriptor_starves_no_timer(void) {
    int ends[2];
    open_ends(ends);
    defer close_ends(ends);
    assert_int_equal(await weft_timeout(0, wait_often(ends[0])), -ETIMEDOUT);
}

/* io_uring's poll reports a half-close to a writer too, and holds the file while it lasts. */
static async void half_close_does_not_make_a_full_socket_writable(void) {
    for (int drains = 0; drains < 2; drains++) {
        int ends[2];
        open_ends(ends);
        fill(ends[0]);
        assert_int_equal(shutdown(ends[1], SHUT_WR), 0);
        int result = PENDING;
        WEFT_GROUP(writer);
        weft_spawn_into(&writer, &result, weft_wait_writable(ends[0]));
        for (int i = 0; i < 4; i++)
            await poll_once();
        assert_int_equal(result, PENDING);

        char bytes[4096];
        if (!drains)
            weft_group_cancel(&writer);
        while (drains && recv(ends[1], bytes, sizeof bytes, MSG_DONTWAIT) > 0)
            continue;
        assert_int_equal(await weft_join(&writer), drains ? 0 : -ECANCELED);
        close(ends[0]);
        ssize_t count;
        while ((count = recv(ends[1], bytes, sizeof bytes, MSG_DONTWAIT)) > 0)
            continue;
        assert_int_equal(count, 0);
        close(ends[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(unread_input_stays_ready_and_flags_stay_as_they_were)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(waiters_of_each_direction_wake_on_their_own)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(cancelled_waiter_leaves_the_other_waiting)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(hang_up_counts_as_ready)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(half_close_does_not_make_a_full_socket_writable)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(regular_file_is_ready_and_a_closed_descriptor_is_bad)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(ended_wait_keeps_nothing_of_the_descriptor)),
        REAL_ONLY(DESCRIPTORS, PLAIN_TEST(ended_waits_do_not_hide_a_deadlock)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(select_takes_the_descriptor_that_becomes_ready)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(arms_that_are_ready_in_one_batch_decide_once)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(default_is_chosen_only_while_nothing_is_ready)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(ready_descriptor_starves_no_timer)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
