/* Spawns that run the new task first, on the stack of the task that spawns it. */
#include "support/test.h"

enum {
    SEEDS = 40,
    CHAIN_LENGTH = 20000,
    FAN_OUT = 4,
    TREE_DEPTH = 5,
    LEAVES = 1024
};

static async int notes(const char *word, int result) {
    note(word);
    return result;
}

static async int sleeps(const char *word, int64_t duration) {
    note(word);
    return note_result(word, await weft_sleep(duration));
}

static async void child_runs_until_it_waits_and_before_ready_tasks(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, notes("queued", 0));
    await weft_spawn_now(&group, notes("short", 0));
    await weft_spawn_now(&group, sleeps("long", 1));
    note("parent");
    assert_int_equal(await weft_join(&group), 0);
    assert_trace("short long parent queued long:ok");
}

static async void child_of_a_cancelled_group_runs_cancelled(void) {
    WEFT_GROUP(group);
    weft_group_cancel(&group);
    await weft_spawn_now(&group, sleeps("child", WEFT_FOREVER));
    note_result("parent", await weft_yield());
    assert_trace("child child:cancelled parent:ok");
}

static async int spawns_a_failure(weft_group *own) {
    await weft_spawn_now(own, notes("failure", -EIO));
    return note_result("spawner", await weft_sleep(1));
}

static async void failure_at_once_cancels_the_failfast_group_of_its_spawner(void) {
    WEFT_GROUP_FAILFAST(group);
    await weft_spawn_now(&group, spawns_a_failure(&group));
    assert_int_equal(await weft_join(&group), -EIO);
    assert_trace("failure spawner:cancelled");
}

static async void spawns_a_sleeper(weft_group *group) {
    await weft_spawn_now(group, sleeps("child", 9));
    await weft_sleep(WEFT_FOREVER);
}

static async void child_is_outside_the_timeout_of_its_spawner(void) {
    WEFT_GROUP(group);
    note_result("spawner", await weft_timeout(1, spawns_a_sleeper(&group)) == -ETIMEDOUT ? 0 : 1);
    assert_int_equal(await weft_join(&group), 0);
    assert_trace("child spawner:ok child:ok");
}

static async void spawn_may_itself_be_timed_raced_or_spawned(void) {
    WEFT_GROUP(group);
    await weft_timeout(1, weft_spawn_now(&group, notes("timed", 0)));
    await weft_race(NULL, weft_spawn_now(&group, notes("raced", 0)), weft_sleep(1));
    await weft_spawn_now(&group, weft_spawn_now(&group, notes("spawned", 0)));
    assert_trace("timed raced spawned");
}

static async void chain(weft_group *group, int left, int *ended) {
    if (left > 0)
        await weft_spawn_now(group, chain(group, left - 1, ended));
    ++*ended;
}

static async void long_chain_does_not_overflow_the_stack(void) {
    int ended = 0;
    WEFT_GROUP(group);
    await weft_spawn_now(&group, chain(&group, CHAIN_LENGTH, &ended));
    assert_int_equal(await weft_join(&group), 0);
    assert_int_equal(ended, CHAIN_LENGTH + 1);
}

static async void raises(bool *flag) {
    *flag = true;
}

static async void endless_spawner_lets_others_run(void) {
    bool other_has_run = false;
    bool child_has_run = false;
    WEFT_GROUP(group);
    weft_spawn(&group, raises(&other_has_run));
    for (int i = 0; i < 1000 && !other_has_run; i++)
        await weft_spawn_now(&group, raises(&child_has_run));
    assert_true(child_has_run && other_has_run);
}

typedef struct census {
    /* NULL for leaves that end at once. */
    uint64_t *seed;
    int leaves;
    int alive;
    int most_alive;
} census;

static async int leaf(uint64_t *seed) {
    switch (seed ? random_below(seed, 6) : 0) {
    case 1:
        return await weft_yield();
    case 2:
        return await weft_sleep(2);
    case 3:
        return await weft_timeout(1, weft_sleep(2)) == -ETIMEDOUT ? 0 : -ECANCELED;
    case 4:
        return (int)await weft_race(NULL, weft_yield(), weft_sleep(1));
    default:
        return 0;
    }
}

static async int tree(census *count, int depth) {
    if (++count->alive > count->most_alive)
        count->most_alive = count->alive;
    defer count->alive--;
    if (depth == 0) {
        count->leaves++;
        return await leaf(count->seed);
    }
    WEFT_GROUP(group);
    for (int i = 0; i < FAN_OUT; i++)
        await weft_spawn_now(&group, tree(count, depth - 1));
    return await weft_join(&group);
}

static async void few_tasks_of_a_tree_exist_at_once(void) {
    census count = {0};
    assert_int_equal(await tree(&count, TREE_DEPTH), 0);
    assert_int_equal(count.leaves, LEAVES);
    assert_in_range(count.most_alive, TREE_DEPTH + 1, 4 * TREE_DEPTH);
}

static async void trees_in_each_setting(uint64_t seed) {
    census count = {.seed = &seed};
    assert_int_equal(await tree(&count, TREE_DEPTH), 0);
    assert_int_equal(await weft_timeout(1, tree(&count, TREE_DEPTH)), -ETIMEDOUT);
    assert_int_equal(await weft_race(NULL, tree(&count, TREE_DEPTH), tree(&count, TREE_DEPTH)), 0);
    assert_int_equal(count.leaves, 4 * LEAVES);
    assert_int_equal(count.alive, 0);
}

static void every_leaf_runs_once_in_any_order(void) {
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        assert_int_equal(weft_run_with(&(weft_loop_options){.virtual_clock = true, .seed = seed},
                                       trees_in_each_setting(seed)),
                         0);
}

static void every_leaf_runs_once_in_the_simulator(void) {
    weft_sim *sim = weft_sim_new(&(weft_sim_options){.seed = 1});
    weft_sim_spawn(sim, "one", trees_in_each_setting(1));
    weft_sim_spawn(sim, "other", trees_in_each_setting(2));
    assert_int_equal(weft_sim_run(sim), 0);
    weft_sim_free(sim);
}

static async void yields(const char *word) {
    note(word);
    note_result(word, await weft_yield());
}

static async void spawns_in_steps(weft_group *outer) {
    WEFT_GROUP(own);
    await weft_spawn_now(&own, yields("own"));
    await weft_spawn_now(outer, sleeps("outer", 1));
    note("spawned");
    await weft_join(&own);
}

static async void child_of_a_coroutine_runs_on_the_loop_of_its_group(void) {
    WEFT_GROUP(group);
    weft_coroutine *coroutine = weft_coroutine_new(0, spawns_in_steps(&group));
    while (weft_coroutine_resume(coroutine))
        continue;
    weft_coroutine_free(coroutine);
    assert_int_equal(await weft_join(&group), 0);
    assert_trace("own spawned own:ok outer outer:ok");
}

static async int receives_then_spawns(weft_chan *chan, weft_group *group, int *item) {
    int error = await weft_chan_recv(chan, item);
    if (error == 0)
        await weft_spawn_now(group, weft_race(NULL, weft_yield(), weft_yield()));
    return error;
}

static async void racer_that_spawns_keeps_its_lead(void) {
    weft_chan *chan = weft_chan_new(sizeof(int), 2);
    defer weft_chan_free(chan);
    int items[2] = {0, 0};
    WEFT_GROUP(group);
    for (int item = 1; item <= 2; item++)
        await weft_chan_send(chan, &item);
    size_t winner;
    await weft_race(&winner, receives_then_spawns(chan, &group, &items[0]),
                    weft_chan_recv(chan, &items[1]));
    assert_int_equal(items[winner], 1);
    assert_int_equal(items[1 - winner], 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(child_runs_until_it_waits_and_before_ready_tasks),
        ASYNC_TEST(child_of_a_cancelled_group_runs_cancelled),
        ASYNC_TEST(failure_at_once_cancels_the_failfast_group_of_its_spawner),
        ASYNC_TEST(child_is_outside_the_timeout_of_its_spawner),
        ASYNC_TEST(spawn_may_itself_be_timed_raced_or_spawned),
        ASYNC_TEST(long_chain_does_not_overflow_the_stack),
        ASYNC_TEST(endless_spawner_lets_others_run),
        ASYNC_TEST(few_tasks_of_a_tree_exist_at_once),
        PLAIN_TEST(every_leaf_runs_once_in_any_order),
        PLAIN_TEST(every_leaf_runs_once_in_the_simulator),
        ASYNC_TEST(child_of_a_coroutine_runs_on_the_loop_of_its_group),
        ASYNC_TEST(racer_that_spawns_keeps_its_lead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
