/**
 * @file
 * Figures about a loop, for a status page or a log.
 */
#ifndef WEFT_COUNTERS_H
#define WEFT_COUNTERS_H

#include <weft/loop.h>

typedef struct weft_counters {
    /** The tasks that have not ended. */
    size_t tasks;
    /** Those among them that are queued to run. */
    size_t ready_tasks;
    /** Sleeps, deadlines and other timers that are running. */
    size_t timers;
    /** The bytes in the frames and tasks of the loop's thread, which `memory_limit` bounds. */
    size_t frame_memory;
    /** How long after their time the latest timers fired, which is how far the loop is behind. */
    int64_t lag;
    /** The greatest `lag` since the loop was made. */
    int64_t worst_lag;
} weft_counters;

/** Reads the counters of `loop`, on its thread. It takes time in proportion to the ready tasks. */
WEFT__API void weft_loop_counters(const weft_loop *loop, weft_counters *counters);

#endif
