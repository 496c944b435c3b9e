/* A generator's item stays intact for its consumer, however many there are. */
#include "support/test.h"

enum {
    ITEMS = 12,
    WORKERS = 3
};

static async int point_at_a_local(void) {
    int number;
    const int *item = &number;
    int error = 0;
    for (number = 0; number < ITEMS && error == 0; number++)
        error = await weft_emit(&item);
    return error;
}

static async void use_slowly(weft_generator *source, int *seen, int64_t delay, int most) {
    await weft_sleep(delay);
    for (const int *item; most-- > 0 && await weft_generator_next(source, &item) == 0;) {
        await weft_sleep(WEFT_MS(10));
        seen[*item]++;
    }
}

static void expect_each_once(const int *seen) {
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(seen[i], 1);
}

static async void item_is_intact_while_its_consumer_waits(void) {
    int seen[ITEMS] = {0};
    WEFT_GENERATOR(source, const int *, point_at_a_local());
    WEFT_GROUP(workers);
    for (int i = 0; i < WORKERS; i++)
        weft_spawn(&workers, use_slowly(source, seen, WEFT_MS(i), ITEMS));
    await weft_join(&workers);
    expect_each_once(seen);
}

static async void end_of_a_consumer_ends_its_loan(void) {
    int seen[ITEMS] = {0};
    WEFT_GENERATOR(source, const int *, point_at_a_local());
    WEFT_GROUP(workers);
    for (int i = 0; i < ITEMS; i++)
        weft_spawn(&workers, use_slowly(source, seen, 0, 1));
    await weft_join(&workers);
    expect_each_once(seen);
}

static async void consumer_can_leave_the_rest_to_its_own_tasks(void) {
    int seen[ITEMS] = {0};
    WEFT_GENERATOR(source, const int *, point_at_a_local());
    await use_slowly(source, seen, 0, 1);
    WEFT_GROUP(workers);
    weft_spawn(&workers, use_slowly(source, seen, 0, ITEMS));
    assert_int_equal(await weft_timeout(WEFT_SEC(1), weft_join(&workers)), 0);
    expect_each_once(seen);
}

static async void copy_and_release(weft_generator *source, int *seen) {
    for (const int *item; await weft_generator_next(source, &item) == 0;) {
        seen[*item]++;
        weft_generator_release(source);
        await weft_sleep(WEFT_MS(10));
    }
}

static async void consumers_that_release_work_side_by_side(void) {
    int seen[ITEMS] = {0};
    WEFT_GENERATOR(source, const int *, point_at_a_local());
    WEFT_GROUP(workers);
    for (int i = 0; i < WORKERS; i++)
        weft_spawn(&workers, copy_and_release(source, seen));
    await weft_join(&workers);
    expect_each_once(seen);
    assert_int_equal(elapsed(), WEFT_MS(10) * (ITEMS / WORKERS));
}

static async void parent_and_the_calls_of_a_race_are_consumers_of_their_own(void) {
    int seen[ITEMS] = {0};
    WEFT_GENERATOR(source, const int *, point_at_a_local());
    WEFT_GROUP(workers);
    weft_spawn(&workers, weft_race(NULL, use_slowly(source, seen, 1, ITEMS),
                                   use_slowly(source, seen, 2, ITEMS)));
    await use_slowly(source, seen, 0, ITEMS);
    await weft_join(&workers);
    expect_each_once(seen);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(item_is_intact_while_its_consumer_waits),
        ASYNC_TEST(end_of_a_consumer_ends_its_loan),
        ASYNC_TEST(consumer_can_leave_the_rest_to_its_own_tasks),
        ASYNC_TEST(consumers_that_release_work_side_by_side),
        ASYNC_TEST(parent_and_the_calls_of_a_race_are_consumers_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
