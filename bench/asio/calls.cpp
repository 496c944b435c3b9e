// Awaiting a function, and being resumed deep in a chain of them.
#include "workloads.hpp"

task<double> time_call(job job) {
    uint64_t sum = 0;
    int64_t start = bench_now();
    for (uint64_t i = 0; i < job.count; i++)
        sum = co_await step(sum, i);
    double figure = time_each(start, job.count);
    bench_check(sum == bench_sum_below(job.count), "the sum is wrong");
    co_return figure;
}

// Gives the number of yields, plus one for each level.
static task<uint64_t> descend(const job &job, uint64_t depth) {
    if (depth > 1)
        co_return co_await descend(job, depth - 1) + 1;
    uint64_t yields = 0;
    for (; yields < job.count; yields++)
        co_await yield(job.loop);
    co_return yields + 1;
}

task<double> time_depth(job job) {
    int64_t start = bench_now();
    uint64_t total = co_await descend(job, job.size);
    double figure = time_each(start, job.count);
    bench_check(total == job.count + job.size, "a yield or a level is missing");
    co_return figure;
}
