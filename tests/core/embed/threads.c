/* What reaches a blocked host from other threads and from signal handlers. No timer runs in these,
 * so one lost wake-up stalls a test. */
#include "host.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    ROUNDS = 2000,
    LOOPS = 200,
};

typedef struct rally {
    weft_waker waker;
    sem_t returned;
    weft_stream *near;
    weft_stream *far;
} rally;

static void *serve(void *argument) {
    rally *self = argument;
    for (int round = 0; round < ROUNDS; round++) {
        weft_waker_set(&self->waker);
        if (write(weft_stream_fd(self->far), "x", 1) != 1)
            return self;
        for (int taken = 0; taken < 2;)
            taken += sem_wait(&self->returned) == 0;
    }
    return NULL;
}

static async void return_sets(rally *self) {
    for (int round = 0; round < ROUNDS; round++) {
        assert_int_equal(await weft_waker_wait(&self->waker), 0);
        sem_post(&self->returned);
    }
}

static async void return_bytes(rally *self) {
    for (int round = 0; round < ROUNDS; round++) {
        char byte;
        assert_int_equal(await weft_read(self->near, &byte, 1), 1);
        sem_post(&self->returned);
    }
}

static void sets_and_bytes_from_a_thread_never_stall(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    rally game = {0};
    assert_int_equal(sem_init(&game.returned, 0, 0), 0);
    assert_int_equal(weft_socket_pair(&game.near, &game.far), 0);
    weft_loop_spawn(ours.loop, return_sets(&game));
    weft_loop_spawn(ours.loop, return_bytes(&game));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, serve, &game), 0);
    run_to_end(&ours);
    void *failure;
    assert_int_equal(pthread_join(thread, &failure), 0);
    assert_null(failure);
    weft_close(game.near);
    weft_close(game.far);
    sem_destroy(&game.returned);
}

static long increment(void *number) {
    return ++*(int *)number;
}

static async void run_jobs(int *count) {
    /* A virtual clock must neither jump to this while a job runs, nor make the host spin. */
    WEFT_DEADLINE(patience, WEFT_SEC(3600));
    for (int round = 1; round <= ROUNDS; round++)
        assert_int_equal(await weft_blocking(increment, count), round);
}

static void pool_jobs_wake_the_host(void **state) {
    (void)state;
    for (int is_virtual = 0; is_virtual < 2; is_virtual++) {
        host ours = open_host(&(weft_loop_options){.virtual_clock = is_virtual});
        int count = 0;
        weft_loop_spawn(ours.loop, run_jobs(&count));
        assert_in_range(run_to_end(&ours), 1, 3 * ROUNDS);
        assert_int_equal(count, ROUNDS);
        weft_loop_free(ours.loop);
    }
}

static void *wake(void *loop) {
    weft_loop_wake(loop);
    return NULL;
}

static void woken_host_may_free_the_loop_at_once(void **state) {
    (void)state;
    for (int round = 0; round < LOOPS; round++) {
        host ours = open_host(NULL);
        settle(&ours);
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, wake, ours.loop), 0);
        wait_for_work(&ours);
        weft_loop_free(ours.loop);
        assert_int_equal(pthread_join(thread, NULL), 0);
    }
}

static _Atomic(weft_loop *) signalled_loop;

static void wake_on_signal(int number) {
    (void)number;
    /* It is made for handlers. NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c) */
    weft_loop_wake(atomic_load(&signalled_loop));
}

static void wake_from_a_handler_lasts_until_the_next_step(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    settle(&ours);
    atomic_store(&signalled_loop, ours.loop);
    signal(SIGUSR1, wake_on_signal);
    raise(SIGUSR1);
    signal(SIGUSR1, SIG_DFL);
    assert_true(is_readable(&ours));
    weft_loop_step(ours.loop);
    assert_false(is_readable(&ours));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(sets_and_bytes_from_a_thread_never_stall),
        PLAIN_TEST(pool_jobs_wake_the_host),
        PLAIN_TEST(woken_host_may_free_the_loop_at_once),
        PLAIN_TEST(wake_from_a_handler_lasts_until_the_next_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
