/* The program's code has the program's signal mask on any thread, and nothing else takes signals.
 */
#include "thread/fixture.h"

#include "thread/pool.h"
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static long child_dies_of_sigterm(void *unused) {
    (void)unused;
    int status = system("kill -TERM $$"); /* NOLINT(cert-env33-c): that is what is tested */
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM;
}

static async int start_children(size_t index, void *pool) {
    (void)index;
    bool all_die = child_dies_of_sigterm(NULL) &&
                   await weft_blocking(child_dies_of_sigterm, NULL) == 1 &&
                   await weft_pool_run(pool, child_dies_of_sigterm, NULL) == 1;
    return all_die ? 0 : -EINTR;
}

static async void child_of_any_thread_can_be_signalled(void) {
    weft_pool *pool = weft_pool_new(NULL);
    defer weft_pool_free(pool);
    assert_int_equal(await start_children(0, pool), 0);
    assert_int_equal(await weft_run_threads(1, start_children, pool, NULL), 0);
}

static long blocks_user_signal(void *unused) {
    (void)unused;
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, SIGUSR1);
}

static async int expect_blocked(size_t index, void *unused) {
    (void)index;
    return blocks_user_signal(unused) ? 0 : -EINTR;
}

static async void signal_that_is_blocked_later_is_left_to_sigwait(void) {
    assert_int_equal(await weft_blocking(blocks_user_signal, NULL), false);
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    defer pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);

    kill(getpid(), SIGUSR1);
    assert_int_equal(await weft_blocking(blocks_user_signal, NULL), true);
    assert_int_equal(await weft_run_threads(2, expect_blocked, NULL, NULL), 0);
    int number;
    assert_int_equal(sigwait(&wanted, &number), 0);
}

static long raise_here(void *unused) {
    (void)unused;
    return raise(SIGUSR1);
}

static async void signal_that_lands_on_a_job_reaches_its_set(void) {
    weft_signals *set;
    assert_int_equal(weft_signals_open(&set, SIGUSR1), 0);
    defer weft_signals_close(set);
    assert_int_equal(await weft_blocking(raise_here, NULL), 0);
    assert_int_equal(await weft_signals_next(set), SIGUSR1);
}

static long check_signals(void *unused) {
    (void)unused;
    return leaves_signals_to_others();
}

static async void jobs_of_the_library_take_no_signals(void) {
    assert_true(await weft__offload(WEFT__FILE_JOBS, check_signals, NULL));
    assert_true(await weft__offload(WEFT__LOOKUP_JOBS, check_signals, NULL));
    assert_false(leaves_signals_to_others());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(child_of_any_thread_can_be_signalled),
        ASYNC_TEST(signal_that_is_blocked_later_is_left_to_sigwait),
        ASYNC_TEST(signal_that_lands_on_a_job_reaches_its_set),
        ASYNC_TEST(jobs_of_the_library_take_no_signals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
