#include "thread/fixture.h"

#include "thread/pool.h"
#include <limits.h>
#include <unistd.h>

static long echo(void *argument) {
    return *(long *)argument;
}

static async void result_keeps_its_width_and_sign(void) {
    long values[] = {0, LONG_MAX, -ENOENT};
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(await weft_blocking(echo, &values[i]), values[i]);
}

static async void cancelled_task_starts_no_job(void) {
    _Atomic int runs = 0;
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(await weft_blocking(count_run, &runs), -ECANCELED);
    assert_int_equal(runs, 0);
}

static async void cancelled_queued_job_never_runs(void) {
    weft_pool *pool = weft_pool_new(&(weft_pool_options){.threads = 1});
    defer weft_pool_free(pool);
    gate busy = {0};
    _Atomic int runs = 0;
    WEFT_GROUP(group);
    weft_spawn(&group, weft_pool_run(pool, pass_gate, &busy));
    await reach(&busy.arrived, 1);
    assert_int_equal(await weft_timeout(WEFT_MS(1), weft_pool_run(pool, count_run, &runs)),
                     -ETIMEDOUT);
    busy.open = true;
    assert_int_equal(await weft_pool_run(pool, pass_gate, &busy), PASSED);
    assert_int_equal(runs, 0);
}

static async void running_job_is_awaited_and_its_result_wins(void) {
    gate slow = {0};
    long result = PENDING;
    WEFT_GROUP(group);
    weft_spawn_into(&group, &result, weft_blocking(pass_gate, &slow));
    await reach(&slow.arrived, 1);
    weft_group_cancel(&group);
    await poll_once();
    assert_int_equal(result, PENDING);
    slow.open = true;
    await weft_join(&group);
    assert_int_equal(result, PASSED);
}

static long run_until_cancelled(void *started) {
    if (weft_blocking_cancelled())
        return -EINVAL;
    count_run(started);
    while (!weft_blocking_cancelled())
        usleep(100);
    return -ECANCELED;
}

static async void job_can_ask_whether_it_is_cancelled(void) {
    assert_false(weft_blocking_cancelled());
    for (int round = 0; round < 2; round++) {
        _Atomic int started = 0;
        WEFT_GROUP(group);
        weft_spawn(&group, weft_blocking(run_until_cancelled, &started));
        await reach(&started, 1);
        weft_group_cancel(&group);
        assert_int_equal(await weft_join(&group), -ECANCELED);
    }
}

static async void fill_class(weft__job_class job_class, int limit) {
    gate stuck = {0};
    _Atomic int runs = 0;
    WEFT_GROUP(group);
    for (int i = 0; i < limit + 3; i++)
        weft_spawn(&group, weft__offload(job_class, pass_gate, &stuck));
    await reach(&stuck.arrived, limit);
    for (weft__job_class other = 0; other < WEFT__JOB_CLASSES; other++) {
        if (other != job_class)
            assert_int_equal(await weft__offload(other, count_run, &runs), 0);
    }
    assert_int_equal(stuck.arrived, limit);
    stuck.open = true;
    assert_int_equal(await weft_join(&group), 0);
    assert_int_equal(stuck.passed, limit + 3);
}

static async void full_class_stalls_no_other(void) {
    await fill_class(WEFT__USER_JOBS, 16);
    await fill_class(WEFT__FILE_JOBS, 8);
}

static async void file_is_read_while_other_jobs_are_stuck(void) {
    gate stuck = {0};
    WEFT_GROUP(group);
    for (int i = 0; i < 20; i++) {
        weft_spawn(&group, weft_blocking(pass_gate, &stuck));
        weft_spawn(&group, weft__offload(WEFT__LOOKUP_JOBS, pass_gate, &stuck));
    }
    await reach(&stuck.arrived, 16 + 20);
    weft_stream *file;
    char bytes[4];
    assert_int_equal(await weft_file_open(&file, "file", O_RDWR | O_CREAT, 0600), 0);
    assert_int_equal(await weft_write(file, "text", 4), 0);
    assert_int_equal(await weft_file_read_at(file, bytes, 4, 0), 4);
    assert_memory_equal(bytes, "text", 4);
    assert_int_equal(await weft_file_close(file), 0);
    assert_int_equal(await weft_path_remove("file"), 0);
    stuck.open = true;
}

static void options_bound_each_class(void **state) {
    (void)state;
    weft_loop_options options = {.blocking_threads = 1, .file_threads = 2, .lookup_threads = 3};
    assert_int_equal(weft_run_with(&options, fill_class(WEFT__USER_JOBS, 1)), 0);
    assert_int_equal(weft_run_with(&options, fill_class(WEFT__FILE_JOBS, 2)), 0);
    assert_int_equal(weft_run_with(&options, fill_class(WEFT__LOOKUP_JOBS, 3)), 0);
}

static long take_number(void *next) {
    return (*(long *)next)++;
}

static async void thousands_of_jobs_start_in_order(void) {
    static long numbers[5000];
    weft_pool *pool = weft_pool_new(&(weft_pool_options){.threads = 1});
    defer weft_pool_free(pool);
    long next = 0;
    WEFT_GROUP(group);
    for (long i = 0; i < 5000; i++)
        weft_spawn_into(&group, &numbers[i], weft_pool_run(pool, take_number, &next));
    assert_int_equal(await weft_join(&group), 0);
    for (long i = 0; i < 5000; i++)
        assert_int_equal(numbers[i], i);
}

typedef struct shared {
    weft_pool *pool;
    long taken;
    _Atomic long reported;
} shared;

static async int take_under_timeouts(size_t index, void *argument) {
    shared *self = argument;
    imitate_test_loop();
    for (int i = 0; i < 300; i++) {
        int64_t limit = i % 3 == 0 ? WEFT_FOREVER : WEFT_US(10) * (int64_t)index;
        long result =
            await weft_timeout(limit, weft_pool_run(self->pool, take_number, &self->taken));
        if (result < 0 && result != -ETIMEDOUT)
            return (int)result;
        self->reported += result >= 0;
    }
    return 0;
}

static async void loops_share_a_pool_and_hear_of_every_job_that_ran(void) {
    shared self = {.pool = weft_pool_new(&(weft_pool_options){.threads = 1})};
    assert_int_equal(await weft_run_threads(4, take_under_timeouts, &self, NULL), 0);
    weft_pool_free(self.pool);
    assert_int_equal(self.reported, self.taken);
    assert_true(self.taken >= 400);
}

static long mark_thread(void *ended) {
    count_my_end(ended);
    return 0;
}

static async void idle_threads_end_and_others_start(void) {
    _Atomic int ended = 0;
    int64_t idle_times[] = {WEFT_MS(1), -1};
    for (int i = 0; i < 2; i++) {
        weft_pool *pool = weft_pool_new(&(weft_pool_options){.idle_time = idle_times[i]});
        defer weft_pool_free(pool);
        for (int round = 1; round <= 3; round++) {
            assert_int_equal(await weft_pool_run(pool, mark_thread, &ended), 0);
            await reach(&ended, 3 * i + round);
        }
    }
}

static async void mark_one_by_one(weft_pool *pool, _Atomic int *ended) {
    for (int i = 0; i < 20; i++)
        assert_int_equal(await weft_pool_run(pool, mark_thread, ended), 0);
}

static void jobs_in_a_row_share_a_thread_that_free_joins(void **state) {
    (void)state;
    _Atomic int ended = 0;
    weft_pool *pool = weft_pool_new(&(weft_pool_options){.idle_time = WEFT_FOREVER});
    assert_int_equal(weft_run(mark_one_by_one(pool, &ended)), 0);
    assert_int_equal(ended, 0);
    weft_pool_free(pool);
    assert_int_equal(ended, 1);
    assert_int_equal(weft_run(weft_blocking(mark_thread, &ended)), 0);
    assert_int_equal(ended, 2);
}

static async void uncancellable_job_runs_in_a_cancelled_task(void) {
    gate open = {.open = true};
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(await weft__offload_uncancellable(WEFT__FILE_JOBS, pass_gate, &open), PASSED);
}

static _Atomic int releases;

static void count_release(void *argument) {
    (void)argument;
    releases++;
}

static async long look_up(gate *self) {
    return await weft__offload_abandonable(WEFT__LOOKUP_JOBS, pass_gate, self, count_release);
}

static async void abandon_one_and_drop_another(gate *stuck) {
    long running = PENDING;
    long queued = PENDING;
    WEFT_GROUP(group);
    weft_spawn_into(&group, &running, look_up(stuck));
    weft_spawn_into(&group, &queued, look_up(stuck));
    await reach(&stuck->arrived, 1);
    weft_group_cancel(&group);
    await weft_join(&group);
    assert_int_equal(running, -ECANCELED);
    assert_int_equal(queued, -ECANCELED);
    assert_int_equal(releases, 1);
}

static void abandoned_job_outlives_its_loop_and_is_released(void **state) {
    (void)state;
    gate stuck = {0};
    weft_loop_options options = {.lookup_threads = 1};
    assert_int_equal(weft_run_with(&options, abandon_one_and_drop_another(&stuck)), 0);
    stuck.open = true;
    block_to_reach(&releases, 2);
    assert_int_equal(stuck.passed, 1);
    assert_int_equal(weft_run(look_up(&stuck)), PASSED);
    assert_int_equal(releases, 2);
}

static async void abandon_then_fill(gate *stuck) {
    WEFT_GROUP(abandoned);
    for (int i = 0; i < 2; i++)
        weft_spawn(&abandoned, look_up(stuck));
    await reach(&stuck->arrived, 2);
    weft_group_cancel(&abandoned);
    await weft_join(&abandoned);
    await fill_class(WEFT__LOOKUP_JOBS, 2);
    stuck->open = true;
    await reach(&releases, 2);
    await fill_class(WEFT__LOOKUP_JOBS, 2);
}

static void limit_holds_during_and_after_abandoned_jobs(void **state) {
    (void)state;
    gate stuck = {0};
    releases = 0;
    weft_loop_options options = {.lookup_threads = 2};
    assert_int_equal(weft_run_with(&options, abandon_then_fill(&stuck)), 0);
}

static long nap(void *argument) {
    (void)argument;
    return usleep(5000);
}

static async void nap_then_sleep(void) {
    assert_int_equal(await weft_timeout(1, weft_blocking(nap, NULL)), 0);
    assert_int_equal(weft_now(), 0);
    await weft_sleep(WEFT_SEC(3600));
    assert_int_equal(weft_now(), WEFT_SEC(3600));
}

static void virtual_clock_waits_for_a_job(void **state) {
    (void)state;
    assert_int_equal(weft_run_with(&(weft_loop_options){.virtual_clock = true}, nap_then_sleep()),
                     0);
}

static async void nap_then_hang(void) {
    weft_event never = {0};
    await weft_blocking(nap, NULL);
    await weft_event_wait(&never);
}

static void deadlock_is_reported_once_the_jobs_have_ended(void **state) {
    (void)state;
    assert_int_equal(weft_run(nap_then_hang()), -EDEADLK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        THREAD_TEST(result_keeps_its_width_and_sign),
        THREAD_TEST(cancelled_task_starts_no_job),
        THREAD_TEST(cancelled_queued_job_never_runs),
        THREAD_TEST(running_job_is_awaited_and_its_result_wins),
        THREAD_TEST(job_can_ask_whether_it_is_cancelled),
        THREAD_TEST(full_class_stalls_no_other),
        ASYNC_TEST(file_is_read_while_other_jobs_are_stuck),
        PLAIN_TEST(options_bound_each_class),
        THREAD_TEST(thousands_of_jobs_start_in_order),
        THREAD_TEST(loops_share_a_pool_and_hear_of_every_job_that_ran),
        THREAD_TEST(idle_threads_end_and_others_start),
        PLAIN_TEST(jobs_in_a_row_share_a_thread_that_free_joins),
        THREAD_TEST(uncancellable_job_runs_in_a_cancelled_task),
        PLAIN_TEST(abandoned_job_outlives_its_loop_and_is_released),
        PLAIN_TEST(limit_holds_during_and_after_abandoned_jobs),
        PLAIN_TEST(virtual_clock_waits_for_a_job),
        PLAIN_TEST(deadlock_is_reported_once_the_jobs_have_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
