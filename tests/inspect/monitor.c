/* The counters, the hook for slow tasks, and the trace's errors. */
#include "support/test.h"

#include <string.h>

static weft_counters counters(void) {
    weft_counters now;
    memset(&now, 0xff, sizeof now);
    weft_loop_counters(weft_loop_current(), &now);
    return now;
}

static async void counters_follow_tasks_timers_and_frames(void) {
    WEFT_GROUP(group);
    weft_counters before = counters();
    for (int i = 0; i < 10; i++)
        weft_spawn(&group, weft_sleep(WEFT_SEC(1 + i)));
    assert_int_equal(counters().tasks, 11);
    assert_int_equal(counters().ready_tasks, 10);
    assert_int_equal(counters().timers, 0);
    assert_true(counters().frame_memory > before.frame_memory);
    await weft_sleep(WEFT_SEC(3.5));
    assert_int_equal(counters().tasks, 8);
    assert_int_equal(counters().ready_tasks, 0);
    assert_int_equal(counters().timers, 7);
    weft_group_cancel(&group);
    assert_int_equal(counters().timers, 0);
    await weft_join(&group);
    assert_int_equal(counters().frame_memory, before.frame_memory);
}

static async void compute(int milliseconds) {
    spend_time(WEFT_MS(milliseconds));
}

static async void lag_is_how_late_timers_fire(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, compute(50));
    await weft_sleep(WEFT_MS(10));
    assert_int_equal(counters().lag, WEFT_MS(40));
    await weft_sleep(WEFT_MS(10));
    assert_int_equal(counters().lag, 0);
    assert_int_equal(counters().worst_lag, WEFT_MS(40));
}

static void keep(const weft_slow_task *task, void *kept) {
    note(task->name);
    *(weft_slow_task *)kept = *task;
}

enum {
    FIRST_AWAIT = __LINE__ + 3
};
static async void dawdle(void) {
    await weft_yield();
    await compute(30);
    await weft_sleep(1);
    await compute(9);
}

static async void handle(void) {
    await dawdle();
}

static async void hook_names_the_task_and_the_stretch(void) {
    weft_slow_task slow = {0};
    assert_int_equal(weft_loop_set_slow_task_hook(weft_loop_current(), WEFT_MS(10), keep, &slow),
                     0);
    WEFT_GROUP(group);
    weft_spawn(&group, handle());
    await weft_join(&group);
    assert_trace("handle");
    assert_int_equal(slow.duration, WEFT_MS(30));
    assert_string_equal(slow.from.function, "dawdle");
    assert_string_equal(slow.from.file, __FILE__);
    assert_int_equal(slow.from.line, FIRST_AWAIT);
    assert_int_equal(slow.to.line, FIRST_AWAIT + 2);

    weft_spawn(&group, compute(10));
    await weft_join(&group);
    assert_trace("handle compute");
    assert_null(slow.to.function);

    weft_loop_set_slow_task_hook(weft_loop_current(), 0, NULL, NULL);
    weft_spawn(&group, compute(10));
    await weft_join(&group);
    assert_trace("handle compute");
}

static async void hook_names_a_wrapped_call_that_never_suspends(void) {
    weft_slow_task slow = {0};
    weft_loop_set_slow_task_hook(weft_loop_current(), WEFT_MS(10), keep, &slow);
    await weft_race(NULL, weft_timeout(WEFT_SEC(1), compute(10)), weft_yield());
    assert_string_equal(slow.from.file, __FILE__);
    weft_generator *generator = weft_generator_new(sizeof(int), compute(10));
    int item;
    assert_int_equal(await weft_generator_next(generator, &item), -EPIPE);
    await weft_generator_free(generator);
    assert_trace("compute compute");
}

static void set_event(const weft_slow_task *task, void *event) {
    (void)task;
    weft_event_set(event);
}

static async void trace_has_the_wait_that_the_hook_ended(void) {
    weft_loop *loop = weft_loop_current();
    weft_event complained = {0};
    weft_loop_set_slow_task_hook(loop, WEFT_MS(10), set_event, &complained);
    assert_int_equal(weft_trace_start(loop, NULL), 0);
    await weft_yield();
    WEFT_GROUP(group);
    weft_spawn(&group, compute(10));
    await weft_event_wait(&complained);
    char text[4096] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    defer fclose(out);
    assert_int_equal(weft_trace_write(loop, out), 0);
    assert_non_null(strstr(text, "\"woken_by\":\"the loop\""));
}

static async void report(void) {
    note("report");
}

static void spawn_once(const weft_slow_task *task, void *group) {
    assert_string_equal(task->name, "compute");
    weft_loop_set_slow_task_hook(weft_loop_current(), 0, NULL, NULL);
    weft_spawn(group, report());
}

static async void hook_may_spawn_and_remove_itself(void) {
    WEFT_GROUP(group);
    weft_loop_set_slow_task_hook(weft_loop_current(), WEFT_MS(1), spawn_once, &group);
    weft_spawn(&group, compute(5));
    weft_spawn(&group, compute(5));
    await weft_join(&group);
    assert_trace("report");
}

static async void trace_refuses_what_makes_no_sense(void) {
    weft_loop *loop = weft_loop_current();
    FILE *full = fopen("/dev/full", "w");
    defer fclose(full);
    weft_trace_stop(loop);
    assert_int_equal(weft_trace_write(loop, full), -EINVAL);
    assert_int_equal(weft_trace_start(loop, &(weft_trace_options){.memory_limit = 1023}), -EINVAL);
    assert_int_equal(weft_trace_start(loop, NULL), 0);
    assert_int_equal(weft_trace_start(loop, NULL), -EALREADY);
    await weft_yield();
    assert_int_equal(weft_trace_write(loop, full), -EIO);
    weft_trace_stop(loop);
    assert_int_equal(weft_trace_write(loop, full), -EINVAL);
    await weft_yield();
    assert_int_equal(weft_trace_start(loop, NULL), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(counters_follow_tasks_timers_and_frames),
        ASYNC_TEST(lag_is_how_late_timers_fire),
        ASYNC_TEST(hook_names_the_task_and_the_stretch),
        ASYNC_TEST(hook_names_a_wrapped_call_that_never_suspends),
        ASYNC_TEST(trace_has_the_wait_that_the_hook_ended),
        ASYNC_TEST(hook_may_spawn_and_remove_itself),
        ASYNC_TEST(trace_refuses_what_makes_no_sense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
