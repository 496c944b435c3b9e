/* Wakers, and loops on several threads. This file also runs under ThreadSanitizer. */
#include "support/test.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    ROUNDS = 2000
};

static async void wait_for(weft_waker *waker, const char *name) {
    note_result(name, await weft_waker_wait(waker));
}

static async void sets_before_a_wait_count_as_one(void) {
    weft_waker waker = {0};
    weft_waker_set(&waker);
    weft_waker_set(&waker);
    assert_int_equal(await weft_waker_wait(&waker), 0);
    assert_int_equal(await weft_timeout(WEFT_SEC(1), weft_waker_wait(&waker)), -ETIMEDOUT);
}

static async void set_wakes_only_its_own_waiter(void) {
    weft_waker wakers[2] = {0};
    WEFT_GROUP(group);
    weft_spawn(&group, wait_for(&wakers[0], "first"));
    weft_spawn(&group, wait_for(&wakers[1], "second"));
    await weft_yield();
    weft_waker_set(&wakers[1]);
    await weft_sleep(0);
    assert_trace("second:ok");
}

static async void second_waiter_is_refused(void) {
    weft_waker waker = {0};
    WEFT_GROUP(group);
    weft_spawn(&group, wait_for(&waker, "first"));
    await weft_yield();
    assert_int_equal(await weft_waker_wait(&waker), -EBUSY);
    weft_waker_set(&waker);
    assert_int_equal(await weft_waker_wait(&waker), -EBUSY);
    assert_int_equal(weft_run(weft_waker_wait(&waker)), -EBUSY);
    await weft_join(&group);
    assert_trace("first:ok");
}

static async void set_that_came_before_the_cancel_wins(void) {
    weft_waker waker = {0};
    WEFT_GROUP(group);
    weft_spawn(&group, wait_for(&waker, "waiter"));
    await weft_yield();
    weft_waker_set(&waker);
    weft_group_cancel(&group);
    await weft_join(&group);
    assert_trace("waiter:ok");
}

static async void cancelled_wait_takes_no_set(void) {
    weft_waker waker = {0};
    WEFT_GROUP(group);
    weft_spawn(&group, wait_for(&waker, "parked"));
    await weft_yield();
    weft_group_cancel(&group);
    weft_waker_set(&waker);
    weft_spawn(&group, wait_for(&waker, "late"));
    await weft_join(&group);
    assert_trace("parked:cancelled late:cancelled");
    assert_int_equal(await weft_timeout(0, weft_waker_wait(&waker)), 0);
}

static async void wait_reports_a_lack_of_descriptors(void) {
    weft_waker waker = {0};
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    struct rlimit none = {.rlim_max = usual.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &none), 0);
    int error = await weft_waker_wait(&waker);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(error, -EMFILE);
}

static weft_waker signalled;

static void on_signal(int number) {
    (void)number;
    weft_waker_set(&signalled);
}

static async void signal_handler_wakes_a_task(void) {
    struct sigaction action = {.sa_handler = on_signal};
    assert_int_equal(sigaction(SIGUSR1, &action, NULL), 0);
    WEFT_GROUP(group);
    weft_spawn(&group, wait_for(&signalled, "waiter"));
    await weft_yield();
    assert_int_equal(raise(SIGUSR1), 0);
    await weft_join(&group);
    assert_trace("waiter:ok");
}

static pthread_t start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, body, argument), 0);
    return thread;
}

typedef struct rally {
    weft_waker turns[2];
    /* Not atomic: only the wakers order the two threads' writes. */
    int strokes;
} rally;

static async int play(rally *self, int side) {
    for (int round = 0; round < ROUNDS; round++) {
        int error = await weft_waker_wait(&self->turns[side]);
        if (error < 0)
            return error;
        self->strokes++;
        weft_waker_set(&self->turns[1 - side]);
    }
    return 0;
}

static void *play_other_side(void *self) {
    weft_run(play(self, 1));
    return NULL;
}

/* Neither loop has a timer, so a lost wake hangs and an impatient loop reports a deadlock. */
static void loops_on_two_threads_wake_each_other(void) {
    rally self = {0};
    pthread_t thread = start_thread(play_other_side, &self);
    weft_waker_set(&self.turns[0]);
    assert_int_equal(weft_run(play(&self, 0)), 0);
    pthread_join(thread, NULL);
    assert_int_equal(self.strokes, 2 * ROUNDS);
}

static void *set_waker(void *waker) {
    weft_waker_set(waker);
    return NULL;
}

static async int wait_for_thread(weft_waker *waker, pthread_t *thread, int64_t patience) {
    WEFT_GROUP(group);
    weft_spawn(&group, weft_timeout(patience, weft_waker_wait(waker)));
    await weft_yield();
    *thread = start_thread(set_waker, waker);
    return await weft_join(&group);
}

static void loop_and_waker_may_go_away_as_soon_as_the_wait_ends(void) {
    use_real_clock();
    for (int round = 0; round < ROUNDS / 4; round++) {
        weft_waker *waker = calloc(1, sizeof *waker);
        pthread_t thread;
        int error = weft_run(wait_for_thread(waker, &thread, WEFT_FOREVER));
        free(waker);
        pthread_join(thread, NULL);
        assert_int_equal(error, 0);
    }
}

static void set_that_races_with_a_timeout_is_taken_exactly_once(void) {
    use_real_clock();
    for (int round = 0; round < ROUNDS / 4; round++) {
        weft_waker waker = {0};
        pthread_t thread;
        int first = weft_run(wait_for_thread(&waker, &thread, WEFT_US(round % 100)));
        pthread_join(thread, NULL);
        int second = weft_run(weft_timeout(0, weft_waker_wait(&waker)));
        assert_true(first == 0 || first == -ETIMEDOUT);
        assert_int_equal(second, first == 0 ? -ETIMEDOUT : 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(sets_before_a_wait_count_as_one),
        ASYNC_TEST(set_wakes_only_its_own_waiter),
        ASYNC_TEST(second_waiter_is_refused),
        ASYNC_TEST(set_that_came_before_the_cancel_wins),
        ASYNC_TEST(cancelled_wait_takes_no_set),
        ASYNC_TEST(wait_reports_a_lack_of_descriptors),
        ASYNC_TEST(signal_handler_wakes_a_task),
        PLAIN_TEST(loops_on_two_threads_wake_each_other),
        PLAIN_TEST(loop_and_waker_may_go_away_as_soon_as_the_wait_ends),
        PLAIN_TEST(set_that_races_with_a_timeout_is_taken_exactly_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
