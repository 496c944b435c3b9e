/* Groups that an object owns. */
#include "support/test.h"

static async int nap(const char *name, int64_t duration) {
    return note_result(name, await weft_sleep(duration));
}

static async int construct(weft_group **out) {
    *out = weft_group_new();
    weft_spawn(*out, nap("worker", 9));
    return await nap("constructor", 5);
}

static async void timeout_round_the_constructor_spares_the_tasks(void) {
    weft_group *group = NULL;
    assert_int_equal(await weft_timeout(1, construct(&group)), -ETIMEDOUT);
    assert_int_equal(await weft_join(group), 0);
    assert_trace("constructor:cancelled worker:ok");
    await weft_group_free(group);
}

static async void group_made_by_a_cancelled_task_outlives_it(void) {
    weft_group *group = NULL;
    {
        WEFT_GROUP(makers);
        weft_spawn(&makers, construct(&group));
    }
    assert_int_equal(await weft_join(group), 0);
    assert_trace("constructor:cancelled worker:ok");
    await weft_group_free(group);
}

static async void linger(int64_t duration) {
    WEFT_SHIELD(shield, WEFT_FOREVER);
    await nap("lingerer", duration);
}

static async void free_cancels_and_waits_without_limit(void) {
    {
        weft_group *group = weft_group_new();
        WEFT_DEADLINE(deadline, 1);
        defer await nap("rollback", WEFT_SEC(4));
        defer await weft_group_free(group);
        weft_spawn(group, nap("worker", WEFT_SEC(1)));
        weft_spawn(group, linger(WEFT_SEC(60)));
        await nap("owner", 9);
    }
    assert_trace("owner:cancelled worker:cancelled lingerer:ok rollback:ok");
}

static async void groups_are_freed_in_any_order_and_null_is_no_group(void) {
    weft_group *first = weft_group_new();
    weft_group *second = weft_group_new();
    weft_spawn(first, nap("first", 9));
    weft_spawn(second, nap("second", 9));
    await weft_yield();
    WEFT_SCOPE(scope);
    await weft_group_free(first);
    await weft_group_free(NULL);
    assert_trace("first:cancelled");
    await weft_group_free(second);
    assert_trace("first:cancelled second:cancelled");
}

static async void free_waits_for_a_join_under_way(void) {
    int joined = 1;
    weft_group *group = weft_group_new();
    WEFT_GROUP(joiners);
    weft_spawn(group, nap("worker", 9));
    weft_spawn_into(&joiners, &joined, weft_join(group));
    await weft_yield();
    await weft_group_free(group);
    assert_int_equal(joined, -ECANCELED);
}

static void end_of_the_loop_cancels_the_tasks_and_the_group_is_freed_later(void) {
    weft_group *group = NULL;
    assert_int_equal(weft_run(construct(&group)), 0);
    assert_trace("constructor:ok worker:cancelled");
    assert_int_equal(weft_run(weft_group_free(group)), 0);
}

static async void serve_one_request(weft_chan *requests) {
    int request;
    note_result("served", await weft_chan_recv(requests, &request));
}

static async void roll_back_through_a_server(weft_chan *requests) {
    weft_group *server = weft_group_new();
    defer await weft_group_free(server);
    weft_spawn(server, serve_one_request(requests));
    defer note_result("rollback", await weft_chan_send(requests, &(int){1}));
    await weft_wait(1);
}

static void end_of_the_loop_spares_owned_tasks_until_the_others_have_cleaned_up(void) {
    weft_chan *requests = weft_chan_new(sizeof(int), 0);
    weft_loop *loop = weft_loop_new(NULL);
    weft_loop_spawn(loop, roll_back_through_a_server(requests));
    weft_loop_run_ready(loop);
    weft_loop_free(loop);
    weft_chan_free(requests);
    assert_trace("rollback:ok served:ok");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(timeout_round_the_constructor_spares_the_tasks),
        ASYNC_TEST(group_made_by_a_cancelled_task_outlives_it),
        ASYNC_TEST(free_cancels_and_waits_without_limit),
        ASYNC_TEST(groups_are_freed_in_any_order_and_null_is_no_group),
        ASYNC_TEST(free_waits_for_a_join_under_way),
        PLAIN_TEST(end_of_the_loop_cancels_the_tasks_and_the_group_is_freed_later),
        PLAIN_TEST(end_of_the_loop_spares_owned_tasks_until_the_others_have_cleaned_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
