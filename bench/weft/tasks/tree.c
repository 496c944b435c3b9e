/* A tree of short tasks, ten to a group, whose leaves add up their own numbers. */
#include "tasks.h"

enum {
    BRANCHES = 10
};

static async void add_up(uint64_t first, uint64_t leaves, uint64_t *sum) {
    if (leaves == 1) {
        *sum = first;
        return;
    }
    uint64_t each = leaves / BRANCHES;
    uint64_t parts[BRANCHES];
    WEFT_GROUP(children);
    for (int i = 0; i < BRANCHES; i++)
        await weft_spawn_now(&children, add_up(first + i * each, each, &parts[i]));
    await weft_join(&children);
    *sum = 0;
    for (int i = 0; i < BRANCHES; i++)
        *sum += parts[i];
}

async double time_and_weigh_tree(const job *job) {
    uint64_t leaves = 1;
    while (leaves <= job->count / BRANCHES)
        leaves *= BRANCHES;
    uint64_t sum;
    int64_t start = bench_now();
    await add_up(0, leaves, &sum);
    double figure = time_each(start, leaves);
    bench_check(sum == bench_sum_below(leaves), "the sum is wrong");
    bench_report(figure);
    return bench_peak_bytes();
}
