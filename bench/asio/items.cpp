// Passing items between tasks.
#include "workloads.hpp"
#include <asio/experimental/coro.hpp>

static constexpr size_t capacity = 128;

// A send that finds room is several times cheaper through try_send, which skips the run queue.
static task<> add_one(channel<uint64_t> &there, channel<uint64_t> &back, uint64_t count) {
    for (; count > 0; count--) {
        uint64_t number = co_await there.async_receive(use_task) + 1;
        if (!back.try_send(asio::error_code(), number))
            co_await back.async_send(asio::error_code(), number, use_task);
    }
}

task<double> time_channel(job job) {
    channel<uint64_t> there(job.loop, 1);
    channel<uint64_t> back(job.loop, 1);
    group partner(job.loop);
    partner.spawn(add_one(there, back, job.count));

    uint64_t number = 0;
    int64_t start = bench_now();
    for (uint64_t left = job.count; left > 0; left--) {
        if (!there.try_send(asio::error_code(), number))
            co_await there.async_send(asio::error_code(), number, use_task);
        number = co_await back.async_receive(use_task);
    }
    double figure = time_each(start, job.count);
    co_await partner.join();
    bench_check(number == job.count, "a round trip is missing");
    co_return figure;
}

static task<> produce(channel<uint64_t> &numbers, uint64_t first, uint64_t count) {
    for (uint64_t number = first; number < first + count; number++) {
        if (!numbers.try_send(asio::error_code(), number))
            co_await numbers.async_send(asio::error_code(), number, use_task);
    }
}

task<double> time_producers(job job) {
    channel<uint64_t> numbers(job.loop, capacity);
    uint64_t each = job.rounds();
    uint64_t total = each * job.size;
    group producers(job.loop);
    int64_t start = bench_now();
    for (uint64_t i = 0; i < job.size; i++)
        producers.spawn(produce(numbers, i * each, each));

    uint64_t sum = 0;
    auto add = [&sum](asio::error_code, uint64_t number) { sum += number; };
    for (uint64_t left = total; left > 0; left--) {
        if (!numbers.try_receive(add))
            sum += co_await numbers.async_receive(use_task);
    }
    double figure = time_each(start, total);
    co_await producers.join();
    bench_check(sum == bench_sum_below(total), "the sum is wrong");
    co_return figure;
}

// A coro takes its executor from its first argument.
static asio::experimental::coro<uint64_t, void, executor> count_up(executor, uint64_t count) {
    for (uint64_t number = 0; number < count; number++)
        co_yield number;
}

// One coro awaits another directly. An awaitable would go through the run queue for each step.
static asio::experimental::coro<void, uint64_t, executor> add_up(executor loop, uint64_t count) {
    auto numbers = count_up(loop, count);
    uint64_t sum = 0;
    while (auto number = co_await numbers)
        sum += *number;
    co_return sum;
}

task<double> time_generator(job job) {
    auto consumer = add_up(job.loop, job.count);
    int64_t start = bench_now();
    uint64_t sum = co_await consumer.async_resume(use_task);
    double figure = time_each(start, job.count);
    bench_check(sum == bench_sum_below(job.count), "the sum is wrong");
    co_return figure;
}
