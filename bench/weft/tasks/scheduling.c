/* Starting tasks, switching between them and keeping them parked. */
#include "tasks.h"

typedef struct yielders {
    uint64_t rounds;
    uint64_t tasks;
    uint64_t running;
    uint64_t yields;
    int64_t end;
} yielders;

static async void keep_yielding(yielders *all) {
    await weft_yield();
    for (uint64_t left = all->rounds; left > 0; left--)
        all->yields += await weft_yield() == 0;
    bench_check(all->yields > (all->rounds - 1) * all->tasks, "the tasks did not take turns");
    /* Ending is not part of the figure, so it waits until every task has done its yields. */
    if (--all->running == 0)
        all->end = bench_now();
    await weft_yield();
}

async double time_yield(const job *job) {
    yielders all = {.rounds = rounds_of(job), .tasks = job->size, .running = job->size};
    WEFT_GROUP(tasks);
    for (uint64_t i = 0; i < job->size; i++)
        weft_spawn(&tasks, keep_yielding(&all));
    await weft_yield();
    int64_t start = bench_now();
    await weft_join(&tasks);
    bench_check(all.yields == all.rounds * job->size, "a yield is missing");
    return (double)(all.end - start) / (double)all.yields;
}

static async void yield_once(uint64_t *finished) {
    *finished += await weft_yield() == 0;
}

async double time_spawn(const job *job) {
    uint64_t finished = 0;
    uint64_t rounds = rounds_of(job);
    int64_t start = bench_now();
    for (uint64_t round = 0; round < rounds; round++) {
        WEFT_GROUP(batch);
        for (uint64_t left = job->size; left > 0; left--)
            weft_spawn(&batch, yield_once(&finished));
        await weft_join(&batch);
    }
    double figure = time_each(start, rounds * job->size);
    bench_check(finished == rounds * job->size, "a task did not finish");
    return figure;
}

static uint64_t parked;

static async void park(weft_event *event, uint64_t *woken) {
    parked++;
    *woken += await weft_event_wait(event) == 0;
}

async double weigh_parked(const job *job) {
    weft_event event = {0};
    uint64_t woken = 0;
    double before = bench_resident_bytes();
    WEFT_GROUP(tasks);
    for (uint64_t i = 0; i < job->count; i++)
        weft_spawn(&tasks, park(&event, &woken));
    await weft_yield();
    double after = bench_resident_bytes();
    bench_check(parked == job->count, "a task had not started");
    bench_check(woken == 0, "a task did not wait");
    weft_event_set(&event);
    await weft_join(&tasks);
    bench_check(woken == job->count, "a task was not woken");
    return (after - before) / (double)job->count;
}
