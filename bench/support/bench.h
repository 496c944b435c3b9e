/* What every benchmark program shares. Valid C11 and C++20; C needs POSIX, as with _GNU_SOURCE. */
#ifndef BENCH_H
#define BENCH_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/** Prints `problem` on stderr and exits with status 1. */
__attribute__((noreturn, cold)) static inline void bench_fail(const char *problem) {
    fprintf(stderr, "bench: %s\n", problem);
    exit(1);
}

static inline void bench_check(bool ok, const char *problem) {
    if (!ok)
        bench_fail(problem);
}

/** Reads `clock`, in nanoseconds. */
static inline int64_t bench_clock(clockid_t clock) {
    struct timespec now;
    bench_check(clock_gettime(clock, &now) == 0, "cannot read a clock");
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/** The monotonic clock, in nanoseconds. */
static inline int64_t bench_now(void) {
    return bench_clock(CLOCK_MONOTONIC);
}

/** The user and system time of all threads of this process, in nanoseconds. */
static inline int64_t bench_cpu_time(void) {
    return bench_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static inline double bench_resident_bytes(void) {
    /* This file counts pages when it is read; /proc/self/statm may lag. */
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    bench_check(file != NULL, "cannot open /proc/self/smaps_rollup");
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, "Rss:", 4) == 0;
    fclose(file);
    bench_check(found, "/proc/self/smaps_rollup has no Rss line");
    return strtod(line + 4, NULL) * 1024;
}

/** SplitMix64. Any state will do, zero included. */
static inline uint64_t bench_random(uint64_t *state) {
    *state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = *state;
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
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

/** Prints a workload's one figure. */
static inline void bench_report(double figure) {
    bench_check(printf("%.4f\n", figure) > 0 && fflush(stdout) == 0, "cannot print the figure");
}

#endif
