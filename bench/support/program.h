/* How a program takes its arguments from the harness, and answers it. Valid C11 and C++20. */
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

/** Parses a positive decimal number, or fails. `argument` may be the NULL that ends argv. */
static inline uint64_t bench_number(const char *argument) {
    bench_check(argument != NULL, "a number is missing from the arguments");
    char *end;
    errno = 0;
    uint64_t number = strtoull(argument, &end, 10);
    if (*argument < '0' || *argument > '9' || *end != '\0' || errno != 0 || number == 0) {
        fprintf(stderr, "bench: expected a positive whole number, not '%s'\n", argument);
        exit(1);
    }
    return number;
}

/** Prints one of a workload's figures. */
static inline void bench_report(double figure) {
    bench_check(printf("%.4f\n", figure) > 0 && fflush(stdout) == 0, "cannot print the figure");
}

#endif
