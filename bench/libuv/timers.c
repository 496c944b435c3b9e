/* Timers that fire and start again. */
#include "workloads.h"

typedef struct sleeper {
    uv_timer_t timer;
    uint64_t left;
} sleeper;

static uint64_t random_state;
static uint64_t sleeps;

static void on_timer(uv_timer_t *timer);

static void start_sleep(sleeper *self) {
    uint64_t milliseconds = 1 + bench_random(&random_state) % 50;
    check_result(uv_timer_start(&self->timer, on_timer, milliseconds, 0));
}

static void on_timer(uv_timer_t *timer) {
    sleeper *self = timer->data;
    sleeps++;
    if (--self->left > 0)
        start_sleep(self);
    else
        uv_close((uv_handle_t *)timer, NULL);
}

double time_timers(uint64_t count, uint64_t size) {
    uv_loop_t *loop = uv_default_loop();
    uint64_t rounds = rounds_of(count, size);
    sleeper *sleepers = allocate(size, sizeof *sleepers);
    for (uint64_t i = 0; i < size; i++) {
        check_result(uv_timer_init(loop, &sleepers[i].timer));
        sleepers[i].timer.data = &sleepers[i];
        sleepers[i].left = rounds;
    }

    int64_t start = bench_cpu_time();
    uv_update_time(loop);
    for (uint64_t i = 0; i < size; i++)
        start_sleep(&sleepers[i]);
    uv_run(loop, UV_RUN_DEFAULT);
    int64_t spent = bench_cpu_time() - start;
    free(sleepers);
    bench_check(sleeps == rounds * size, "a sleep is missing");
    return (double)spent / (double)sleeps;
}
