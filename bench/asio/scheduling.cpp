// Starting tasks, switching between them and keeping them parked.
#include "workloads.hpp"

struct yielders {
    uint64_t started = 0;
    uint64_t finished = 0;
    uint64_t yields = 0;
    int64_t start = 0;
    int64_t end = 0;
};

static task<> keep_yielding(const job &job, yielders &all) {
    all.started++;
    co_await yield(job.loop);
    if (all.start == 0) {
        bench_check(all.started == job.size, "a task had not started");
        all.start = bench_now();
    }
    for (uint64_t left = job.rounds(); left > 0; left--) {
        co_await yield(job.loop);
        all.yields++;
    }
    // Ending is not part of the figure, so it waits until every task has done its yields.
    if (++all.finished == job.size)
        all.end = bench_now();
    co_await yield(job.loop);
}

task<double> time_yield(job job) {
    yielders all;
    group tasks(job.loop);
    for (uint64_t i = 0; i < job.size; i++)
        tasks.spawn(keep_yielding(job, all));
    co_await tasks.join();
    bench_check(all.yields == job.rounds() * job.size, "a yield is missing");
    co_return static_cast<double>(all.end - all.start) / static_cast<double>(all.yields);
}

static task<> yield_once(const executor &loop, uint64_t &finished) {
    co_await yield(loop);
    finished++;
}

task<double> time_spawn(job job) {
    uint64_t finished = 0;
    group batch(job.loop);
    int64_t start = bench_now();
    for (uint64_t left = job.rounds(); left > 0; left--) {
        for (uint64_t i = 0; i < job.size; i++)
            batch.spawn(yield_once(job.loop, finished));
        co_await batch.join();
    }
    double figure = time_each(start, job.rounds() * job.size);
    bench_check(finished == job.rounds() * job.size, "a task did not finish");
    co_return figure;
}

static task<> park(timer &event, uint64_t &woken) {
    asio::error_code error;
    co_await event.async_wait(asio::redirect_error(use_task, error));
    woken += error == asio::error::operation_aborted;
}

task<double> weigh_parked(job job) {
    timer event(job.loop, timer::time_point::max());
    uint64_t woken = 0;
    group tasks(job.loop);
    double before = bench_resident_bytes();
    for (uint64_t i = 0; i < job.count; i++)
        tasks.spawn(park(event, woken));
    co_await yield(job.loop);
    double after = bench_resident_bytes();
    bench_check(event.cancel() == job.count, "a task did not wait");
    co_await tasks.join();
    bench_check(woken == job.count, "a task was not woken");
    co_return (after - before) / static_cast<double>(job.count);
}
