/* I/O and timers share the loop: neither starves the other, and an idle loop sleeps. */
#include "spy.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    /* Far more operations than any budget allows. */
    MANY = 20000
};

typedef struct scene {
    pair busy;
    server host;
    int listening_fd;
} scene;

/* Makes one call that has no need to wait. Unix sockets deliver before the sender returns. */
typedef async int hot_step(scene *self);

static async int repeat(hot_step *step, scene *self) {
    int error = 0;
    for (int i = 0; i < MANY && error == 0; i++) {
        /* Computing takes no simulated time. */
        if (simulator)
            simulator->pass_time(WEFT_US(1));
        error = await step(self);
    }
    return error;
}

static async void expect_fair(hot_step *step) {
    pair bystander;
    await open_pair(&bystander, LOCAL);
    defer close_pair(&bystander);
    scene self;
    await open_pair(&self.busy, LOCAL);
    defer close_pair(&self.busy);
    await open_server(&self.host, LOCAL, NULL);
    defer weft_listener_close(self.host.listener);
    self.listening_fd = weft_listener_fd(self.host.listener);

    reading got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, read_into(&got, bystander.stream, 1));
    await weft_yield();
    deliver(&bystander, "x");
    assert_int_equal(await weft_timeout(WEFT_US(100), repeat(step, &self)), -ETIMEDOUT);
    /* The poll that came with the timer may have queued the bystander behind this task. */
    await weft_yield();
    assert_int_equal(got.result, 1);
}

static int error_of(ssize_t result) {
    return result < 0 ? (int)result : 0;
}

static async int read_step(scene *self) {
    char byte;
    deliver(&self->busy, "x");
    return error_of(await weft_read(self->busy.stream, &byte, 1));
}

static async void hot_reader_starves_nothing(void) {
    await expect_fair(read_step);
}

static async int read_end_step(scene *self) {
    char byte;
    close_peer(&self->busy);
    return error_of(await weft_read(self->busy.stream, &byte, 1));
}

static async void hot_reader_at_the_end_starves_nothing(void) {
    await expect_fair(read_end_step);
}

static void empty_peer(const scene *self) {
    char byte;
    sys.recv(self->busy.peer, &byte, 1, MSG_DONTWAIT);
}

static async int write_step(scene *self) {
    empty_peer(self);
    return await weft_write(self->busy.stream, "x", 1);
}

static async int write_some_step(scene *self) {
    empty_peer(self);
    return error_of(await weft_write_some(self->busy.stream, "x", 1));
}

static async int shutdown_step(scene *self) {
    return await weft_shutdown(self->busy.stream);
}

static async void hot_writer_starves_nothing(void) {
    await expect_fair(write_step);
    await expect_fair(write_some_step);
    await expect_fair(shutdown_step);
}

static async int long_write_step(scene *self) {
    spy.trickles = true;
    int error = await weft_write(self->busy.stream, pattern(), LARGE);
    assert_int_equal(error, -ECANCELED);
    return error;
}

static async void one_write_in_many_pieces_starves_nothing(void) {
    await expect_fair(long_write_step);
}

static async int accept_step(scene *self) {
    sys.close(dial(&self->host));
    weft_stream *stream;
    int error = await weft_accept(self->host.listener, &stream);
    weft_close(stream);
    return error;
}

static async int aborted_accept_step(scene *self) {
    spy_fail(&spy.accept, MANY, ECONNABORTED);
    int error = await accept_step(self);
    assert_true(spy.accept.failures > 0);
    return error;
}

static async void hot_acceptor_starves_nothing(void) {
    await expect_fair(accept_step);
    await expect_fair(aborted_accept_step);
}

static async int connect_step(scene *self) {
    weft_stream *stream;
    int error = await weft_connect(&stream, self->host.address, NULL);
    if (error == 0)
        sys.close(sys.accept(self->listening_fd));
    weft_close(stream);
    return error;
}

static async void hot_connector_starves_nothing(void) {
    await expect_fair(connect_step);
}

static async int listen_step(scene *self) {
    (void)self;
    weft_listener *listener;
    int error = await weft_listen(&listener, IPV4, NULL);
    weft_listener_close(listener);
    return error;
}

static async void hot_listener_starves_nothing(void) {
    await expect_fair(listen_step);
}

static async int zero_sleep_step(scene *self) {
    (void)self;
    return await weft_sleep(0);
}

static async int yield_step(scene *self) {
    (void)self;
    return await weft_yield();
}

static async void zero_sleeps_and_yields_let_sockets_through(void) {
    await expect_fair(zero_sleep_step);
    await expect_fair(yield_step);
}

/* Sleeps with a read under way, so that the loop idles in the back end. Gives the polls it took. */
static async int polls_for_sleep(int64_t duration) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    reading got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, read_into(&got, ours.stream, 1));
    await poll_once();

    int polls = spy.polls;
    spy.interruptions = 0;
    int64_t start = weft_now();
    assert_int_equal(await weft_sleep(duration), 0);
    assert_true(weft_now() - start >= duration);
    return spy.polls - polls;
}

static async void sleep_beside_io_does_not_spin(void) {
    int polls = await polls_for_sleep(WEFT_US(400));
    assert_in_range(polls, 1, 2 + spy.interruptions);
    polls = await polls_for_sleep(WEFT_US(2900));
    assert_in_range(polls, 1, 2 + spy.interruptions);
}

static async void sleep_does_not_spin_on_a_kernel_with_only_milliseconds(void) {
    spy_fail(&spy.precise_wait, 1, ENOSYS);
    await sleep_beside_io_does_not_spin();
    assert_in_range(spy.precise_wait.count, 0, 1);
}

static weft_waker alarm_rang;

static void ring(int number) {
    (void)number;
    weft_waker_set(&alarm_rang);
}

static void ignore(int number) {
    (void)number;
}

static void set_alarm(void (*handler)(int), long first_microseconds, long every_microseconds) {
    struct sigaction action = {.sa_handler = handler};
    struct itimerval timer = {.it_value.tv_usec = first_microseconds,
                              .it_interval.tv_usec = every_microseconds};
    assert_int_equal(sigaction(SIGALRM, &action, NULL), 0);
    assert_int_equal(setitimer(ITIMER_REAL, &timer, NULL), 0);
}

/* If each signal began the whole wait anew, the sleep would never end. */
static async void sleep_beside_io_ends_under_a_hail_of_signals(void) {
    set_alarm(ignore, 1000, 1000);
    defer set_alarm(ignore, 0, 0);
    await polls_for_sleep(WEFT_MS(100));
}

static async void idle_until_the_alarm(int64_t duration) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    char byte;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, weft_timeout(duration, weft_read(ours.stream, &byte, 1)));
    await poll_once();

    int polls = spy.polls;
    spy.interruptions = 0;
    set_alarm(ring, 10000, 0);
    assert_int_equal(await weft_waker_wait(&alarm_rang), 0);
    /* The wake-up descriptor must have been cleared, or this sleep would spin. */
    await weft_sleep(WEFT_MS(5));
    assert_in_range(spy.polls - polls, 1, 4 + spy.interruptions);
    weft_group_cancel(&tasks);
    assert_int_equal(await weft_join(&tasks), -ECANCELED);
}

static void idle_on_own_loop(int64_t duration, int precise_failures) {
    spy_fail(&spy.precise_wait, precise_failures, EPERM);
    assert_int_equal(weft_run(idle_until_the_alarm(duration)), 0);
}

static void huge_timeout_beside_io_idles_until_a_waker_is_set(void **state) {
    (void)state;
    for (int failures = 0; failures < 2; failures++) {
        idle_on_own_loop(WEFT_FOREVER, failures);
        /* As a 32-bit count of milliseconds, this would be zero. */
        idle_on_own_loop(WEFT_MS(INT64_C(1) << 32), failures);
    }
}

static async int read_after_overrunning(const pair *ours) {
    deliver(ours, "x");
    spend_slice();
    char byte;
    return (int)await weft_read(ours->stream, &byte, 1);
}

static async void task_that_ran_past_its_deadline_still_takes_what_came_in_time(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    assert_int_equal(await weft_timeout(0, read_after_overrunning(&ours)), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(hot_reader_starves_nothing),
        ASYNC_TEST(hot_reader_at_the_end_starves_nothing),
        ASYNC_TEST(hot_writer_starves_nothing),
        ASYNC_TEST(one_write_in_many_pieces_starves_nothing),
        ASYNC_TEST(hot_acceptor_starves_nothing),
        ASYNC_TEST(hot_connector_starves_nothing),
        ASYNC_TEST(hot_listener_starves_nothing),
        ASYNC_TEST(zero_sleeps_and_yields_let_sockets_through),
        ASYNC_TEST(sleep_beside_io_does_not_spin),
        ASYNC_TEST(sleep_does_not_spin_on_a_kernel_with_only_milliseconds),
        ASYNC_TEST(sleep_beside_io_ends_under_a_hail_of_signals),
        REAL_ONLY(SIGNALS, PLAIN_TEST(huge_timeout_beside_io_idles_until_a_waker_is_set)),
        ASYNC_TEST(task_that_ran_past_its_deadline_still_takes_what_came_in_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
