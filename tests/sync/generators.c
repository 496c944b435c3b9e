/* Generators: items on demand, a life of their own, and an orderly stop. */
#include "support/test.h"

#include <limits.h>
#include <string.h>

/* Gives the item, or the error. */
static async int next(weft_generator *generator) {
    int item = 0;
    int error = await weft_generator_next(generator, &item);
    return error < 0 ? error : item;
}

static async long result_at_end(weft_generator *generator) {
    assert_int_equal(await next(generator), -EPIPE);
    return weft_generator_result(generator);
}

static async int count(int first, int last, int64_t pause) {
    defer note("defer");
    for (int i = first; i <= last; i++) {
        int error = pause > 0 ? await weft_sleep(pause) : 0;
        if (error == 0)
            error = await weft_emit(&i);
        if (error < 0)
            return note_result("stopped", error);
    }
    return 0;
}

static async void narrate(const char *word) {
    note(word);
    note_result("emit", await weft_emit(&(int){1}));
}

static async void generator_runs_only_on_demand(void) {
    const char *word = "start";
    WEFT_GENERATOR(generator, int, narrate(word));
    word = "too late";
    await weft_sleep(1);
    assert_trace("");
    assert_int_equal(await next(generator), 1);
    await weft_sleep(1);
    assert_trace("start");
    assert_int_equal(await next(generator), -EPIPE);
    assert_trace("start emit:ok");
}

static async long end_with(long result) {
    return result;
}

static async void end_gives_epipe_again_and_again_whatever_the_result(void) {
    const long results[] = {0, 7, -ECANCELED, LONG_MIN};
    for (int i = 0; i < 4; i++) {
        WEFT_GENERATOR(generator, int, end_with(results[i]));
        assert_int_equal(weft_generator_result(generator), 0);
        assert_int_equal(await next(generator), -EPIPE);
        assert_int_equal(await next(generator), -EPIPE);
        assert_int_equal(weft_generator_result(generator), results[i]);
    }
}

static async void walk(int first, int last) {
    if (first > last)
        return;
    int middle = (first + last) / 2;
    await walk(first, middle - 1);
    await weft_sleep(1);
    await weft_emit(&middle);
    await walk(middle + 1, last);
}

static async void sub_functions_emit_and_await_between_items(void) {
    WEFT_GENERATOR(generator, int, walk(1, 1000));
    for (int i = 1; i <= 1000; i++) {
        assert_int_equal(await next(generator), i);
        assert_int_equal(elapsed(), i);
    }
    assert_int_equal(await next(generator), -EPIPE);
}

typedef struct odd {
    char bytes[3];
} odd;

typedef struct big {
    _Alignas(64) char bytes[20000];
} big;

static async void emit_odd(void) {
    await weft_emit(&(odd){{1, 2, 3}});
}

static async void emit_big(void) {
    big item;
    memset(&item, 7, sizeof item);
    await weft_emit(&item);
    memset(&item, 0, sizeof item);
}

static async void items_may_be_odd_or_big(void) {
    odd small[2] = {0};
    WEFT_GENERATOR(odds, odd, emit_odd());
    assert_int_equal(await weft_generator_next(odds, &small[0]), 0);
    assert_memory_equal(small, ((char[]){1, 2, 3, 0, 0, 0}), sizeof small);

    big large;
    WEFT_GENERATOR(bigs, big, emit_big());
    assert_int_equal(await weft_generator_next(bigs, &large), 0);
    assert_int_equal(await weft_generator_next(bigs, &large), -EPIPE);
    for (size_t i = 0; i < sizeof large.bytes; i++)
        assert_int_equal(large.bytes[i], 7);
}

static async void early_stop_fails_the_next_emit_and_runs_the_defers(void) {
    {
        WEFT_GENERATOR(generator, int, count(1, 9, 0));
        assert_int_equal(await next(generator), 1);
    }
    assert_trace("stopped:cancelled defer");
}

static async void emit_whose_item_was_taken_succeeds_despite_the_stop(void) {
    weft_generator *generator = weft_generator_new(sizeof(int), narrate("start"));
    await next(generator);
    await weft_generator_free(generator);
    assert_trace("start emit:ok");
}

static async void generator_that_never_started_runs_cancelled(void) {
    await weft_generator_free(weft_generator_new(sizeof(int), count(1, 9, 0)));
    await weft_generator_free(NULL);
    assert_trace("stopped:cancelled defer");
}

static async void linger(void) {
    WEFT_SHIELD(shield, WEFT_FOREVER);
    note_result("first", await weft_emit(&(int){1}));
    note_result("second", await weft_emit(&(int){2}));
    note_result("sleep", await weft_sleep(WEFT_SEC(60)));
}

static async void free_ends_shielded_emits_and_waits_without_limit(void) {
    {
        WEFT_DEADLINE(deadline, 1);
        WEFT_GENERATOR(generator, int, linger());
        await next(generator);
    }
    assert_trace("first:ok second:cancelled sleep:ok");
}

static async void timeout_of_the_consumer_loses_no_item(void) {
    WEFT_GENERATOR(generator, int, count(1, 3, 10));
    assert_int_equal(await weft_timeout(1, next(generator)), -ETIMEDOUT);
    assert_int_equal(await next(generator), 1);
    assert_int_equal(await weft_timeout(10, next(generator)), -ETIMEDOUT);
    await weft_sleep(100);
    {
        WEFT_SCOPE(scope);
        weft_scope_cancel(&scope);
        assert_int_equal(await next(generator), -ECANCELED);
    }
    assert_int_equal(await next(generator), 2);
    await weft_sleep(100);
    int64_t asked = elapsed();
    assert_int_equal(await next(generator), 3);
    assert_int_equal(elapsed(), asked + 10);
}

static async void emit_late(void) {
    WEFT_SHIELD(shield, WEFT_FOREVER);
    await weft_sleep(5);
    note_result("emit", await weft_emit(&(int){1}));
}

static async void item_that_nobody_took_is_still_the_generators(void) {
    {
        WEFT_GENERATOR(generator, int, emit_late());
        await weft_timeout(1, next(generator));
        await weft_sleep(9);
    }
    assert_trace("emit:cancelled");
}

static async void count_within_a_deadline(void) {
    {
        WEFT_DEADLINE(deadline, 5);
        await count(1, 9, 0);
    }
    await weft_emit(&(int){99});
}

static async void deadline_of_the_generator_never_reaches_the_consumer(void) {
    WEFT_GENERATOR(generator, int, count_within_a_deadline());
    assert_int_equal(await next(generator), 1);
    assert_int_equal(await weft_sleep(100), 0);
    assert_int_equal(await next(generator), 99);
    assert_trace("stopped:cancelled defer");
}

static async void shield_of_the_generator_never_covers_the_consumer(void) {
    WEFT_DEADLINE(deadline, 5);
    WEFT_GENERATOR(generator, int, linger());
    assert_int_equal(await next(generator), 1);
    assert_int_equal(await weft_sleep(100), -ECANCELED);
}

static async int merge(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, count(1, 3, 0));
    weft_spawn(&group, count(4, 6, 0));
    return await weft_join(&group);
}

static async void tasks_of_the_generator_emit_too(void) {
    WEFT_GENERATOR(generator, int, merge());
    unsigned seen = 0;
    for (int i = 0; i < 6; i++) {
        int item = await next(generator);
        assert_in_range(item, 1, 6);
        seen |= 1U << item;
    }
    assert_int_equal(seen, 0x7e);
    assert_int_equal(await next(generator), -EPIPE);
}

static async void consumers_share_the_items_in_order_and_all_see_the_end(void) {
    int got[4] = {0};
    WEFT_GENERATOR(generator, int, count(1, 2, 1));
    WEFT_GROUP(group);
    for (int i = 0; i < 4; i++)
        weft_spawn_into(&group, &got[i], next(generator));
    await weft_join(&group);
    assert_memory_equal(got, ((int[]){1, 2, -EPIPE, -EPIPE}), sizeof got);
}

static async void free_wakes_a_waiting_consumer(void) {
    weft_generator *generator = weft_generator_new(sizeof(int), count(1, 9, 100));
    WEFT_GROUP(group);
    weft_spawn(&group, next(generator));
    await weft_sleep(1);
    await weft_generator_free(generator);
    assert_int_equal(await weft_join(&group), -EPIPE);
}

static async void halve(void) {
    defer note("outer");
    WEFT_GENERATOR(inner, int, count(1, 9, 1));
    for (int item; (item = await next(inner)) > 0;)
        await weft_emit(&(double){item / 2.0});
}

static async void generators_nest_and_stop_from_the_inside_out(void) {
    {
        double item = 0;
        WEFT_GENERATOR(generator, double, halve());
        for (int i = 1; i <= 3; i++) {
            assert_int_equal(await weft_generator_next(generator, &item), 0);
            assert_true(item == i / 2.0);
        }
    }
    assert_trace("stopped:cancelled defer outer");
}

static void generator_ends_with_its_loop_and_is_freed_on_another(void) {
    weft_generator *generator = weft_generator_new(sizeof(int), count(1, 9, 1));
    assert_int_equal(weft_run(next(generator)), 1);
    assert_trace("stopped:cancelled defer");
    assert_int_equal(weft_run(result_at_end(generator)), -ECANCELED);
    assert_int_equal(weft_run(weft_generator_free(generator)), 0);
}

static void end_of_the_loop_ends_a_shielded_emit(void) {
    weft_generator *generator = weft_generator_new(sizeof(int), linger());
    assert_int_equal(weft_run(next(generator)), 1);
    assert_trace("first:ok second:cancelled sleep:ok");
    assert_int_equal(weft_run(weft_generator_free(generator)), 0);
}

static async int emit_a_char(void) {
    return await weft_emit(&(char){1});
}

static async void item_of_the_wrong_size_is_an_error_on_either_side(void) {
    char small;
    WEFT_GENERATOR(numbers, int, count(1, 1, 0));
    assert_int_equal(await weft_generator_next(numbers, &small), -EINVAL);
    assert_int_equal(await next(numbers), 1);
    WEFT_GENERATOR(chars, int, emit_a_char());
    assert_int_equal(await result_at_end(chars), -EINVAL);
}

static async int emit_from_an_owned_group(void) {
    weft_group *group = weft_group_new();
    defer await weft_group_free(group);
    weft_spawn(group, count(1, 1, 0));
    return await weft_join(group);
}

static async void emit_outside_a_generator_is_an_error(void) {
    assert_int_equal(await emit_a_char(), -EPERM);
    WEFT_GENERATOR(generator, int, emit_from_an_owned_group());
    assert_int_equal(await result_at_end(generator), -EPERM);
}

static async int consume_self(weft_generator **self) {
    return await next(*self);
}

static async void generator_cannot_consume_itself(void) {
    weft_generator *generator = NULL;
    generator = weft_generator_new(sizeof(int), consume_self(&generator));
    assert_int_equal(await result_at_end(generator), -EDEADLK);
    await weft_generator_free(generator);
}

static async void lend_a_local(void) {
    WEFT_DEADLINE(limit, 1);
    int lent = 1;
    await weft_emit(&(int *){&lent});
    lent = 2;
}

static async void lent_item_lasts_until_the_next_is_wanted(void) {
    int *lent = NULL;
    WEFT_GENERATOR(generator, int *, lend_a_local());
    assert_int_equal(await weft_generator_next(generator, &lent), 0);
    await weft_sleep(9);
    assert_true(lent && *lent == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(generator_runs_only_on_demand),
        ASYNC_TEST(end_gives_epipe_again_and_again_whatever_the_result),
        ASYNC_TEST(sub_functions_emit_and_await_between_items),
        ASYNC_TEST(items_may_be_odd_or_big),
        ASYNC_TEST(early_stop_fails_the_next_emit_and_runs_the_defers),
        ASYNC_TEST(emit_whose_item_was_taken_succeeds_despite_the_stop),
        ASYNC_TEST(generator_that_never_started_runs_cancelled),
        ASYNC_TEST(free_ends_shielded_emits_and_waits_without_limit),
        ASYNC_TEST(timeout_of_the_consumer_loses_no_item),
        ASYNC_TEST(item_that_nobody_took_is_still_the_generators),
        ASYNC_TEST(deadline_of_the_generator_never_reaches_the_consumer),
        ASYNC_TEST(shield_of_the_generator_never_covers_the_consumer),
        ASYNC_TEST(tasks_of_the_generator_emit_too),
        ASYNC_TEST(consumers_share_the_items_in_order_and_all_see_the_end),
        ASYNC_TEST(free_wakes_a_waiting_consumer),
        ASYNC_TEST(generators_nest_and_stop_from_the_inside_out),
        PLAIN_TEST(generator_ends_with_its_loop_and_is_freed_on_another),
        PLAIN_TEST(end_of_the_loop_ends_a_shielded_emit),
        ASYNC_TEST(item_of_the_wrong_size_is_an_error_on_either_side),
        ASYNC_TEST(emit_outside_a_generator_is_an_error),
        ASYNC_TEST(generator_cannot_consume_itself),
        ASYNC_TEST(lent_item_lasts_until_the_next_is_wanted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
