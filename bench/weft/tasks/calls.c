/* Awaiting a function, and being resumed deep in a chain of them. */
#include "tasks.h"

async double time_call(const job *job) {
    uint64_t count = job->count;
    uint64_t sum = 0;
    int64_t start = bench_now();
    for (uint64_t i = 0; i < count; i++)
        sum = await step(sum, i);
    double figure = time_each(start, count);
    bench_check(sum == bench_sum_below(count), "the sum is wrong");
    return figure;
}

/* Gives the number of yields, plus one for each level. */
static async uint64_t descend(uint64_t depth, uint64_t count) {
    if (depth > 1)
        return await descend(depth - 1, count) + 1;
    uint64_t yields = 0;
    for (uint64_t i = 0; i < count; i++)
        yields += await weft_yield() == 0;
    return yields + 1;
}

async double time_depth(const job *job) {
    int64_t start = bench_now();
    uint64_t total = await descend(job->size, job->count);
    double figure = time_each(start, job->count);
    bench_check(total == job->count + job->size, "a yield or a level is missing");
    return figure;
}
