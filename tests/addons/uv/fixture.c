#include "fixture.h"

enum {
    PATIENCE_MS = 30 * 1000
};

typedef async void async_test(void);

uv_loop_t host;
weft_uv *tasks;
int turns;

static uv_check_t counter;
static uv_timer_t watchdog;
static uv_timer_t timer;
static void (*timer_callback)(void);

static void count_turn(uv_check_t *check) {
    (void)check;
    turns++;
}

static void give_up(uv_timer_t *handle) {
    (void)handle;
    fail_msg("%s", "the loop has stalled");
}

int start_libuv(void **state) {
    (void)state;
    return uv_loop_init(&host) || uv_loop_close(&host);
}

int open_host(void **state) {
    enter_test(state);
    assert_int_equal(uv_loop_init(&host), 0);
    turns = 0;
    uv_check_init(&host, &counter);
    uv_check_start(&counter, count_turn);
    uv_unref((uv_handle_t *)&counter);
    uv_timer_init(&host, &watchdog);
    uv_timer_start(&watchdog, give_up, PATIENCE_MS, 0);
    uv_unref((uv_handle_t *)&watchdog);
    uv_timer_init(&host, &timer);
    return weft_uv_open(&tasks, &host, NULL);
}

int close_host(void **state) {
    close_tasks();
    run_host();
    assert_null(tasks);
    uv_close((uv_handle_t *)&counter, NULL);
    uv_close((uv_handle_t *)&watchdog, NULL);
    uv_close((uv_handle_t *)&timer, NULL);
    run_host();
    assert_int_equal(uv_loop_close(&host), 0);
    return leave_test(state);
}

static async void run_to_end(async_test *test, bool *ended) {
    await test();
    *ended = true;
}

void run_as_task(void **state) {
    bool ended = false;
    weft_uv_spawn(tasks, run_to_end((async_test *)*state, &ended));
    run_host();
    assert_true(ended);
}

void run_host(void) {
    assert_int_equal(uv_run(&host, UV_RUN_DEFAULT), 0);
}

static void forget(void *pointer) {
    *(weft_uv **)pointer = NULL;
}

void close_tasks(void) {
    weft_uv_close(tasks, forget, (void *)&tasks);
}

static void on_timer(uv_timer_t *handle) {
    (void)handle;
    timer_callback();
}

void call_after(uint64_t milliseconds, void (*callback)(void)) {
    timer_callback = callback;
    uv_timer_start(&timer, on_timer, milliseconds, 0);
}
