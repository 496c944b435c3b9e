/* What the floors and the load client need in order to be run by the harness. C11 and C++20. */
#ifndef BENCH_PROGRAM_H
#define BENCH_PROGRAM_H

#include "bench.h"

#ifdef __clang__
#define BENCH_COMPILER "clang " __clang_version__
#else
#define BENCH_COMPILER "gcc " __VERSION__
#endif

/** Whether the first argument is `command`, and exactly `arguments` more follow it. */
static inline bool bench_command(int argc, char **argv, const char *command, int arguments) {
    return argc == arguments + 2 && strcmp(argv[1], command) == 0;
}

/** Prints the forms that the program takes, and returns the exit status for any other. */
static inline int bench_usage(const char *forms) {
    fprintf(stderr, "usage: %s\n", forms);
    return 2;
}

/** The sum of the numbers below `count`, wrapping as a running 64-bit sum does. */
static inline uint64_t bench_sum_below(uint64_t count) {
    return count % 2 == 0 ? count / 2 * (count - 1) : (count - 1) / 2 * count;
}

/** Fails with the text of errno if `result` is negative, and otherwise returns it. */
static inline int bench_require(int result, const char *call) {
    if (result < 0) {
        fprintf(stderr, "bench: %s: %s\n", call, strerror(errno));
        exit(1);
    }
    return result;
}

/** The same for calls that return -errno, as liburing's do. */
static inline int bench_require_code(int result, const char *call) {
    if (result < 0)
        errno = -result;
    return bench_require(result, call);
}

#endif
