/* The floor for an await: a plain call of a function in another file. */
#include "../../support/program.h"
#include "step.h"

static double call(uint64_t count) {
    uint64_t sum = 0;
    int64_t start = bench_now();
    for (uint64_t i = 0; i < count; i++)
        sum = step(sum, i);
    int64_t elapsed = bench_now() - start;
    bench_check(sum == bench_sum_below(count), "the sum is wrong");
    return (double)elapsed / (double)count;
}

int main(int argc, char **argv) {
    if (bench_command(argc, argv, "version", 0))
        puts(BENCH_COMPILER);
    else if (bench_command(argc, argv, "call", 1))
        bench_report(call(bench_number(argv[2])));
    else
        return bench_usage("plain call COUNT | version");
    return 0;
}
