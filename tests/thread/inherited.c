/* Pools, shared channels and tokens in the child of a fork. */
#include "thread/fixture.h"

#include "support/child.h"
#include <sys/wait.h>
#include <unistd.h>

#define TOO_OLD " was made before a fork: make another in the child"

enum {
    PATIENCE_SECONDS = 20
};

static weft_pool *pool;
static weft_shared_chan *chan;
static weft_token *token;
static weft_watch *watch;
static weft_subscriber *subscriber;

static void expect_in_child(bool (*check)(void)) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        _exit(!check());
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static bool runs_a_job(void) {
    _Atomic int runs = 0;
    return weft_run(weft_pool_run(pool, count_run, &runs)) == 0 && runs == 1;
}

static bool frees_the_pool(void) {
    weft_pool_free(pool);
    return true;
}

static bool runs_a_job_and_frees_the_pool(void) {
    return runs_a_job() && frees_the_pool();
}

static void pool_with_an_idle_thread_starts_afresh(void **state) {
    (void)state;
    pool = weft_pool_new(&(weft_pool_options){.threads = 1});
    assert_true(runs_a_job());
    expect_in_child(runs_a_job_and_frees_the_pool);
    expect_in_child(frees_the_pool);
    assert_true(runs_a_job_and_frees_the_pool());
}

static async void submit_until_open(gate *self) {
    while (!self->open)
        await weft_pool_run(pool, count_run, &self->arrived);
}

static void *keep_busy(void *self) {
    weft_run(submit_until_open(self));
    return NULL;
}

static void pool_that_other_threads_are_using_starts_afresh(void **state) {
    (void)state;
    pool = weft_pool_new(&(weft_pool_options){.threads = 1});
    gate stop = {0};
    pthread_t users[] = {start_thread(keep_busy, &stop), start_thread(keep_busy, &stop)};
    for (int round = 0; round < 50; round++) {
        block_to_reach(&stop.arrived, stop.arrived + 1);
        expect_in_child(runs_a_job_and_frees_the_pool);
    }
    stop.open = true;
    join_thread(users[0]);
    join_thread(users[1]);
    weft_pool_free(pool);
}

static bool drops_the_old_and_uses_new(void) {
    weft_shared_chan_close(chan);
    weft_shared_chan_free(chan);
    weft_token_free(token);
    chan = weft_shared_chan_new(sizeof(int), 1);
    token = weft_token_new();
    int item = 0;
    return weft_run(weft_with_token(token, weft_shared_chan_send(chan, &item))) == 0;
}

static void receive(void) {
    int item;
    weft_run(weft_shared_chan_recv(chan, &item));
}

static void block_to_send(void) {
    weft_shared_chan_blocking_send(chan, &(int){0});
}

static void wait_under_token(void) {
    weft_run(weft_with_token(token, weft_sleep(WEFT_FOREVER)));
}

static void cancel_token(void) {
    weft_token_cancel(token);
}

static void inherited_channel_or_token_can_only_be_dropped(void **state) {
    (void)state;
    chan = weft_shared_chan_new(sizeof(int), 0);
    token = weft_token_new();
    expect_in_child(drops_the_old_and_uses_new);
    assert_stops(receive, "weft_shared_chan: the channel" TOO_OLD);
    assert_stops(block_to_send, "weft_shared_chan: the channel" TOO_OLD);
    assert_stops(wait_under_token, "weft_with_token: the token" TOO_OLD);
    assert_stops(cancel_token, "weft_token_cancel: the token" TOO_OLD);
    weft_shared_chan_free(chan);
    weft_token_free(token);
}

static bool drops_the_watch(void) {
    weft_subscriber_free(subscriber);
    weft_watch_free(watch);
    return true;
}

static void follow_watch(void) {
    int value;
    weft_run(weft_subscriber_recv(subscriber, &value));
}

static void inherited_watch_can_only_be_dropped(void **state) {
    (void)state;
    watch = weft_watch_new(&(int){0});
    subscriber = weft_watch_subscribe(watch);
    expect_in_child(drops_the_watch);
    assert_stops(follow_watch, "weft_watch: the channel" TOO_OLD);
    drops_the_watch();
}

/* Only the child returns. The parent ends as the child did. */
static long return_in_child(void *unused) {
    (void)unused;
    pid_t child = fork();
    int status;
    if (child > 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status))
        raise(WTERMSIG(status));
    return 0;
}

static async int fork_member(size_t index, void *unused) {
    (void)index;
    return (int)return_in_child(unused);
}

static void fork_in_a_job(void) {
    weft_run(weft_blocking(return_in_child, NULL));
}

static void fork_in_a_thread(void) {
    weft_run(weft_run_threads(1, fork_member, NULL, NULL));
}

static void child_that_returns_to_a_vanished_caller_stops(void **state) {
    (void)state;
    assert_stops(fork_in_a_job,
                 "weft_blocking: a job returned in the child of a fork: call _exit there");
    assert_stops(fork_in_a_thread, "weft_run_threads: a thread's function returned in the child of "
                                   "a fork: call _exit there");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(pool_with_an_idle_thread_starts_afresh),
        PLAIN_TEST(pool_that_other_threads_are_using_starts_afresh),
        PLAIN_TEST(inherited_channel_or_token_can_only_be_dropped),
        PLAIN_TEST(inherited_watch_can_only_be_dropped),
        PLAIN_TEST(child_that_returns_to_a_vanished_caller_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
