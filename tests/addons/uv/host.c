/* How tasks and a libuv loop share a thread: waking, idling, staying alive and shutting down. */
#include "fixture.h"

#include <sys/resource.h>
#include <unistd.h>

static weft_event event;
static int outcome;

static void set_event(void) {
    weft_event_set(&event);
}

static async void wait_for_event(void) {
    weft_event_clear(&event);
    outcome = PENDING;
    outcome = await weft_event_wait(&event);
}

static async void sleep_for(int64_t duration) {
    int64_t start = weft_now();
    outcome = PENDING;
    outcome = await weft_sleep(duration);
    assert_true(outcome < 0 || weft_now() - start >= duration);
}

/* Runs until the tasks all wait. */
static void settle(void) {
    for (int i = 0; i < 5; i++)
        uv_run(&host, UV_RUN_NOWAIT);
    turns = 0;
}

static void without_tasks_the_host_is_not_held(void **state) {
    (void)state;
    assert_false(uv_loop_alive(&host));
    run_host();
    assert_int_equal(turns, 0);
}

static void host_runs_for_as_long_as_there_are_tasks(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        outcome = 1;
        weft_uv_spawn(tasks, sleep_for(WEFT_MS(5)));
        assert_true(uv_loop_alive(&host));
        run_host();
        assert_int_equal(outcome, 0);
    }
}

static void sleep_takes_one_turn(void **state) {
    (void)state;
    settle();
    const int64_t durations[] = {WEFT_US(400), WEFT_US(200500)};
    for (size_t i = 0; i < 2; i++) {
        turns = 0;
        weft_uv_spawn(tasks, sleep_for(durations[i]));
        run_host();
        assert_int_equal(outcome, 0);
        /* One more starts the task, and libuv's coarse clock may cost another. */
        assert_in_range(turns, 2, 3);
    }
}

static async void wait_for_waker(weft_waker *waker) {
    await weft_waker_wait(waker);
}

static void stop_host(void) {
    uv_stop(&host);
}

static void waiting_tasks_cost_no_turns(void **state) {
    (void)state;
    pair ends;
    weft_uv_spawn(tasks, open_pair(&ends, IPV4));
    run_host();
    reading read;
    weft_waker waker = {0};
    weft_uv_spawn(tasks, read_into(&read, ends.stream, 1));
    weft_uv_spawn(tasks, wait_for_waker(&waker));
    weft_uv_spawn(tasks, sleep_for(WEFT_SEC(3600)));
    weft_uv_spawn(tasks, wait_for_event());
    settle();

    call_after(300, stop_host);
    assert_true(uv_run(&host, UV_RUN_DEFAULT));
    /* libuv before 1.45 runs a timer in the iteration after the wait, and its coarse clock may
     * cost another. */
    assert_in_range(turns, 1, 3);
    close_tasks();
    run_host();
    assert_int_equal(read.result, -ECANCELED);
    close_pair(&ends);
}

static void timer_callback_wakes_a_task(void **state) {
    (void)state;
    weft_uv_spawn(tasks, wait_for_event());
    settle();
    call_after(1, set_event);
    run_host();
    assert_int_equal(outcome, 0);
}

static void set_on_prepare(uv_prepare_t *prepare) {
    set_event();
    uv_prepare_stop(prepare);
    if (prepare->data)
        weft_uv_refresh(prepare->data);
}

static void prepare_callback_wakes_a_task(void **state) {
    (void)state;
    weft_uv_spawn(tasks, wait_for_event());
    settle();
    uv_prepare_t prepare = {0};
    uv_prepare_init(&host, &prepare);
    uv_prepare_start(&prepare, set_on_prepare);
    run_host();
    assert_int_equal(outcome, 0);
    uv_close((uv_handle_t *)&prepare, NULL);
    run_host();
}

static async void start_wait(uv_prepare_t *prepare, weft_uv *own) {
    prepare->data = own;
    await wait_for_event();
}

static void set_once_started(uv_prepare_t *prepare) {
    if (prepare->data)
        set_on_prepare(prepare);
}

static void older_prepare_callback_wakes_a_task_with_a_refresh(void **state) {
    (void)state;
    uv_prepare_t prepare = {0};
    uv_prepare_init(&host, &prepare);
    uv_prepare_start(&prepare, set_once_started);
    weft_uv *younger;
    assert_int_equal(weft_uv_open(&younger, &host, NULL), 0);
    settle();
    weft_uv_spawn(younger, start_wait(&prepare, younger));
    run_host();
    assert_int_equal(outcome, 0);
    weft_uv_close(younger, NULL, NULL);
    uv_close((uv_handle_t *)&prepare, NULL);
    run_host();
}

static void spawn_on_close(uv_handle_t *handle) {
    (void)handle;
    weft_uv_spawn(tasks, sleep_for(WEFT_MS(1)));
}

static void spawn_from_the_last_callback_keeps_the_host_going(void **state) {
    (void)state;
    uv_idle_t last;
    uv_idle_init(&host, &last);
    uv_close((uv_handle_t *)&last, spawn_on_close);
    outcome = 1;
    run_host();
    assert_int_equal(outcome, 0);
}

static async void busy_task_does_not_starve_the_host(void) {
    weft_event_clear(&event);
    call_after(5, set_event);
    while (!weft_event_is_set(&event))
        assert_int_equal(await weft_yield(), 0);
}

static long pause_briefly(void *argument) {
    (void)argument;
    usleep(50 * 1000);
    return 7;
}

static async void thread_wakes_the_blocked_host(void) {
    turns = 0;
    assert_int_equal(await weft_blocking(pause_briefly, NULL), 7);
    assert_in_range(turns, 1, 3);
}

static async void echo(weft_stream *stream) {
    char bytes[16];
    for (ssize_t count; (count = await weft_read(stream, bytes, sizeof bytes)) > 0;)
        assert_int_equal(await weft_write(stream, bytes, (size_t)count), 0);
}

static async void sockets_need_no_timer(void) {
    weft_stream *near;
    weft_stream *far;
    assert_int_equal(weft_socket_pair(&near, &far), 0);
    defer weft_close(near);
    defer weft_close(far);
    WEFT_GROUP(server);
    weft_spawn(&server, echo(far));
    for (int sent = 0; sent < 500; sent++) {
        int received = -1;
        assert_int_equal(await weft_write(near, &sent, sizeof sent), 0);
        assert_int_equal(await weft_read(near, &received, sizeof received), sizeof received);
        assert_int_equal(received, sent);
    }
}

static async void clean_up_through_the_host(void) {
    defer {
        call_after(5, set_event);
        await wait_for_event();
        assert_non_null(tasks);
    }
    assert_int_equal(await weft_sleep(WEFT_FOREVER), -ECANCELED);
}

static void close_lets_defers_await_the_host(void **state) {
    (void)state;
    weft_uv_spawn(tasks, clean_up_through_the_host());
    settle();
    close_tasks();
    weft_uv_close(tasks, NULL, NULL);
    run_host();
    assert_int_equal(outcome, 0);
    assert_null(tasks);
}

static async void clean_up_for_ever(void) {
    defer await wait_for_event();
    await weft_sleep(WEFT_FOREVER);
}

static void cleanup_grace_bounds_a_close(void **state) {
    (void)state;
    weft_uv *hasty;
    weft_loop_options options = {.cleanup_grace = WEFT_MS(5)};
    assert_int_equal(weft_uv_open(&hasty, &host, &options), 0);
    weft_uv_spawn(hasty, clean_up_for_ever());
    weft_uv_close(hasty, NULL, NULL);
    run_host();
    assert_int_equal(outcome, -ECANCELED);
}

static async void task_may_close(void) {
    close_tasks();
    assert_int_equal(await weft_sleep(WEFT_FOREVER), -ECANCELED);
}

static void spawn_after_the_last_step(uv_check_t *check) {
    weft_uv_spawn((weft_uv *)check->data, clean_up_through_the_host());
    uv_close((uv_handle_t *)check, NULL);
}

static void task_spawned_while_the_handles_close_can_still_await_the_host(void **state) {
    (void)state;
    /* libuv calls older check handles later. */
    uv_check_t check;
    uv_check_init(&host, &check);
    uv_check_start(&check, spawn_after_the_last_step);
    weft_uv *younger;
    assert_int_equal(weft_uv_open(&younger, &host, NULL), 0);
    check.data = younger;
    weft_uv_close(younger, NULL, NULL);
    outcome = 1;
    run_host();
    assert_int_equal(outcome, 0);
}

static void failed_open_leaves_no_handle(void **state) {
    (void)state;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}), 0);
    weft_uv *refused = tasks;
    int error = weft_uv_open(&refused, &host, NULL);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(error, -EMFILE);
    assert_null(refused);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UV_TEST(without_tasks_the_host_is_not_held),
        UV_TEST(host_runs_for_as_long_as_there_are_tasks),
        UV_TEST(sleep_takes_one_turn),
        UV_TEST(waiting_tasks_cost_no_turns),
        UV_TEST(timer_callback_wakes_a_task),
        UV_TEST(prepare_callback_wakes_a_task),
        UV_TEST(older_prepare_callback_wakes_a_task_with_a_refresh),
        UV_TEST(spawn_from_the_last_callback_keeps_the_host_going),
        UV_TASK_TEST(busy_task_does_not_starve_the_host),
        UV_TASK_TEST(thread_wakes_the_blocked_host),
        UV_TASK_TEST(sockets_need_no_timer),
        UV_TEST(close_lets_defers_await_the_host),
        UV_TEST(cleanup_grace_bounds_a_close),
        UV_TASK_TEST(task_may_close),
        UV_TEST(task_spawned_while_the_handles_close_can_still_await_the_host),
        UV_TEST(failed_open_leaves_no_handle),
    };
    return cmocka_run_group_tests(tests, start_libuv, NULL);
}
