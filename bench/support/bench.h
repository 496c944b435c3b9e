/* How a workload measures and checks. Valid C11 and C++20; C needs POSIX, as with _GNU_SOURCE. */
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

/** The size on the line of a file in /proc that starts with `label`, in bytes. */
static inline double bench_size_in(const char *path, const char *label) {
    FILE *file = fopen(path, "r");
    bench_check(file != NULL, "cannot open a file in /proc/self");
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, label, strlen(label)) == 0;
    fclose(file);
    bench_check(found, "a line is missing from a file in /proc/self");
    return strtod(line + strlen(label), NULL) * 1024;
}

static inline double bench_resident_bytes(void) {
    /* This file counts pages when it is read; /proc/self/statm may lag. */
    return bench_size_in("/proc/self/smaps_rollup", "Rss:");
}

/** The most that has been resident. That of getrusage includes what ran before the exec. */
static inline double bench_peak_bytes(void) {
    return bench_size_in("/proc/self/status", "VmHWM:");
}

/** SplitMix64. Any state will do, zero included. */
static inline uint64_t bench_random(uint64_t *state) {
    *state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = *state;
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
}

/** The sum of the numbers below `count`, wrapping as a running 64-bit sum does. */
static inline uint64_t bench_sum_below(uint64_t count) {
    return count % 2 == 0 ? count / 2 * (count - 1) : (count - 1) / 2 * count;
}

#endif
