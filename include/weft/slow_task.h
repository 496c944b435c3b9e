/**
 * @file
 * Finding the task that holds a loop up.
 */
#ifndef WEFT_SLOW_TASK_H
#define WEFT_SLOW_TASK_H

#include <weft/loop.h>

/** A function's start or one of its awaits. Inside Weft's own functions, `file` is "libweft". */
typedef struct weft_place {
    const char *function;
    const char *file;
    unsigned line;
} weft_place;

/** One stretch for which a task ran. */
typedef struct weft_slow_task {
    /** The function that the task was spawned with. */
    const char *name;
    /** Where it went on from. */
    weft_place from;
    /** Where it suspended next. All zero if it ended instead. */
    weft_place to;
    /** On the real clock, also in a loop with a virtual one. */
    int64_t duration;
} weft_slow_task;

/** It runs as plain code on the loop's thread. `task` is valid until it returns. */
typedef void weft_slow_task_hook(const weft_slow_task *task, void *argument);

/**
 * From the next task switch on, calls `hook` after each stretch in which one task held `loop` for
 * `threshold` or longer. It replaces any earlier hook, and NULL removes it. While there is one,
 * each task switch reads the clock twice.
 *
 * @return 0; -ENOMEM.
 */
WEFT__API int weft_loop_set_slow_task_hook(weft_loop *loop, int64_t threshold,
                                           weft_slow_task_hook *hook, void *argument);

#endif
