// The floor for tasks: the workloads on bare C++20 coroutines.
#include "../../support/program.h"
#include "callees.hpp"

#include <algorithm>

namespace {

double nanoseconds_each(int64_t start, uint64_t operations) {
    return static_cast<double>(bench_now() - start) / static_cast<double>(operations);
}

Task add_up(uint64_t count, uint64_t &result) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < count; i++)
        sum = co_await step(sum, i);
    result = sum;
}

double call(uint64_t count) {
    uint64_t sum = 0;
    add_up(count, sum);
    int64_t start = bench_now();
    ready.resume_until_empty();
    double figure = nanoseconds_each(start, count);
    bench_check(sum == bench_sum_below(count), "the sum is wrong");
    return figure;
}

Task yield_repeatedly(uint64_t times, Queue &finished, uint64_t &yields) {
    for (uint64_t i = 0; i < times; i++) {
        co_await ready.wait();
        yields++;
    }
    co_await finished.wait();
}

double yield(uint64_t count, uint64_t tasks) {
    uint64_t times = std::max<uint64_t>(count / tasks, 1);
    uint64_t yields = 0;
    // Tasks end only after the clock has stopped, since freeing them is not part of a yield.
    Queue finished;
    for (uint64_t i = 0; i < tasks; i++)
        yield_repeatedly(times, finished, yields);
    ready.resume_waiting();

    int64_t start = bench_now();
    ready.resume_until_empty();
    double figure = nanoseconds_each(start, times * tasks);
    finished.resume_waiting();
    bench_check(yields == times * tasks, "the count of yields is wrong");
    return figure;
}

Task yield_once(uint64_t &finished) {
    co_await ready.wait();
    finished++;
}

double spawn(uint64_t count, uint64_t batch) {
    uint64_t batches = std::max<uint64_t>(count / batch, 1);
    uint64_t finished = 0;
    int64_t start = bench_now();
    for (uint64_t round = 0; round < batches; round++) {
        for (uint64_t i = 0; i < batch; i++)
            yield_once(finished);
        ready.resume_until_empty();
    }
    double figure = nanoseconds_each(start, batches * batch);
    bench_check(finished == batches * batch, "not every task finished");
    return figure;
}

Task park(Queue &event, uint64_t &woken) {
    co_await event.wait();
    woken++;
}

double parked(uint64_t count) {
    Queue event;
    uint64_t woken = 0;
    double before = bench_resident_bytes();
    for (uint64_t i = 0; i < count; i++)
        park(event, woken);
    ready.resume_until_empty();
    double after = bench_resident_bytes();
    bench_check(woken == 0, "a task did not park");
    event.resume_waiting();
    bench_check(woken == count, "not every task was woken");
    return (after - before) / static_cast<double>(count);
}

double generator(uint64_t count) {
    Generator numbers = numbers_below(count);
    uint64_t sum = 0;
    int64_t start = bench_now();
    for (uint64_t number; numbers.next(number);)
        sum += number;
    double figure = nanoseconds_each(start, count);
    bench_check(sum == bench_sum_below(count), "the sum is wrong");
    return figure;
}

// Returns the number of levels and resumes together.
Call descend(uint64_t levels, uint64_t count) {
    if (levels > 1)
        co_return 1 + co_await descend(levels - 1, count);
    uint64_t resumes = 0;
    for (; resumes < count; resumes++)
        co_await ready.wait();
    co_return 1 + resumes;
}

Task dive(uint64_t levels, uint64_t count, uint64_t &result) {
    result = co_await descend(levels, count);
}

double depth(uint64_t count, uint64_t levels) {
    uint64_t result = 0;
    dive(levels, count, result);
    ready.resume_waiting();
    int64_t start = bench_now();
    ready.resume_until_empty();
    double figure = nanoseconds_each(start, count);
    bench_check(result == levels + count, "the count of levels and resumes is wrong");
    return figure;
}

} // namespace

int main(int argc, char **argv) {
    if (bench_command(argc, argv, "version", 0))
        puts(BENCH_COMPILER);
    else if (bench_command(argc, argv, "call", 1))
        bench_report(call(bench_number(argv[2])));
    else if (bench_command(argc, argv, "yield", 2))
        bench_report(yield(bench_number(argv[2]), bench_number(argv[3])));
    else if (bench_command(argc, argv, "spawn", 2))
        bench_report(spawn(bench_number(argv[2]), bench_number(argv[3])));
    else if (bench_command(argc, argv, "parked", 1))
        bench_report(parked(bench_number(argv[2])));
    else if (bench_command(argc, argv, "generator", 1))
        bench_report(generator(bench_number(argv[2])));
    else if (bench_command(argc, argv, "depth", 2))
        bench_report(depth(bench_number(argv[2]), bench_number(argv[3])));
    else
        return bench_usage("cpp20 call|parked|generator COUNT | yield|spawn|depth COUNT SIZE | "
                           "version");
    return 0;
}
