/* How Weft's two programs find and run a workload. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "../support/program.h"
#include <stdio.h>
#include <string.h>
#include <weft.h>

/* `PROGRAM WORKLOAD COUNT [SIZE [PATH]]` */
typedef struct job {
    uint64_t count;
    uint64_t size;
    const char *path;
} job;

typedef struct workload {
    const char *name;
    /* Returns its last figure, having reported any others. */
    async double (*run)(const job *job);
} workload;

static inline double time_each(int64_t start, uint64_t count) {
    return (double)(bench_now() - start) / (double)count;
}

/* How many whole rounds of `size` come nearest below `count`, but at least one. */
static inline uint64_t rounds_of(const job *job) {
    return job->count > job->size ? job->count / job->size : 1;
}

/* `workloads` ends with one that has no name. Returns the exit status. */
static inline async int run_workload(const workload *workloads, int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "version") == 0) {
        printf("Weft %s, %s\n", weft_version(), BENCH_COMPILER);
        return 0;
    }
    for (const workload *each = workloads; argc >= 3 && each->name; each++) {
        if (strcmp(each->name, argv[1]) != 0)
            continue;
        job job = {bench_number(argv[2]), argc > 3 ? bench_number(argv[3]) : 1,
                   argc > 4 ? argv[4] : ""};
        bench_report(await each->run(&job));
        return 0;
    }
    fprintf(stderr, "usage: %s WORKLOAD COUNT [SIZE [PATH]]\n", argv[0]);
    return 2;
}

#endif
