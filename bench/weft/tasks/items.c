/* Passing items between tasks. */
#include "tasks.h"

enum {
    CAPACITY = 128
};

static async void add_one(weft_chan *there, weft_chan *back) {
    uint64_t number;
    while (await weft_chan_recv(there, &number) == 0) {
        number++;
        if (await weft_chan_send(back, &number) < 0)
            break;
    }
}

async double time_channel(const job *job) {
    weft_chan *there = weft_chan_new(sizeof(uint64_t), 1);
    defer weft_chan_free(there);
    weft_chan *back = weft_chan_new(sizeof(uint64_t), 1);
    defer weft_chan_free(back);
    bench_check(there && back, "no memory for the channels");
    WEFT_GROUP(partner);
    weft_spawn(&partner, add_one(there, back));

    uint64_t number = 0;
    int64_t start = bench_now();
    for (uint64_t left = job->count; left > 0; left--) {
        if (await weft_chan_send(there, &number) < 0 || await weft_chan_recv(back, &number) < 0)
            bench_fail("a channel failed");
    }
    double figure = time_each(start, job->count);
    bench_check(number == job->count, "a round trip is missing");
    return figure;
}

static async void produce(weft_chan *numbers, uint64_t first, uint64_t count) {
    for (uint64_t number = first; number < first + count; number++)
        bench_check(await weft_chan_send(numbers, &number) == 0, "a send failed");
}

async double time_producers(const job *job) {
    weft_chan *numbers = weft_chan_new(sizeof(uint64_t), CAPACITY);
    defer weft_chan_free(numbers);
    bench_check(numbers != NULL, "no memory for the channel");
    uint64_t each = rounds_of(job);
    uint64_t total = each * job->size;
    WEFT_GROUP(producers);
    int64_t start = bench_now();
    for (uint64_t i = 0; i < job->size; i++)
        weft_spawn(&producers, produce(numbers, i * each, each));

    uint64_t sum = 0;
    uint64_t number;
    for (uint64_t left = total; left > 0; left--) {
        bench_check(await weft_chan_recv(numbers, &number) == 0, "a receive failed");
        sum += number;
    }
    double figure = time_each(start, total);
    await weft_join(&producers);
    bench_check(sum == bench_sum_below(total), "the sum is wrong");
    return figure;
}

static async void count_up(uint64_t count) {
    for (uint64_t number = 0; number < count; number++) {
        if (await weft_emit(&number) < 0)
            break;
    }
}

async double time_generator(const job *job) {
    WEFT_GENERATOR(numbers, uint64_t, count_up(job->count));
    uint64_t sum = 0;
    uint64_t number;
    int64_t start = bench_now();
    while (await weft_generator_next(numbers, &number) == 0)
        sum += number;
    double figure = time_each(start, job->count);
    bench_check(sum == bench_sum_below(job->count), "the sum is wrong");
    return figure;
}
