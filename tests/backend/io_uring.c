/* What only the io_uring back end does: batching, full rings, and giving way to epoll. */
#include "fixture.h"

#include <liburing.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    CROWD = 5000,
    BATCH = 100,
};

static struct {
    int setups;
    int setup_error;
    /* The size of the rings, if not zero. */
    unsigned entries;
    int entered;
    /* So many of the next entries into the kernel fail with `error`. */
    int failures;
    int error;
} ring_spy;

int __real_io_uring_queue_init_params(unsigned, struct io_uring *, struct io_uring_params *);
int __real_io_uring_submit_and_get_events(struct io_uring *ring);
int __real_io_uring_submit_and_wait(struct io_uring *ring, unsigned count);

int __wrap_io_uring_queue_init_params(unsigned entries, struct io_uring *ring,
                                      struct io_uring_params *parameters) {
    ring_spy.setups++;
    if (ring_spy.setup_error != 0)
        return -ring_spy.setup_error;
    if (ring_spy.entries != 0)
        entries = ring_spy.entries;
    return __real_io_uring_queue_init_params(entries, ring, parameters);
}

static bool entry_fails(void) {
    ring_spy.entered++;
    return ring_spy.failures > 0 && ring_spy.failures-- > 0;
}

int __wrap_io_uring_submit_and_get_events(struct io_uring *ring) {
    return entry_fails() ? -ring_spy.error : __real_io_uring_submit_and_get_events(ring);
}

int __wrap_io_uring_submit_and_wait(struct io_uring *ring, unsigned count) {
    return entry_fails() ? -ring_spy.error : __real_io_uring_submit_and_wait(ring, count);
}

static int set_up(void **state) {
    memset(&ring_spy, 0, sizeof ring_spy);
    setenv("WEFT_BACKEND", "io_uring", 1);
    return enter_test(state);
}

static async int exchange_a_byte(void) {
    weft_listener *listener;
    int error = await weft_listen(&listener, LOCAL, NULL);
    weft_listener_close(listener);
    if (error < 0)
        return error;
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    deliver(&ours, "x");
    char byte;
    return (int)await weft_read(ours.stream, &byte, 1);
}

static async void expect_backend(const char *name, const char *refusal, int result) {
    assert_int_equal(await exchange_a_byte(), result);
    const char *chosen = weft_loop_backend(weft_loop_current());
    const char *reason = weft_loop_backend_refusal(weft_loop_current());
    assert_string_equal(chosen ? chosen : "", name);
    assert_string_equal(reason ? reason : "", refusal);
}

static const weft_loop_options on_a_ring = {.backend = WEFT_BACKEND_IO_URING};

static void epoll_is_the_default(void **state) {
    (void)state;
    unsetenv("WEFT_BACKEND");
    assert_int_equal(weft_run(expect_backend("epoll", "", 1)), 0);
    assert_int_equal(ring_spy.setups, 0);
}

static void option_outranks_the_environment(void **state) {
    (void)state;
    weft_loop_options options = {.backend = WEFT_BACKEND_EPOLL};
    assert_int_equal(weft_run_with(&options, expect_backend("epoll", "", 1)), 0);
    setenv("WEFT_BACKEND", "epoll", 1);
    assert_int_equal(weft_run_with(&on_a_ring, expect_backend("io_uring", "", 1)), 0);
}

static void option_for_another_system_gives_the_default(void **state) {
    (void)state;
    weft_loop_options options = {.backend = WEFT_BACKEND_KQUEUE};
    const char *reason = "backend: the option names no back end of this system";
    assert_int_equal(weft_run_with(&options, expect_backend("epoll", reason, 1)), 0);
}

static void refused_ring_gives_epoll_and_the_reason(void **state) {
    (void)state;
    static const int errors[] = {EPERM, ENOSYS, ENOMEM, EINVAL};
    unsetenv("WEFT_BACKEND");
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
        char reason[80];
        snprintf(reason, sizeof reason, "io_uring: %s", strerror(errors[i]));
        ring_spy.setup_error = errors[i];
        assert_int_equal(weft_run_with(&on_a_ring, expect_backend("epoll", reason, 1)), 0);
    }
}

static void ring_that_cannot_be_entered_gives_epoll(void **state) {
    (void)state;
    unsetenv("WEFT_BACKEND");
    ring_spy.failures = 1;
    ring_spy.error = EPERM;
    assert_int_equal(
        weft_run_with(&on_a_ring, expect_backend("epoll", "io_uring: Operation not permitted", 1)),
        0);
}

static void forced_ring_that_is_refused_is_an_error(void **state) {
    (void)state;
    ring_spy.setup_error = EPERM;
    assert_int_equal(weft_run(expect_backend("", "io_uring: Operation not permitted", -ENOTSUP)),
                     0);
}

static void forced_epoll_never_asks_for_a_ring(void **state) {
    (void)state;
    setenv("WEFT_BACKEND", "epoll", 1);
    assert_int_equal(weft_run(expect_backend("epoll", "", 1)), 0);
    assert_int_equal(ring_spy.setups, 0);
}

static async void write_from_many_tasks(void) {
    static pair pairs[BATCH];
    for (int i = 0; i < BATCH; i++)
        await open_pair(&pairs[i], LOCAL);
    WEFT_GROUP(tasks);
    for (int i = 0; i < BATCH; i++)
        weft_spawn(&tasks, weft_write(pairs[i].stream, "x", 1));
    ring_spy.entered = 0;
    assert_int_equal(await weft_join(&tasks), 0);
    assert_in_range(ring_spy.entered, 1, 2);
    for (int i = 0; i < BATCH; i++) {
        char byte;
        assert_int_equal(read(pairs[i].peer, &byte, 1), 1);
        close_pair(&pairs[i]);
    }
}

static void requests_of_many_tasks_go_in_one_system_call(void **state) {
    (void)state;
    assert_int_equal(weft_run(write_from_many_tasks()), 0);
}

static async void reuse_the_buffer_of_a_cancelled_read(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    char buffer[8];
    assert_int_equal(await weft_timeout(WEFT_MS(1), weft_read(ours.stream, buffer, 8)), -ETIMEDOUT);
    memcpy(buffer, "pattern", 8);
    deliver(&ours, "intruder");
    char later[8];
    assert_int_equal(await weft_read(ours.stream, later, 8), 8);
    assert_string_equal(buffer, "pattern");
}

static void kernel_is_done_with_the_buffer_of_a_cancelled_read(void **state) {
    (void)state;
    assert_int_equal(weft_run(reuse_the_buffer_of_a_cancelled_read()), 0);
}

/* Every other read can complete, and they are far more than the ring holds. */
static async void cancel_a_crowd(void) {
    static pair pairs[CROWD];
    static reading got[CROWD];
    for (int i = 0; i < CROWD; i++)
        await open_pair(&pairs[i], LOCAL);
    WEFT_GROUP(readers);
    for (int i = 0; i < CROWD; i++)
        weft_spawn(&readers, read_into(&got[i], pairs[i].stream, 1));
    await weft_yield();
    for (int i = 0; i < CROWD; i += 2)
        deliver(&pairs[i], "x");
    ring_spy.failures = 3;
    ring_spy.error = EAGAIN;
    weft_group_cancel(&readers);
    await weft_join(&readers);
    for (int i = 0; i < CROWD; i++) {
        if (i % 2 == 0 && got[i].result == -ECANCELED)
            await read_into(&got[i], pairs[i].stream, 1);
        assert_int_equal(got[i].result, i % 2 == 0 ? 1 : -ECANCELED);
        close_pair(&pairs[i]);
    }
}

static void thousands_of_cancels_all_finish_on_a_tiny_ring(void **state) {
    (void)state;
    struct rlimit files;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
    files.rlim_cur = 2 * CROWD + 100;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &files), 0);
    ring_spy.entries = 8;
    assert_int_equal(weft_run(cancel_a_crowd()), 0);
}

static async void close_before_the_submission(void) {
    server host;
    await open_server(&host, IPV4, NULL);
    accepting got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, accept_into(&got, host.listener));
    await run_without_polling();
    ring_spy.failures = 2;
    ring_spy.error = EINTR;
    weft_listener_close(host.listener);

    /* It gets the same port and the same descriptor number, and must not meet the old request. */
    assert_int_equal(await weft_listen(&host.listener, host.address, NULL), 0);
    defer weft_listener_close(host.listener);
    int client = dial(&host);
    defer close(client);
    await weft_join(&tasks);
    assert_int_equal(got.result, -EBADF);
    await accept_into(&got, host.listener);
    assert_int_equal(got.result, 0);
    weft_close(got.stream);
}

static void unsubmitted_request_never_reaches_a_reused_descriptor(void **state) {
    (void)state;
    assert_int_equal(weft_run(close_before_the_submission()), 0);
}

#define RING_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, leave_test)

int main(void) {
    const struct CMUnitTest tests[] = {
        RING_TEST(epoll_is_the_default),
        RING_TEST(option_outranks_the_environment),
        RING_TEST(option_for_another_system_gives_the_default),
        RING_TEST(refused_ring_gives_epoll_and_the_reason),
        RING_TEST(ring_that_cannot_be_entered_gives_epoll),
        RING_TEST(forced_ring_that_is_refused_is_an_error),
        RING_TEST(forced_epoll_never_asks_for_a_ring),
        RING_TEST(requests_of_many_tasks_go_in_one_system_call),
        RING_TEST(kernel_is_done_with_the_buffer_of_a_cancelled_read),
        RING_TEST(thousands_of_cancels_all_finish_on_a_tiny_ring),
        RING_TEST(unsubmitted_request_never_reaches_a_reused_descriptor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
