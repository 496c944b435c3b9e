#include "support/child.h"
#include "support/test.h"
#include <pthread.h>

#define WRONG_THREAD ": came from a thread that does not own the loop"

static weft_loop *loop;
static weft_group *group;
static weft_scope *scope;
static weft_event event;
static void (*trespass)(void);

static void *run_trespass(void *argument) {
    trespass();
    return argument;
}

static async void hold_things(void) {
    WEFT_GROUP(own_group);
    WEFT_SCOPE(own_scope);
    group = &own_group;
    scope = &own_scope;
    await weft_event_wait(&event);
}

static void trespass_on_a_loop(void) {
    loop = weft_loop_new(NULL);
    weft_loop_spawn(loop, hold_things());
    weft_loop_run_ready(loop);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_trespass, NULL) == 0)
        pthread_join(thread, NULL);
}

static void assert_trespass_stops(void (*function)(void), const char *message) {
    trespass = function;
    assert_stops(trespass_on_a_loop, message);
}

static void run_loop(void) {
    weft_loop_run(loop);
}

static void free_loop(void) {
    weft_loop_free(loop);
}

static void spawn_on_loop(void) {
    weft_loop_spawn(loop, weft_yield());
}

static void spawn_in_group(void) {
    weft_spawn(group, weft_yield());
}

static void cancel_group(void) {
    weft_group_cancel(group);
}

static void cancel_scope(void) {
    weft_scope_cancel(scope);
}

static void set_event(void) {
    weft_event_set(&event);
}

static void use_from_the_wrong_thread_stops(void **state) {
    (void)state;
    assert_trespass_stops(run_loop, "weft_loop_run" WRONG_THREAD);
    assert_trespass_stops(free_loop, "weft_loop_free" WRONG_THREAD);
    assert_trespass_stops(spawn_on_loop, "weft_loop_spawn" WRONG_THREAD);
    assert_trespass_stops(cancel_group, "a cancel" WRONG_THREAD);
    assert_trespass_stops(cancel_scope, "a cancel" WRONG_THREAD);
    assert_trespass_stops(spawn_in_group, "a spawn or a wake" WRONG_THREAD);
    assert_trespass_stops(set_event, "a spawn or a wake" WRONG_THREAD);
}

static long receive(void *chan) {
    int item;
    return weft_shared_chan_blocking_recv(chan, &item);
}

static void free_busy_pool(void) {
    weft_pool *pool = weft_pool_new(NULL);
    loop = weft_loop_new(NULL);
    weft_loop_spawn(loop, weft_pool_run(pool, receive, weft_shared_chan_new(sizeof(int), 0)));
    weft_loop_run_ready(loop);
    weft_pool_free(pool);
}

static void freeing_a_pool_under_its_call_stops(void **state) {
    (void)state;
    assert_stops(free_busy_pool,
                 "weft_pool_free: a task is waiting on the pool: join its users first");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(use_from_the_wrong_thread_stops),
        cmocka_unit_test(freeing_a_pool_under_its_call_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
