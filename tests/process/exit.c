/* Waiting, killing and freeing. Every test runs with a pidfd, with one that can only be polled, as
 * on Linux 5.3 or in a sandbox, and with none. */
#include "children.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static const weft_process_options plain;
static const weft_process_options grouped = {.new_group = true};

/* `cat` runs until its input ends. As a grandchild, it does so through descriptor 3. */
#define RUNS "exec cat"
#define IGNORES_SIGTERM "trap '' TERM; echo ready; exec cat"
#define LEAVES_GRANDCHILD "trap '' TERM; exec 3<&0; cat <&3 & echo ready"

static bool refuses_pidfd;
static bool refuses_calls_on_pidfd;
static atomic_bool refuses_threads;
static int signals_sent;
static int looks;

long __real_syscall(long number, ...);
int __real_kill(pid_t pid, int number);
int __real_waitid(idtype_t type, id_t id, siginfo_t *report, int flags);

long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
    signals_sent += number == SYS_pidfd_send_signal;
    if (!(number == SYS_pidfd_open && refuses_pidfd) &&
        !(number == SYS_pidfd_send_signal && refuses_calls_on_pidfd))
        return __real_syscall(number, a, b, c, d, e, f);
    errno = EPERM;
    return -1;
}

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument) {
    return refuses_threads ? EAGAIN : __real_pthread_create(thread, attributes, function, argument);
}

int __wrap_kill(pid_t pid, int number) {
    signals_sent++;
    return __real_kill(pid, number);
}

int __wrap_waitid(idtype_t type, id_t id, siginfo_t *report, int flags) {
    if (type != P_PID && refuses_calls_on_pidfd) {
        errno = EINVAL;
        return -1;
    }
    looks++;
    return __real_waitid(type, id, report, flags);
}

static void block_until_zombie(pid_t pid) {
    siginfo_t report;
    assert_int_equal(waitid(P_PID, (id_t)pid, &report, WEXITED | WNOWAIT), 0);
}

static void block_until_stopped(pid_t pid) {
    siginfo_t report;
    assert_int_equal(waitid(P_PID, (id_t)pid, &report, WSTOPPED | WNOWAIT), 0);
}

static async void end_input(weft_process *child) {
    assert_int_equal(await weft_shutdown(weft_process_pipe(child, STDIN_FILENO)), 0);
}

static async void exit_code_and_signal_are_told_apart(void) {
    static const struct {
        const char *script;
        weft_exit_status status;
    } cases[] = {{"exit 0", {0, 0}},
                 {"exit 9", {9, 0}},
                 {"exit 255", {255, 0}},
                 {"kill -9 $$", {-1, SIGKILL}}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        weft_process *child = await start(cases[i].script, plain);
        defer await weft_process_free(child);
        await expect_exit(child, cases[i].status.code, cases[i].status.signal);
        await expect_exit(child, cases[i].status.code, cases[i].status.signal);
    }
}

static async void many_children_each_give_all_waiters_their_own_status(void) {
    weft_process *children[20];
    WEFT_GROUP(waiters);
    for (int i = 0; i < 20; i++) {
        char script[32];
        snprintf(script, sizeof script, "read line; exit %d", i);
        children[i] = await start(script, plain);
        for (int waiter = 0; waiter < 3; waiter++)
            weft_spawn(&waiters, expect_exit(children[i], i, 0));
    }
    for (int i = 19; i >= 0; i--)
        await end_input(children[i]);
    await weft_join(&waiters);
    for (int i = 0; i < 20; i++)
        await weft_process_free(children[i]);
}

static async void timeout_leaves_the_child_running_and_does_not_spin(void) {
    weft_process *child = await start(RUNS, plain);
    defer await weft_process_free(child);
    weft_exit_status status = {0};
    looks = 0;
    assert_int_equal(await weft_timeout(WEFT_MS(60), weft_process_wait(child, &status)),
                     -ETIMEDOUT);
    assert_in_range(looks, 0, refuses_pidfd ? 8 : 2);
    assert_int_equal(status.code, -1);
    assert_int_equal(weft_process_kill(child, 0), 0);
    assert_int_equal(weft_process_kill(child, 1000), -EINVAL);
    assert_int_equal(weft_process_kill_group(child, SIGKILL), -EINVAL);
    assert_int_equal(weft_process_kill(child, SIGKILL), 0);
    await expect_exit(child, -1, SIGKILL);

    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(await weft_process_wait(child, NULL), -ECANCELED);
}

static async void wait_ends_while_a_grandchild_holds_the_pipes(void) {
    weft_process *child = await start(LEAVES_GRANDCHILD, plain);
    defer await weft_process_free(child);
    await expect_exit(child, 0, 0);
    assert_int_equal(await weft_write(weft_process_pipe(child, STDIN_FILENO), "alive", 5), 0);
    await expect(child, STDOUT_FILENO, "ready\nalive");
}

static async void ended_child_is_never_signalled(void) {
    weft_process *child = await start("exit 3", plain);
    block_until_zombie(weft_process_pid(child));
    signals_sent = 0;
    assert_int_equal(weft_process_kill(child, SIGKILL), -ESRCH);
    await expect_exit(child, 3, 0);
    assert_int_equal(waitpid(weft_process_pid(child), NULL, WNOHANG), -1);
    assert_int_equal(weft_process_kill(child, SIGKILL), -ESRCH);
    await weft_process_free(child);
    assert_int_equal(signals_sent, 0);
}

static async void children_of_other_code_are_left_alone(void) {
    pid_t other = fork();
    if (other == 0)
        _exit(7);
    block_until_zombie(other);
    weft_process *child = await start("exit 0", plain);
    await expect_exit(child, 0, 0);
    await weft_process_free(child);
    assert_int_equal(waitpid(other, NULL, 0), other);
}

static async void ignored_sigchld_loses_only_the_status(void) {
    signal(SIGCHLD, SIG_IGN);
    defer signal(SIGCHLD, SIG_DFL);
    weft_process *child = await start(RUNS, grouped);
    assert_int_equal(await weft_timeout(0, weft_process_wait(child, NULL)), -ETIMEDOUT);
    await end_input(child);
    assert_int_equal(await weft_process_wait(child, NULL), -ECHILD);
    signals_sent = 0;
    assert_int_equal(weft_process_kill(child, SIGKILL), -ESRCH);
    assert_int_equal(weft_process_kill_group(child, SIGKILL), -ESRCH);
    await weft_process_free(child);
    assert_int_equal(signals_sent, 0);

    await weft_process_free(await start(RUNS, plain));
}

static async void child_reaped_by_other_code_is_not_signalled(void) {
    weft_process *child = await start("exit 3", plain);
    assert_int_equal(waitpid(weft_process_pid(child), NULL, 0), weft_process_pid(child));
    signals_sent = 0;
    assert_int_equal(weft_process_kill(child, SIGKILL), -ESRCH);
    weft_exit_status status = {0};
    assert_int_equal(await weft_process_wait(child, &status), -ECHILD);
    assert_int_equal(status.code, -1);
    await weft_process_free(child);
    assert_int_equal(signals_sent, 0);
}

static async void each_child_falls_back_to_polling_by_itself(void) {
    bool usual = refuses_pidfd;
    weft_process *children[2];
    for (int i = 0; i < 2; i++) {
        refuses_pidfd = i == 0;
        children[i] = await start(RUNS, plain);
    }
    refuses_pidfd = usual;
    for (int i = 0; i < 2; i++) {
        looks = 0;
        assert_int_equal(await weft_timeout(WEFT_MS(10), weft_process_wait(children[i], NULL)),
                         -ETIMEDOUT);
        assert_in_range(looks, 0, i == 0 ? 6 : 2);
        await end_input(children[i]);
        await expect_exit(children[i], 0, 0);
        await weft_process_free(children[i]);
    }
}

static async void stopped_child_has_not_ended(void) {
    weft_process *child = await start("kill -STOP $$; exit 4", plain);
    defer await weft_process_free(child);
    block_until_stopped(weft_process_pid(child));
    assert_int_equal(await weft_timeout(0, weft_process_wait(child, NULL)), -ETIMEDOUT);
    assert_int_equal(weft_process_kill(child, SIGCONT), 0);
    await expect_exit(child, 4, 0);
}

static async void wait_for_ever(weft_process *child) {
    while (await weft_process_wait(child, NULL) == 0)
        continue;
}

static async void waits_for_an_ended_child_starve_no_timer(void) {
    weft_process *child = await start("exit 0", plain);
    defer await weft_process_free(child);
    await expect_exit(child, 0, 0);
    assert_int_equal(await weft_timeout(WEFT_MS(1), wait_for_ever(child)), -ETIMEDOUT);
}

static async void group_can_be_killed_after_its_leader_has_ended(void) {
    weft_process *child = await start(LEAVES_GRANDCHILD, grouped);
    defer await weft_process_free(child);
    await expect(child, STDOUT_FILENO, "ready\n");
    await expect_exit(child, 0, 0);
    assert_int_equal(weft_process_kill_group(child, SIGKILL), 0);
    await expect_end(child, STDOUT_FILENO);
}

static async void free_kills_the_rest_of_the_group(void) {
    int in[2];
    int out[2];
    assert_int_equal(pipe2(in, O_CLOEXEC) | pipe2(out, O_CLOEXEC), 0);
    weft_process_options options = {
        .in = WEFT_STDIO_FD(in[0]), .out = WEFT_STDIO_FD(out[1]), .new_session = true};
    weft_process *child = await start(LEAVES_GRANDCHILD, options);
    close(out[1]);
    await expect_exit(child, 0, 0);
    await weft_process_free(child);
    char bytes[16];
    do
        assert_int_equal(await weft_wait_readable(out[0]), 0);
    while (read(out[0], bytes, sizeof bytes) > 0);
    assert_int_equal(close(in[0]) | close(in[1]) | close(out[0]), 0);
}

static async void free_lets_even_a_stopped_child_clean_up(void) {
    for (int own_group = 0; own_group < 2; own_group++) {
        weft_process_options options = {.grace = WEFT_FOREVER, .new_group = own_group};
        weft_process *child = await start(
            "trap 'echo bye; : >cleaned; exit' TERM; kill -STOP $$; read line", options);
        block_until_stopped(weft_process_pid(child));
        await weft_process_free(child);
        assert_int_equal(unlink("cleaned"), 0);
    }
}

static async void free_kills_a_child_that_outstays_its_grace(void) {
    static const int64_t graces[] = {-1, WEFT_MS(5)};
    for (int i = 0; i < 2; i++) {
        weft_process *child =
            await start(IGNORES_SIGTERM, (weft_process_options){.grace = graces[i]});
        await expect(child, STDOUT_FILENO, "ready\n");
        await weft_process_free(child);
    }
}

static async void cancel_cuts_the_grace_short_and_still_reaps(void) {
    weft_process *child =
        await start(IGNORES_SIGTERM, (weft_process_options){.grace = WEFT_FOREVER});
    await expect(child, STDOUT_FILENO, "ready\n");
    assert_int_equal(await weft_timeout(WEFT_MS(1), weft_process_free(child)), -ETIMEDOUT);
}

static async void free_ends_the_waits(void) {
    weft_process *child = await start(RUNS, plain);
    int result = PENDING;
    WEFT_GROUP(waiters);
    weft_spawn_into(&waiters, &result, weft_process_wait(child, NULL));
    await poll_once();
    await weft_process_free(child);
    await weft_join(&waiters);
    assert_int_equal(result, -EBADF);
}

static bool is_reaped(pid_t pid) {
    siginfo_t report;
    return waitid(P_PID, (id_t)pid, &report, WEXITED | WNOHANG | WNOWAIT) < 0;
}

static async void until_reaped(pid_t pid) {
    while (!is_reaped(pid))
        assert_int_equal(await weft_sleep(WEFT_MS(1)), 0);
}

static async void detach_ends_the_waits_and_spares_the_child(void) {
    weft_process *child = await start("read line; : >spared", grouped);
    pid_t pid = weft_process_pid(child);
    int result = PENDING;
    WEFT_GROUP(waiters);
    weft_spawn_into(&waiters, &result, weft_process_wait(child, NULL));
    await poll_once();
    weft_process_detach(child);
    await weft_join(&waiters);
    assert_int_equal(result, -EBADF);
    await until_reaped(pid);
    assert_int_equal(unlink("spared"), 0);
}

/* The child runs until `*input` is closed. */
static async void start_detached(pid_t *pid, weft_stream **input) {
    weft_process *child = await start(RUNS, plain);
    *pid = weft_process_pid(child);
    *input = weft_process_take_pipe(child, STDIN_FILENO);
    weft_process_detach(child);
}

static async void detached_children_are_reaped_after_their_loop_has_gone(void) {
    pid_t other = fork();
    if (other == 0)
        _exit(7);
    pid_t pids[8];
    weft_stream *inputs[8];
    for (int i = 0; i < 8; i++)
        weft_run(start_detached(&pids[i], &inputs[i]));
    for (int i = 7; i >= 0; i--) {
        assert_false(is_reaped(pids[i]));
        weft_close(inputs[i]);
        await until_reaped(pids[i]);
    }
    assert_int_equal(waitpid(other, NULL, 0), other);
}

static async void child_that_got_no_thread_is_reaped_by_the_next_spawn(void) {
    pid_t pid;
    weft_stream *input;
    refuses_threads = true;
    await start_detached(&pid, &input);
    weft_close(input);
    block_until_zombie(pid);
    refuses_threads = false;
    await weft_process_free(await start(RUNS, plain));
    await until_reaped(pid);
}

static async void spawn_that_loses_a_race_leaves_no_child(void) {
    const char *argv[] = {"true", NULL};
    weft_process *children[2];
    size_t winner;
    assert_int_equal(await weft_race(&winner, weft_process_spawn(&children[0], argv, NULL),
                                     weft_process_spawn(&children[1], argv, NULL)),
                     0);
    assert_null(children[!winner]);
    await weft_process_free(children[winner]);
}

static async void use_without_a_loop(weft_process *child) {
    const char *argv[] = {"true", NULL};
    weft_process *other;
    assert_int_equal(await weft_process_spawn(&other, argv, NULL), -ENOTSUP);
    assert_int_equal(await weft_process_wait(child, NULL), -ENOTSUP);
    await weft_process_free(child);
}

static async void coroutine_can_only_free(void) {
    weft_process *child = await start(IGNORES_SIGTERM, plain);
    await expect(child, STDOUT_FILENO, "ready\n");
    weft_coroutine *coroutine = weft_coroutine_new(0, use_without_a_loop(child));
    assert_false(weft_coroutine_resume(coroutine));
    weft_coroutine_free(coroutine);
}

static async void process_outlives_its_loops(void) {
    weft_process *child = await start(RUNS, plain);
    assert_int_equal(weft_run(weft_timeout(0, weft_process_wait(child, NULL))), -ETIMEDOUT);
    await end_input(child);
    weft_run(expect_exit(child, 0, 0));
    weft_run(weft_process_free(child));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CHILD_TEST(exit_code_and_signal_are_told_apart),
        CHILD_TEST(many_children_each_give_all_waiters_their_own_status),
        CHILD_TEST(timeout_leaves_the_child_running_and_does_not_spin),
        CHILD_TEST(wait_ends_while_a_grandchild_holds_the_pipes),
        CHILD_TEST(ended_child_is_never_signalled),
        CHILD_TEST(children_of_other_code_are_left_alone),
        CHILD_TEST(ignored_sigchld_loses_only_the_status),
        CHILD_TEST(child_reaped_by_other_code_is_not_signalled),
        CHILD_TEST(each_child_falls_back_to_polling_by_itself),
        CHILD_TEST(stopped_child_has_not_ended),
        CHILD_TEST(waits_for_an_ended_child_starve_no_timer),
        CHILD_TEST(group_can_be_killed_after_its_leader_has_ended),
        CHILD_TEST(free_kills_the_rest_of_the_group),
        CHILD_TEST(free_lets_even_a_stopped_child_clean_up),
        CHILD_TEST(free_kills_a_child_that_outstays_its_grace),
        CHILD_TEST(cancel_cuts_the_grace_short_and_still_reaps),
        CHILD_TEST(free_ends_the_waits),
        CHILD_TEST(detach_ends_the_waits_and_spares_the_child),
        CHILD_TEST(detached_children_are_reaped_after_their_loop_has_gone),
        CHILD_TEST(child_that_got_no_thread_is_reaped_by_the_next_spawn),
        CHILD_TEST(spawn_that_loses_a_race_leaves_no_child),
        CHILD_TEST(coroutine_can_only_free),
        CHILD_TEST(process_outlives_its_loops),
    };
    int failures = cmocka_run_group_tests_name("with a pidfd", tests, NULL, NULL);
    refuses_calls_on_pidfd = true;
    failures += cmocka_run_group_tests_name("with a pidfd to poll", tests, NULL, NULL);
    refuses_pidfd = true;
    return failures + cmocka_run_group_tests_name("without a pidfd", tests, NULL, NULL);
}
