/* Signals and children on both sides of a fork. */
#include "children.h"

#include "support/child.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

#define SET_IS_INHERITED "the set was opened before a fork, and gets only the parent's signals"
#define CHILD_IS_INHERITED "the process was spawned before a fork, and is the parent's child"

static weft_signals *inherited_set;
static weft_process *inherited_child;

static async void start_cat(void) {
    inherited_child = await start("exec cat", (weft_process_options){.new_group = true});
}

static void open_both(void) {
    assert_int_equal(weft_signals_open(&inherited_set, SIGUSR1), 0);
    weft_run(start_cat());
}

static async void check_and_close_both(void) {
    assert_int_equal(await weft_timeout(0, weft_signals_next(inherited_set)), -ETIMEDOUT);
    raise(SIGUSR1);
    assert_int_equal(await weft_signals_next(inherited_set), SIGUSR1);
    weft_signals_close(inherited_set);
    assert_int_equal(await weft_shutdown(weft_process_pipe(inherited_child, STDIN_FILENO)), 0);
    await expect_exit(inherited_child, 0, 0);
    await weft_process_free(inherited_child);
}

static void expect_success_of_a_fork(async int (*function)(void)) {
    pid_t pid = fork();
    if (pid == 0) {
        alarm(30);
        _exit(weft_run(function()) != 0);
    }
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);
}

static async int be_signalled_by_a_child(void) {
    weft_signals *set;
    if (weft_signals_open(&set, SIGUSR1) < 0)
        return 1;
    defer weft_signals_close(set);
    weft_signals_close(inherited_set);
    await weft_process_free(inherited_child);

    const char *argv[] = {"sh", "-c", "kill -USR1 $PPID; exit 3", NULL};
    weft_process *child;
    if (await weft_process_spawn(&child, argv, NULL) < 0)
        return 1;
    defer await weft_process_free(child);
    int number = await weft_signals_next(set);
    weft_exit_status status;
    await weft_process_wait(child, &status);
    return number != SIGUSR1 || status.code != 3;
}

static void forked_child_drops_what_it_inherited_and_opens_its_own(void **state) {
    (void)state;
    open_both();
    expect_success_of_a_fork(be_signalled_by_a_child);
    weft_run(check_and_close_both());
}

static void add_signal(void) {
    weft_signals_add(inherited_set, SIGUSR2);
}

static void await_signal(void) {
    weft_run(weft_timeout(0, weft_signals_next(inherited_set)));
}

static void select_signal(void) {
    weft_arm arms[] = {weft_on_signal(inherited_set, NULL), weft_on_default()};
    weft_run(weft_select(NULL, arms, 2));
}

static void await_child(void) {
    weft_run(weft_process_wait(inherited_child, NULL));
}

static void kill_child(void) {
    weft_process_kill(inherited_child, SIGKILL);
}

static void kill_group(void) {
    weft_process_kill_group(inherited_child, SIGKILL);
}

static void use_of_what_was_inherited_stops_the_program(void **state) {
    (void)state;
    open_both();
    assert_stops(add_signal, "weft_signals_add: " SET_IS_INHERITED);
    assert_stops(await_signal, "weft_signals_next: " SET_IS_INHERITED);
    assert_stops(select_signal, "weft_on_signal: " SET_IS_INHERITED);
    assert_stops(await_child, "weft_process_wait: " CHILD_IS_INHERITED);
    assert_stops(kill_child, "weft_process_kill: " CHILD_IS_INHERITED);
    assert_stops(kill_group, "weft_process_kill_group: " CHILD_IS_INHERITED);
    weft_run(check_and_close_both());
}

static atomic_bool is_adding;
static atomic_bool forks_are_over;

static void *add_again_and_again(void *set) {
    is_adding = true;
    while (!forks_are_over)
        weft_signals_add(set, SIGUSR1);
    return NULL;
}

static async int open_a_set(void) {
    weft_signals *set;
    int error = weft_signals_open(&set, SIGUSR2);
    weft_signals_close(set);
    return error;
}

static void fork_beside_a_thread_that_uses_sets_leaves_them_usable(void **state) {
    (void)state;
    weft_signals *set;
    assert_int_equal(weft_signals_open(&set, SIGUSR1), 0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, add_again_and_again, set), 0);
    /* The sanitiser's allocator must not be in use at a fork, as it is while a thread starts. */
    while (!is_adding)
        sched_yield();
    for (int i = 0; i < 40; i++)
        expect_success_of_a_fork(open_a_set);
    forks_are_over = true;
    pthread_join(thread, NULL);
    weft_signals_close(set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(forked_child_drops_what_it_inherited_and_opens_its_own),
        PLAIN_TEST(use_of_what_was_inherited_stops_the_program),
        PLAIN_TEST(fork_beside_a_thread_that_uses_sets_leaves_them_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
