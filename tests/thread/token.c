#include "thread/fixture.h"

#include <limits.h>

static async int hang(void) {
    weft_event never = {0};
    return await weft_event_wait(&never);
}

static void *cancel_token(void *token) {
    weft_token_cancel(token);
    return NULL;
}

static async int hang_until_thread_cancels(weft_token *token, pthread_t *thread) {
    *thread = start_thread(cancel_token, token);
    return await hang();
}

static async void another_thread_cancels_the_call_and_not_its_caller(void) {
    weft_token *token = weft_token_new();
    pthread_t thread;
    assert_int_equal(await weft_with_token(token, hang_until_thread_cancels(token, &thread)),
                     -ECANCELED);
    weft_token_free(token);
    assert_false(weft_cancelled());
    join_thread(thread);
}

static async long give(long value) {
    return value;
}

static async void do_nothing(void) {}

static async void cancelled_token_stays_so_and_results_are_kept(void) {
    weft_token *token = weft_token_new();
    defer weft_token_free(token);
    assert_int_equal(await weft_with_token(token, do_nothing()), 0);
    assert_int_equal(await weft_timeout(1, weft_with_token(token, hang())), -ETIMEDOUT);
    weft_token_cancel(token);
    assert_int_equal(await weft_with_token(token, weft_yield()), -ECANCELED);
    assert_int_equal(await weft_with_token(token, do_nothing()), -ECANCELED);
    assert_int_equal(await weft_with_token(token, give(LONG_MAX)), LONG_MAX);
}

static async void cancel_own(weft_token *token) {
    weft_token_cancel(token);
    weft_token_cancel(token);
}

static async void cancel_that_comes_as_the_call_ends_is_dropped(void) {
    weft_token *token = weft_token_new();
    defer weft_token_free(token);
    assert_int_equal(await weft_with_token(token, cancel_own(token)), 0);
    _Atomic int runs = 0;
    assert_int_equal(await weft_blocking(count_run, &runs), 0);
}

static async void token_can_be_freed_under_its_calls(void) {
    weft_token *token = weft_token_new();
    int results[2];
    WEFT_GROUP(group);
    for (int i = 0; i < 2; i++)
        weft_spawn_into(&group, &results[i], weft_with_token(token, hang()));
    await weft_yield();
    weft_token_cancel(token);
    weft_token_free(token);
    await weft_join(&group);
    assert_int_equal(results[0], -ECANCELED);
    assert_int_equal(results[1], -ECANCELED);
}

static async void yield_often(int count) {
    for (int i = 0; i < count; i++)
        await weft_yield();
}

static void cancel_may_race_with_the_end_of_the_call_and_its_loop(void **state) {
    (void)state;
    for (int round = 0; round < 500; round++) {
        weft_token *token = weft_token_new();
        pthread_t thread = start_thread(cancel_token, token);
        int result = weft_run(weft_with_token(token, yield_often(round)));
        assert_true(result == 0 || result == -ECANCELED);
        join_thread(thread);
        weft_token_free(token);
    }
}

static void cancel_after_the_loop_has_gone_does_nothing(void **state) {
    (void)state;
    weft_token *token = weft_token_new();
    assert_int_equal(weft_run(weft_with_token(token, weft_yield())), 0);
    join_thread(start_thread(cancel_token, token));
    weft_token_free(token);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        THREAD_TEST(another_thread_cancels_the_call_and_not_its_caller),
        THREAD_TEST(cancelled_token_stays_so_and_results_are_kept),
        THREAD_TEST(cancel_that_comes_as_the_call_ends_is_dropped),
        THREAD_TEST(token_can_be_freed_under_its_calls),
        PLAIN_TEST(cancel_may_race_with_the_end_of_the_call_and_its_loop),
        PLAIN_TEST(cancel_after_the_loop_has_gone_does_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
