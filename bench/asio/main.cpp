// The workloads on Asio, with C++20 coroutines.
#include "../support/program.h"
#include "workloads.hpp"
#include <asio/version.hpp>
#include <string_view>

struct workload {
    std::string_view name;
    task<double> (*start)(job);
};

static constexpr workload workloads[] = {
    {"call", time_call},
    {"depth", time_depth},
    {"yield", time_yield},
    {"spawn", time_spawn},
    {"parked", weigh_parked},
    {"channel", time_channel},
    {"producers", time_producers},
    {"generator", time_generator},
    {"timeout", time_timeout},
    {"timers", time_timers},
    {"serve", serve},
};

static void report(const std::exception_ptr &error, double figure) {
    if (error)
        std::rethrow_exception(error);
    bench_report(figure);
}

static void run(const workload &chosen, uint64_t count, uint64_t size) {
    // Only one thread uses it, so it can do without locks.
    asio::io_context context(ASIO_CONCURRENCY_HINT_UNSAFE);
    executor loop = context.get_executor();
    asio::co_spawn(loop, chosen.start({loop, count, size}), report);
    context.run();
}

int main(int argc, char **argv) try {
    std::string_view name = argc > 1 ? argv[1] : "";
    if (name == "version") {
        printf("Asio %d.%d.%d, %s\n", ASIO_VERSION / 100000, ASIO_VERSION / 100 % 1000,
               ASIO_VERSION % 100, BENCH_COMPILER);
        return 0;
    }
    for (const workload &each : workloads) {
        if (each.name == name) {
            run(each, bench_number(argv[2]), argc > 3 ? bench_number(argv[3]) : 1);
            return 0;
        }
    }
    fputs("usage: asio WORKLOAD COUNT [SIZE]\n", stderr);
    return 2;
} catch (const std::exception &error) {
    bench_fail(error.what());
}
