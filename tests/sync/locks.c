/* Mutexes, semaphores and conditions are fair, and a cancel loses no grant. */
#include "support/test.h"

static async void lock_briefly(weft_mutex *mutex, const char *name) {
    if (note_result(name, await weft_mutex_lock(mutex)) < 0)
        return;
    await weft_sleep(1);
    assert_int_equal(weft_mutex_unlock(mutex), 0);
}

static async void mutex_serves_waiters_in_order_and_no_newcomer_first(void) {
    weft_mutex mutex = {0};
    WEFT_GROUP(group);
    assert_int_equal(weft_mutex_try_lock(&mutex), 0);
    weft_spawn(&group, lock_briefly(&mutex, "a"));
    weft_spawn(&group, lock_briefly(&mutex, "b"));
    await weft_yield();
    assert_int_equal(weft_mutex_unlock(&mutex), 0);
    note("unlocked");
    assert_int_equal(weft_mutex_try_lock(&mutex), -EAGAIN);
    await lock_briefly(&mutex, "newcomer");
    assert_trace("unlocked a:ok b:ok newcomer:ok");
    assert_int_equal(elapsed(), 3);
}

static async void mutex_reaches_the_next_waiter_in_both_orders_of_unlock_and_cancel(void) {
    for (int cancels_first = 0; cancels_first < 2; cancels_first++) {
        weft_mutex mutex = {0};
        WEFT_GROUP(first);
        WEFT_GROUP(second);
        await weft_mutex_lock(&mutex);
        weft_spawn(&first, lock_briefly(&mutex, "a"));
        weft_spawn(&second, lock_briefly(&mutex, "b"));
        await weft_yield();
        if (cancels_first)
            weft_group_cancel(&first);
        weft_mutex_unlock(&mutex);
        weft_group_cancel(&first);
        await weft_join(&second);
    }
    assert_trace("a:ok b:ok a:cancelled b:ok");
}

static async int unlock(weft_mutex *mutex) {
    return weft_mutex_unlock(mutex);
}

static async void only_the_holder_unlocks_and_it_cannot_lock_again(void) {
    weft_mutex mutex = {0};
    WEFT_GROUP(group);
    assert_int_equal(weft_mutex_unlock(&mutex), -EPERM);
    assert_int_equal(await weft_timeout(1, weft_mutex_lock(&mutex)), 0);
    assert_int_equal(await weft_mutex_lock(&mutex), -EDEADLK);
    assert_int_equal(weft_mutex_try_lock(&mutex), -EDEADLK);
    weft_spawn(&group, unlock(&mutex));
    assert_int_equal(await weft_join(&group), -EPERM);
    assert_int_equal(weft_mutex_unlock(&mutex), 0);
    assert_int_equal(weft_mutex_unlock(&mutex), -EPERM);
}

static void mutex_needs_a_task(void) {
    weft_mutex mutex = {0};
    assert_int_equal(weft_mutex_try_lock(&mutex), -EPERM);
    assert_int_equal(weft_mutex_unlock(&mutex), -EPERM);
}

static async void cancelled_task_takes_nothing_even_if_it_is_free(void) {
    weft_mutex mutex = {0};
    weft_semaphore semaphore = {0};
    weft_semaphore_release(&semaphore, 1);
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(await weft_mutex_lock(&mutex), -ECANCELED);
    assert_int_equal(weft_mutex_unlock(&mutex), -EPERM);
    assert_int_equal(await weft_semaphore_acquire(&semaphore), -ECANCELED);
    assert_int_equal(weft_semaphore_available(&semaphore), 1);
}

static void semaphore_counts_without_a_task(void) {
    weft_semaphore semaphore = {0};
    assert_int_equal(weft_semaphore_try_acquire(&semaphore), -EAGAIN);
    assert_int_equal(weft_semaphore_release(&semaphore, 3), 0);
    assert_int_equal(weft_semaphore_try_acquire(&semaphore), 0);
    assert_int_equal(weft_semaphore_release(&semaphore, SIZE_MAX - 1), -EOVERFLOW);
    assert_int_equal(weft_semaphore_available(&semaphore), 2);
    assert_int_equal(weft_semaphore_release(&semaphore, SIZE_MAX - 2), 0);
    assert_int_equal(weft_semaphore_available(&semaphore), SIZE_MAX);
}

static async void acquire(weft_semaphore *semaphore, const char *name) {
    note_result(name, await weft_semaphore_acquire(semaphore));
}

static async void permits_go_to_waiters_in_order_and_the_rest_are_kept(void) {
    weft_semaphore semaphore = {0};
    WEFT_GROUP(group);
    weft_spawn(&group, acquire(&semaphore, "a"));
    weft_spawn(&group, acquire(&semaphore, "b"));
    weft_spawn(&group, acquire(&semaphore, "c"));
    await weft_yield();
    weft_semaphore_release(&semaphore, 0);
    weft_semaphore_release(&semaphore, 2);
    note("released");
    assert_int_equal(weft_semaphore_try_acquire(&semaphore), -EAGAIN);
    await weft_yield();
    assert_trace("released a:ok b:ok");
    weft_semaphore_release(&semaphore, 3);
    assert_int_equal(weft_semaphore_available(&semaphore), 2);
    assert_int_equal(await weft_join(&group), 0);
}

static async void one_waiter_gets_the_permit_in_both_orders_of_release_and_cancel(void) {
    for (int cancels_first = 0; cancels_first < 2; cancels_first++) {
        weft_semaphore semaphore = {0};
        WEFT_GROUP(first);
        WEFT_GROUP(second);
        weft_spawn(&first, acquire(&semaphore, "a"));
        weft_spawn(&second, acquire(&semaphore, "b"));
        await weft_yield();
        if (cancels_first)
            weft_group_cancel(&first);
        weft_semaphore_release(&semaphore, 1);
        weft_group_cancel(&first);
        await weft_yield();
        assert_int_equal(weft_semaphore_available(&semaphore), 0);
    }
    assert_trace("a:ok b:cancelled a:cancelled b:ok");
}

static async void wait_unlocked(weft_condition *condition, const char *name) {
    note_result(name, await weft_condition_wait(condition, NULL));
}

static async void signal_wakes_the_longest_waiter_and_broadcast_the_rest(void) {
    weft_condition condition = {0};
    WEFT_GROUP(group);
    weft_condition_signal(&condition);
    weft_condition_broadcast(&condition);
    weft_spawn(&group, wait_unlocked(&condition, "a"));
    weft_spawn(&group, wait_unlocked(&condition, "b"));
    weft_spawn(&group, wait_unlocked(&condition, "c"));
    await weft_sleep(1);
    weft_condition_signal(&condition);
    note("signalled");
    await weft_sleep(1);
    weft_condition_broadcast(&condition);
    note("broadcast");
    await weft_join(&group);
    assert_trace("signalled a:ok broadcast b:ok c:ok");
}

static async void one_waiter_gets_the_signal_in_both_orders_of_signal_and_cancel(void) {
    for (int cancels_first = 0; cancels_first < 2; cancels_first++) {
        weft_condition condition = {0};
        WEFT_GROUP(first);
        WEFT_GROUP(second);
        weft_spawn(&first, wait_unlocked(&condition, "a"));
        weft_spawn(&second, wait_unlocked(&condition, "b"));
        await weft_yield();
        if (cancels_first)
            weft_group_cancel(&first);
        weft_condition_signal(&condition);
        weft_group_cancel(&first);
        await weft_yield();
    }
    assert_trace("a:ok b:cancelled a:cancelled b:ok");
}

static async void wait_locked(weft_condition *condition, weft_mutex *mutex) {
    assert_int_equal(await weft_mutex_lock(mutex), 0);
    note_result("wait", await weft_condition_wait(condition, mutex));
    assert_int_equal(weft_mutex_unlock(mutex), 0);
}

static async void wait_returns_with_the_mutex_whether_signalled_or_cancelled(void) {
    for (int signals = 0; signals < 2; signals++) {
        weft_condition condition = {0};
        weft_mutex mutex = {0};
        WEFT_GROUP(group);
        weft_spawn(&group, wait_locked(&condition, &mutex));
        await weft_yield();
        assert_int_equal(weft_mutex_try_lock(&mutex), 0);
        if (signals) {
            weft_condition_signal(&condition);
            await weft_yield();
        }
        weft_group_cancel(&group);
        await weft_sleep(WEFT_SEC(60));
        note("unlock");
        weft_mutex_unlock(&mutex);
    }
    assert_trace("unlock wait:cancelled unlock wait:ok");
}

static async void wait_that_fails_at_once_leaves_the_mutex_as_it_was(void) {
    weft_condition condition = {0};
    weft_mutex mutex = {0};
    assert_int_equal(await weft_condition_wait(&condition, &mutex), -EPERM);
    assert_int_equal(await weft_mutex_lock(&mutex), 0);
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(await weft_condition_wait(&condition, &mutex), -ECANCELED);
    assert_int_equal(weft_mutex_unlock(&mutex), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(mutex_serves_waiters_in_order_and_no_newcomer_first),
        ASYNC_TEST(mutex_reaches_the_next_waiter_in_both_orders_of_unlock_and_cancel),
        ASYNC_TEST(only_the_holder_unlocks_and_it_cannot_lock_again),
        PLAIN_TEST(mutex_needs_a_task),
        ASYNC_TEST(cancelled_task_takes_nothing_even_if_it_is_free),
        PLAIN_TEST(semaphore_counts_without_a_task),
        ASYNC_TEST(permits_go_to_waiters_in_order_and_the_rest_are_kept),
        ASYNC_TEST(one_waiter_gets_the_permit_in_both_orders_of_release_and_cancel),
        ASYNC_TEST(signal_wakes_the_longest_waiter_and_broadcast_the_rest),
        ASYNC_TEST(one_waiter_gets_the_signal_in_both_orders_of_signal_and_cancel),
        ASYNC_TEST(wait_returns_with_the_mutex_whether_signalled_or_cancelled),
        ASYNC_TEST(wait_that_fails_at_once_leaves_the_mutex_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
