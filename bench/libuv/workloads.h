/* What the workloads on libuv share. */
#ifndef BENCH_LIBUV_WORKLOADS_H
#define BENCH_LIBUV_WORKLOADS_H

#include "../support/bench.h"
#include <uv.h>

static inline void check_result(ssize_t result) {
    if (result < 0)
        bench_fail(uv_strerror((int)result));
}

static inline void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        bench_fail("out of memory");
    return memory;
}

/* How many whole rounds of `size` fit in `count`, but at least one. */
static inline uint64_t rounds_of(uint64_t count, uint64_t size) {
    return count > size ? count / size : 1;
}

double time_timers(uint64_t count, uint64_t size);
double time_files(uint64_t count, uint64_t size, const char *path);
void serve(size_t buffer_size);

#endif
