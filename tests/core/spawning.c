/* Spawns that keep a result, and spawns that heed the memory limit. */
#include "support/test.h"

#include <limits.h>

enum {
    LIMIT = 64 * 1024
};

static async long after(int64_t duration, long result) {
    int error = await weft_sleep(duration);
    return error < 0 ? error : result;
}

static async int at_once(int result) {
    return result;
}

static async void each_result_is_stored_when_its_task_ends(void) {
    int narrow[3] = {1, 1, 1};
    long wide[2] = {1, 1};
    WEFT_GROUP(group);
    weft_spawn_into(&group, &narrow[1], at_once(7));
    weft_spawn_into(&group, &wide[0], after(9, LONG_MAX));
    weft_spawn_into(&group, &wide[1], at_once(-EIO));
    assert_int_equal(narrow[1], 1);
    await weft_sleep(1);
    assert_memory_equal(narrow, ((int[]){1, 7, 1}), sizeof narrow);
    assert_int_equal(wide[0], 1);
    assert_int_equal(await weft_join(&group), -EIO);
    assert_int_equal(wide[0], LONG_MAX);
    assert_int_equal(wide[1], -EIO);
}

static async void nothing(void) {
    await weft_yield();
}

static async void void_counts_as_zero_and_a_long_as_the_nearest_int(void) {
    int results[3] = {1, 1, 1};
    int *next = results;
    WEFT_GROUP(group);
    weft_spawn_into(&group, next++, nothing());
    weft_spawn_into(&group, next++, after(1, LONG_MAX));
    weft_spawn_into(&group, next++, after(1, LONG_MIN));
    await weft_join(&group);
    assert_memory_equal(results, ((int[]){0, INT_MAX, INT_MIN}), sizeof results);
}

static async void stored_failure_still_cancels_a_failfast_group(void) {
    int failed = 1;
    int other = 1;
    WEFT_GROUP_FAILFAST(group);
    weft_spawn_into(&group, &other, after(9, 0));
    weft_spawn_into(&group, &failed, after(1, -EIO));
    assert_int_equal(await weft_join(&group), -EIO);
    assert_int_equal(failed, -EIO);
    assert_int_equal(other, -ECANCELED);
}

static int groups_evaluated;
static int arguments_evaluated;

static weft_group *counted_group(weft_group *group) {
    groups_evaluated++;
    return group;
}

static int64_t counted_argument(void) {
    return ++arguments_evaluated;
}

/* Returns how many tasks fitted, or `LIMIT` if there was no end to it. */
static int fill(weft_group *group) {
    groups_evaluated = 0;
    arguments_evaluated = 0;
    for (int count = 0; count < LIMIT; count++) {
        int error = weft_try_spawn(counted_group(group), weft_sleep(counted_argument()));
        assert_int_equal(groups_evaluated, count + 1);
        if (error < 0) {
            assert_int_equal(error, -ENOMEM);
            assert_int_equal(arguments_evaluated, count);
            return count;
        }
    }
    return LIMIT;
}

static async void fill_twice(void) {
    WEFT_GROUP(group);
    int count = fill(&group);
    assert_in_range(count, LIMIT / 512, LIMIT / 64);
    assert_int_equal(await weft_join(&group), 0);
    /* The last task slept longest. */
    assert_int_equal(elapsed(), count);
    assert_int_equal(fill(&group), count);
}

static void try_spawn_fails_at_the_limit_until_tasks_end(void) {
    weft_loop_options options = {.memory_limit = LIMIT};
    assert_int_equal(weft_run_with(&options, fill_twice()), 0);
}

static async void there_is_no_limit_by_default(void) {
    WEFT_GROUP(group);
    assert_int_equal(fill(&group), LIMIT);
}

static async int overspend(void) {
    int result = 0;
    WEFT_GROUP(group);
    assert_int_equal(weft_try_spawn(&group, nothing()), -ENOMEM);
    weft_spawn_into(&group, &result, after(1, 7));
    await weft_join(&group);
    return result;
}

static void limit_binds_neither_other_spawns_nor_awaits(void) {
    weft_loop_options options = {.memory_limit = 1};
    assert_int_equal(weft_run_with(&options, overspend()), 7);
}

static async int hold_a_large_frame(void) {
    weft_event events[LIMIT / sizeof(weft_event)] = {0};
    return await weft_event_wait(&events[0]);
}

static async int spawn_beside_a_large_frame(void) {
    WEFT_GROUP(group);
    assert_int_equal(weft_try_spawn(&group, hold_a_large_frame()), 0);
    await weft_yield();
    return weft_try_spawn(&group, nothing());
}

static void frames_count_towards_the_limit(void) {
    weft_loop_options options = {.memory_limit = LIMIT};
    assert_int_equal(weft_run_with(&options, spawn_beside_a_large_frame()), -ENOMEM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(each_result_is_stored_when_its_task_ends),
        ASYNC_TEST(void_counts_as_zero_and_a_long_as_the_nearest_int),
        ASYNC_TEST(stored_failure_still_cancels_a_failfast_group),
        PLAIN_TEST(try_spawn_fails_at_the_limit_until_tasks_end),
        ASYNC_TEST(there_is_no_limit_by_default),
        PLAIN_TEST(limit_binds_neither_other_spawns_nor_awaits),
        PLAIN_TEST(frames_count_towards_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
