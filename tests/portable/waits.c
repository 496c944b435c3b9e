/* Waiting for descriptors, timers and wakers. */
#include "fixture.h"

#include <fcntl.h>
#include <pthread.h>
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
    static const char bytes[4096];
    assert_int_equal(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
    while (write(fd, bytes, sizeof bytes) > 0) {
    }
    assert_int_equal(errno, EAGAIN);
}

static void empty(int fd) {
    char bytes[4096];
    assert_int_equal(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
    while (read(fd, bytes, sizeof bytes) > 0) {
    }
    assert_int_equal(errno, EAGAIN);
}

WEFT_FRAME(void, each_direction_wakes_only_its_own_waiter) {
    int ends[2];
    weft_group reader;
    weft_group writer;
    int writable;
};

WITHOUT_PARAMETERS(each_direction_wakes_only_its_own_waiter)

WEFT_BEGIN(each_direction_wakes_only_its_own_waiter, f)
    open_ends(f->ends);
    fill(f->ends[0]);
    weft_group_begin(&f->reader);
    weft_group_begin(&f->writer);
    f->writable = PENDING;
    weft_spawn(&f->reader, weft_wait_readable(f->ends[0]));
    weft_spawn_into(&f->writer, &f->writable, weft_wait_writable(f->ends[0]));
    EXPECT(0, settle());

    assert_int_equal(shutdown(f->ends[1], SHUT_WR), 0);
    EXPECT(0, weft_join(&f->reader));
    EXPECT(0, settle());
    assert_int_equal(f->writable, PENDING);

    empty(f->ends[1]);
    EXPECT(0, weft_join(&f->writer));
    assert_int_equal(f->writable, 0);
    WEFT_AWAIT(weft_group_end(&f->writer));
    WEFT_AWAIT(weft_group_end(&f->reader));
    close_ends(f->ends);
WEFT_END

WEFT_FRAME(void, hang_up_wakes_either_end_of_a_pipe) {
    int unwritten[2];
    int unread[2];
    weft_group tasks;
};

WITHOUT_PARAMETERS(hang_up_wakes_either_end_of_a_pipe)

WEFT_BEGIN(hang_up_wakes_either_end_of_a_pipe, f)
    assert_int_equal(pipe(f->unwritten), 0);
    assert_int_equal(pipe(f->unread), 0);
    fill(f->unread[1]);
    weft_group_begin(&f->tasks);
    weft_spawn(&f->tasks, weft_wait_readable(f->unwritten[0]));
    weft_spawn(&f->tasks, weft_wait_writable(f->unread[1]));
    EXPECT(0, settle());
    close(f->unwritten[1]);
    close(f->unread[0]);
    EXPECT(0, weft_join(&f->tasks));
    WEFT_AWAIT(weft_group_end(&f->tasks));
    close(f->unwritten[0]);
    close(f->unread[1]);
WEFT_END

WEFT_FRAME(void, closed_descriptor_wakes_nobody_who_has_its_number) {
    int old[2];
    int new[2];
    int duplicate;
    weft_group tasks;
    int readable;
};

WITHOUT_PARAMETERS(closed_descriptor_wakes_nobody_who_has_its_number)

WEFT_BEGIN(closed_descriptor_wakes_nobody_who_has_its_number, f)
    open_ends(f->old);
    open_ends(f->new);
    f->duplicate = dup(f->old[0]);
    EXPECT(-ETIMEDOUT, weft_timeout(WEFT_MS(1), weft_wait_readable(f->old[0])));
    assert_int_equal(dup2(f->new[0], f->old[0]), f->old[0]);

    weft_group_begin(&f->tasks);
    f->readable = PENDING;
    weft_spawn_into(&f->tasks, &f->readable, weft_wait_readable(f->old[0]));
    assert_int_equal(write(f->old[1], "x", 1), 1);
    EXPECT(0, settle());
    EXPECT(0, settle());
    assert_int_equal(f->readable, PENDING);

    assert_int_equal(write(f->new[1], "x", 1), 1);
    EXPECT(0, weft_join(&f->tasks));
    WEFT_AWAIT(weft_group_end(&f->tasks));
    close_ends(f->old);
    close_ends(f->new);
    close(f->duplicate);
WEFT_END

static void *set_waker(void *waker) {
    weft_waker_set(waker);
    return NULL;
}

/* A loop idles in its back end while a task waits for I/O, and in the port otherwise. */
WEFT_FRAME(void, idle) {
    bool beside_io;
    int ends[2];
    weft_group background;
    weft_group tasks;
    weft_waker waker;
    pthread_t thread;
    int64_t duration;
    int64_t start;
};

WEFT_BEGIN(idle, f)
    open_ends(f->ends);
    weft_group_begin(&f->background);
    weft_group_begin(&f->tasks);
    if (f->beside_io)
        weft_spawn(&f->background, weft_wait_readable(f->ends[0]));

    for (f->duration = 1; f->duration < WEFT_MS(50); f->duration *= 7) {
        f->start = weft_now();
        EXPECT(0, weft_sleep(f->duration));
        assert_true(weft_now() - f->start >= f->duration);

        weft_spawn(&f->tasks, weft_waker_wait(&f->waker));
        EXPECT(0, settle());
        assert_int_equal(pthread_create(&f->thread, NULL, set_waker, &f->waker), 0);
        EXPECT(0, weft_join(&f->tasks));
        assert_int_equal(pthread_join(f->thread, NULL), 0);
    }
    WEFT_AWAIT(weft_group_end(&f->tasks));
    WEFT_AWAIT(weft_group_end(&f->background));
    close_ends(f->ends);
WEFT_END

static async void timers_and_wakers_end_a_wait_with_no_io(void) {
    WEFT_START(idle, false);
}

static async void timers_and_wakers_end_a_wait_for_io(void) {
    WEFT_START(idle, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PORTABLE_TEST(each_direction_wakes_only_its_own_waiter),
        PORTABLE_TEST(hang_up_wakes_either_end_of_a_pipe),
        PORTABLE_TEST(closed_descriptor_wakes_nobody_who_has_its_number),
        PORTABLE_TEST(timers_and_wakers_end_a_wait_with_no_io),
        PORTABLE_TEST(timers_and_wakers_end_a_wait_for_io),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
