#ifndef BENCH_TASKS_H
#define BENCH_TASKS_H

#include "../workload.h"

async uint64_t step(uint64_t sum, uint64_t addend);

async double time_call(const job *job);
async double time_depth(const job *job);
async double time_yield(const job *job);
async double time_spawn(const job *job);
async double time_channel(const job *job);
/* Its SIZE is the number of producers. */
async double time_producers(const job *job);
/* Their SIZE is the capacity of a channel. */
async double time_stream(const job *job);
async double time_pingpong(const job *job);
async double time_generator(const job *job);
async double time_timeout(const job *job);
async double time_timers(const job *job);
async double weigh_parked(const job *job);
/* COUNT, rounded down to a power of ten, is the number of leaves. */
async double time_and_weigh_tree(const job *job);
async double time_async_compute(const job *job);
async double time_plain_compute(const job *job);

#endif
