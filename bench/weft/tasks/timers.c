/* Timers that are dropped before they fire, and timers that fire. */
#include "tasks.h"

static int64_t between(uint64_t *random, int64_t least, int64_t most) {
    return least + (int64_t)(bench_random(random) % (uint64_t)(most - least));
}

async double time_timeout(const job *job) {
    uint64_t random = 1;
    WEFT_GROUP_FAILFAST(sleepers);
    for (uint64_t i = 0; i < job->size; i++)
        weft_spawn(&sleepers, weft_sleep(between(&random, WEFT_SEC(3600), WEFT_SEC(7200))));
    await weft_yield();

    uint64_t in_time = 0;
    int64_t start = bench_now();
    for (uint64_t left = job->count; left > 0; left--)
        in_time += await weft_timeout(WEFT_SEC(10), weft_yield()) == 0;
    double figure = time_each(start, job->count);
    bench_check(in_time == job->count, "a yield timed out");
    weft_group_cancel(&sleepers);
    bench_check(await weft_join(&sleepers) == -ECANCELED, "the other timers were not pending");
    return figure;
}

typedef struct sleepers {
    uint64_t random;
    uint64_t rounds;
    uint64_t sleeps;
} sleepers;

static async void keep_sleeping(sleepers *all) {
    for (uint64_t left = all->rounds; left > 0; left--)
        all->sleeps += await weft_sleep(between(&all->random, WEFT_MS(1), WEFT_MS(50))) == 0;
}

async double time_timers(const job *job) {
    sleepers all = {.random = 1, .rounds = rounds_of(job)};
    WEFT_GROUP(tasks);
    for (uint64_t i = 0; i < job->size; i++)
        weft_spawn(&tasks, keep_sleeping(&all));
    int64_t earliest_end = bench_now() + WEFT_MS(all.rounds);
    int64_t start = bench_cpu_time();
    await weft_join(&tasks);
    int64_t spent = bench_cpu_time() - start;
    bench_check(all.sleeps == all.rounds * job->size, "a sleep is missing");
    bench_check(bench_now() >= earliest_end, "a sleep ended early");
    return (double)spent / (double)all.sleeps;
}
