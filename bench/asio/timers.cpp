// Timers that are cancelled before they fire, and timers that fire.
#include "workloads.hpp"
#include <deque>

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

static nanoseconds between(uint64_t &random, nanoseconds least, nanoseconds most) {
    auto range = static_cast<uint64_t>((most - least).count());
    return least + nanoseconds(bench_random(&random) % range);
}

static task<> sleep_on(timer &alarm) {
    asio::error_code cancelled;
    co_await alarm.async_wait(asio::redirect_error(use_task, cancelled));
}

task<double> time_timeout(job job) {
    uint64_t random = 0;
    std::deque<timer> alarms;
    group sleepers(job.loop);
    for (uint64_t i = 0; i < job.size; i++)
        sleepers.spawn(sleep_on(alarms.emplace_back(job.loop, between(random, 1h, 2h))));
    co_await yield(job.loop);

    // A watchdog timer is far cheaper than `yield || timer`, which spawns a task for each side.
    timer watchdog(job.loop);
    uint64_t in_time = 0;
    int64_t start = bench_now();
    for (uint64_t left = job.count; left > 0; left--) {
        watchdog.expires_after(10s);
        watchdog.async_wait([](asio::error_code) {});
        co_await yield(job.loop);
        in_time += watchdog.cancel();
    }
    double figure = time_each(start, job.count);
    bench_check(in_time == job.count, "a yield timed out");
    for (timer &alarm : alarms)
        bench_check(alarm.cancel() == 1, "the other timers were not pending");
    co_await sleepers.join();
    co_return figure;
}

static task<> keep_sleeping(const job &job, uint64_t &random, uint64_t &sleeps) {
    timer alarm(job.loop);
    co_await yield(job.loop);
    for (uint64_t left = job.rounds(); left > 0; left--) {
        alarm.expires_after(between(random, 1ms, 50ms));
        co_await alarm.async_wait(use_task);
        sleeps++;
    }
}

task<double> time_timers(job job) {
    uint64_t random = 0;
    uint64_t sleeps = 0;
    group tasks(job.loop);
    for (uint64_t i = 0; i < job.size; i++)
        tasks.spawn(keep_sleeping(job, random, sleeps));
    int64_t start = bench_cpu_time();
    co_await tasks.join();
    int64_t spent = bench_cpu_time() - start;
    bench_check(sleeps == job.rounds() * job.size, "a sleep is missing");
    co_return static_cast<double>(spent) / static_cast<double>(sleeps);
}
