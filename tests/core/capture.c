/* Taking a written call apart: its arguments now, its body later. */
#include "support/test.h"

#include <limits.h>

static async int report(const char *name, int value) {
    return note_result(name, value);
}

static async int later(int value) {
    await weft_yield();
    return value;
}

static async long later_long(long value) {
    await weft_yield();
    return value;
}

static async void later_nothing(void) {
    await weft_yield();
    note("nothing");
}

static async void arguments_are_evaluated_now_and_the_body_later(void) {
    WEFT_GROUP(group);
    int counter = 1;
    weft_spawn(&group, report("body", note_result("argument", counter++)));
    counter += 10;
    note("spawned");
    await weft_join(&group);
    assert_trace("argument:1 spawned body:1");
    assert_int_equal(counter, 12);
}

static void run_gives_the_result_of_each_type(void) {
    assert_int_equal(weft_run(later(-7)), -7);
    assert_int_equal(weft_run(later_long(-8)), -8);
    assert_int_equal(weft_run(later_nothing()), 0);
    assert_trace("nothing");
}

static void run_gives_the_nearest_int_to_a_long(void) {
    assert_int_equal(weft_run(later_long(LONG_MAX)), INT_MAX);
    assert_int_equal(weft_run(later_long(LONG_MIN)), INT_MIN);
}

static void primitives_can_be_captured(void) {
    weft_event event = {0};
    weft_event_set(&event);
    assert_int_equal(weft_run(weft_yield()), 0);
    assert_int_equal(weft_run(weft_event_wait(&event)), 0);
    assert_int_equal(weft_run(weft_sleep(WEFT_SEC(2))), 0);
    assert_int_equal(elapsed(), WEFT_SEC(2));
}

static async void captures_nest(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, weft_timeout(WEFT_SEC(2), weft_timeout(WEFT_SEC(1), report("body", -3))));
    assert_trace("");
    assert_int_equal(await weft_join(&group), -3);
    assert_trace("body:-3");
}

static int spawn_helper(weft_group *group) {
    weft_spawn(group, report("helper", 1));
    return 2;
}

static async void captured_argument_may_spawn(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, report("outer", spawn_helper(&group)));
    await weft_join(&group);
    assert_trace("helper:1 outer:2");
}

static async int sum_later(int a, int b) {
    int first = await later(a);
    return first + await weft_timeout(WEFT_SEC(1), later(b));
}

static void captured_argument_may_run_a_loop(void) {
    assert_int_equal(weft_run(sum_later(weft_run(sum_later(1, 2)), weft_run(later(4)))), 7);
}

static async void task_may_run_a_loop_of_its_own(void) {
    weft_loop *own = weft_loop_current();
    WEFT_GROUP(group);
    weft_spawn(&group, report("outer-task", weft_run(sum_later(1, 2))));
    note_result("inner-loop", weft_run(sum_later(3, 4)));
    assert_ptr_equal(weft_loop_current(), own);
    await weft_join(&group);
    assert_trace("inner-loop:7 outer-task:3");
}

static async void await_in_a_captured_argument_ends_before_the_capture(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, report("first", 1));
    weft_spawn(&group, report("second", await later(2)));
    assert_trace("first:1");
    await weft_join(&group);
    assert_trace("first:1 second:2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(arguments_are_evaluated_now_and_the_body_later),
        PLAIN_TEST(run_gives_the_result_of_each_type),
        PLAIN_TEST(run_gives_the_nearest_int_to_a_long),
        PLAIN_TEST(primitives_can_be_captured),
        ASYNC_TEST(captures_nest),
        ASYNC_TEST(captured_argument_may_spawn),
        PLAIN_TEST(captured_argument_may_run_a_loop),
        ASYNC_TEST(task_may_run_a_loop_of_its_own),
        ASYNC_TEST(await_in_a_captured_argument_ends_before_the_capture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
