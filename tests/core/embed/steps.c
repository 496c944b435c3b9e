/* Tasks, timers and cancels under a host. */
#include "host.h"

#include "support/child.h"
#include <limits.h>
#include <sys/resource.h>

static async void wait_into(int *result, weft_event *event) {
    *result = PENDING;
    *result = await weft_event_wait(event);
}

static async void time_sleep(int64_t *slept, int64_t duration) {
    int64_t start = weft_now();
    await weft_sleep(duration);
    *slept = weft_now() - start;
}

static void empty_loop_asks_for_nothing(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    assert_false(weft_loop_step(ours.loop));
    assert_false(is_readable(&ours));
    assert_int_equal(weft_loop_timeout(ours.loop), WEFT_FOREVER);
    assert_int_equal(weft_loop_timeout_ms(ours.loop), -1);
    assert_int_equal(weft_loop_fd(ours.loop), ours.fd);
    assert_false(is_readable(&ours));
}

static void spawn_and_wake_between_steps_show_in_the_timeout(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    settle(&ours);
    weft_event event = {0};
    int result = 1;
    weft_loop_spawn(ours.loop, wait_into(&result, &event));
    assert_int_equal(weft_loop_timeout(ours.loop), 0);
    assert_true(weft_loop_step(ours.loop));
    assert_int_equal(result, PENDING);
    assert_int_equal(weft_loop_timeout(ours.loop), WEFT_FOREVER);

    weft_event_set(&event);
    assert_int_equal(run_to_end(&ours), 1);
    assert_int_equal(result, 0);
}

static async void count_for_ever(int *count) {
    weft_event event = {0};
    weft_event_set(&event);
    while (await weft_event_wait(&event) == 0)
        ++*count;
}

static void step_is_bounded_though_tasks_never_wait(void **state) {
    (void)state;
    host ours = open_host(NULL);
    int count = 0;
    for (int i = 0; i < 100; i++)
        weft_loop_spawn(ours.loop, count_for_ever(&count));
    assert_true(weft_loop_step(ours.loop));
    assert_in_range(count, 1, 1024);
    assert_int_equal(weft_loop_timeout(ours.loop), 0);
    weft_loop_free(ours.loop);
}

static void sleep_is_never_short_and_takes_few_turns(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    const int64_t durations[] = {WEFT_US(400), WEFT_US(20500)};
    for (size_t i = 0; i < 2; i++) {
        int64_t slept = 0;
        weft_loop_spawn(ours.loop, time_sleep(&slept, durations[i]));
        assert_in_range(run_to_end(&ours), 1, 3);
        assert_true(slept >= durations[i]);
    }
}

static void long_timeout_fits_an_int(void **state) {
    (void)state;
    const int64_t durations[] = {WEFT_FOREVER / 2, WEFT_FOREVER};
    const int expected[] = {INT_MAX, -1};
    for (size_t i = 0; i < 2; i++) {
        host ours = open_host(NULL);
        int64_t slept;
        weft_loop_spawn(ours.loop, time_sleep(&slept, durations[i]));
        settle(&ours);
        assert_int_equal(weft_loop_timeout_ms(ours.loop), expected[i]);
        weft_loop_free(ours.loop);
    }
}

static async void wait_in(weft_scope *scope) {
    weft_scope_begin(scope);
    defer weft_scope_end(scope);
    await weft_sleep(WEFT_FOREVER);
}

static void deadline_moved_between_steps_is_kept(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    weft_scope scope = {0};
    weft_loop_spawn(ours.loop, wait_in(&scope));
    settle(&ours);
    weft_deadline_reset(&scope, WEFT_MS(2));
    run_to_end(&ours);
    assert_true(weft_scope_expired(&scope));
}

static void virtual_clock_jumps_without_a_wait(void **state) {
    (void)state;
    host ours = open_host(&(weft_loop_options){.virtual_clock = true});
    defer weft_loop_free(ours.loop);
    int64_t slept = 0;
    weft_loop_spawn(ours.loop, time_sleep(&slept, WEFT_SEC(3600)));
    run_to_end(&ours);
    assert_int_equal(slept, WEFT_SEC(3600));
}

static void loop_without_io_needs_no_descriptor(void **state) {
    (void)state;
    host ours = {.loop = weft_loop_new(NULL), .fd = -1};
    defer weft_loop_free(ours.loop);
    int64_t slept = 0;
    weft_loop_spawn(ours.loop, time_sleep(&slept, WEFT_MS(1)));
    run_to_end(&ours);
    assert_true(slept >= WEFT_MS(1));
}

static void wake_before_the_descriptor_is_taken_is_kept(void **state) {
    (void)state;
    host ours = {.loop = weft_loop_new(NULL)};
    defer weft_loop_free(ours.loop);
    weft_loop_wake(ours.loop);
    ours.fd = weft_loop_fd(ours.loop);
    assert_true(is_readable(&ours));
}

typedef struct service {
    weft_group *group;
    weft_event never;
    weft_event flushed;
    int worker;
} service;

static async void use_service(service *self) {
    self->group = weft_group_new();
    weft_spawn(self->group, wait_into(&self->worker, &self->never));
    defer await weft_event_wait(&self->flushed);
    await weft_sleep(WEFT_FOREVER);
}

static async void free_group(weft_group *group) {
    await weft_group_free(group);
}

static void cancel_reaches_the_tasks_of_objects_last(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    service used = {0};
    weft_loop_spawn(ours.loop, use_service(&used));
    settle(&ours);
    weft_loop_cancel(ours.loop);
    weft_loop_cancel(ours.loop);
    settle(&ours);
    assert_int_equal(used.worker, PENDING);

    weft_event_set(&used.flushed);
    run_to_end(&ours);
    assert_int_equal(used.worker, -ECANCELED);
    weft_loop_spawn(ours.loop, free_group(used.group));
}

static async void start_service(service *self) {
    self->group = weft_group_new();
    weft_spawn(self->group, wait_into(&self->worker, &self->never));
}

static void cancel_reaches_objects_at_once_if_no_other_task_runs(void **state) {
    (void)state;
    weft_loop *loop = weft_loop_new(NULL);
    defer weft_loop_free(loop);
    service used = {0};
    weft_loop_spawn(loop, start_service(&used));
    weft_loop_run_ready(loop);
    weft_loop_cancel(loop);
    assert_int_equal(weft_loop_run(loop), 0);
    assert_int_equal(used.worker, -ECANCELED);
    weft_loop_spawn(loop, free_group(used.group));
}

static void task_spawned_after_a_cancel_starts_cancelled(void **state) {
    (void)state;
    host ours = open_host(NULL);
    defer weft_loop_free(ours.loop);
    weft_loop_cancel(ours.loop);
    weft_event never = {0};
    int result = 1;
    weft_loop_spawn(ours.loop, wait_into(&result, &never));
    run_to_end(&ours);
    assert_int_equal(result, -ECANCELED);
}

static void lack_of_descriptors_is_reported_and_passes(void **state) {
    (void)state;
    weft_loop *loop = weft_loop_new(NULL);
    defer weft_loop_free(loop);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}), 0);
    int fd = weft_loop_fd(loop);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(fd, -EMFILE);
    assert_true(weft_loop_fd(loop) >= 0);
}

static async void step_own_loop(void) {
    weft_loop_step(weft_loop_current());
}

static void step_from_a_task(void) {
    weft_run(step_own_loop());
}

static void step_from_a_task_stops_the_program(void **state) {
    (void)state;
    assert_stops(step_from_a_task, "weft_loop_step: was called from inside the same loop");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(empty_loop_asks_for_nothing),
        PLAIN_TEST(spawn_and_wake_between_steps_show_in_the_timeout),
        PLAIN_TEST(step_is_bounded_though_tasks_never_wait),
        PLAIN_TEST(sleep_is_never_short_and_takes_few_turns),
        PLAIN_TEST(long_timeout_fits_an_int),
        PLAIN_TEST(deadline_moved_between_steps_is_kept),
        PLAIN_TEST(virtual_clock_jumps_without_a_wait),
        PLAIN_TEST(loop_without_io_needs_no_descriptor),
        PLAIN_TEST(wake_before_the_descriptor_is_taken_is_kept),
        PLAIN_TEST(cancel_reaches_the_tasks_of_objects_last),
        PLAIN_TEST(cancel_reaches_objects_at_once_if_no_other_task_runs),
        PLAIN_TEST(task_spawned_after_a_cancel_starts_cancelled),
        PLAIN_TEST(lack_of_descriptors_is_reported_and_passes),
        PLAIN_TEST(step_from_a_task_stops_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
