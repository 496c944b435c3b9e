/* Passing items between the loops of two threads. */
#include "tasks.h"

typedef struct ends {
    weft_shared_chan *there;
    weft_shared_chan *back;
    uint64_t count;
} ends;

static async void send_numbers(weft_shared_chan *numbers, uint64_t count) {
    for (uint64_t number = 0; number < count; number++)
        bench_check(await weft_shared_chan_send(numbers, &number) == 0, "a send failed");
    weft_shared_chan_close(numbers);
}

static async void receive_numbers(weft_shared_chan *numbers, uint64_t count) {
    uint64_t expected = 0;
    uint64_t number;
    while (await weft_shared_chan_recv(numbers, &number) == 0)
        bench_check(number == expected++, "a message is out of order");
    bench_check(expected == count, "a message is missing");
}

static async int run_stream(size_t index, void *argument) {
    const ends *both = argument;
    if (index == 0)
        await send_numbers(both->there, both->count);
    else
        await receive_numbers(both->there, both->count);
    return 0;
}

static async void ask(weft_shared_chan *there, weft_shared_chan *back, uint64_t count) {
    uint64_t number = 0;
    for (uint64_t left = count; left > 0; left--) {
        if (await weft_shared_chan_send(there, &number) < 0 ||
            await weft_shared_chan_recv(back, &number) < 0)
            bench_fail("a channel failed");
    }
    bench_check(number == count, "a round trip is missing");
    weft_shared_chan_close(there);
}

static async void answer(weft_shared_chan *there, weft_shared_chan *back) {
    uint64_t number;
    while (await weft_shared_chan_recv(there, &number) == 0) {
        number++;
        bench_check(await weft_shared_chan_send(back, &number) == 0, "a send failed");
    }
}

static async int run_pingpong(size_t index, void *argument) {
    const ends *both = argument;
    if (index == 0)
        await ask(both->there, both->back, both->count);
    else
        await answer(both->there, both->back);
    return 0;
}

static async double time_two_threads(weft_thread_function *function, const job *job) {
    ends both = {.there = weft_shared_chan_new(sizeof(uint64_t), job->size),
                 .back = weft_shared_chan_new(sizeof(uint64_t), job->size),
                 .count = job->count};
    defer weft_shared_chan_free(both.there);
    defer weft_shared_chan_free(both.back);
    bench_check(both.there && both.back, "no memory for the channels");
    int64_t start = bench_now();
    bench_check(await weft_run_threads(2, function, &both, NULL) == 0, "a thread failed");
    return time_each(start, job->count);
}

async double time_stream(const job *job) {
    return await time_two_threads(run_stream, job);
}

async double time_pingpong(const job *job) {
    return await time_two_threads(run_pingpong, job);
}
