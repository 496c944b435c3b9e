/**
 * @file
 * Weft with no operating system. docs/firmware.md is the guide.
 *
 * These functions exist only in a core that is built with `WEFT_FREESTANDING`. Define that for
 * every file that includes Weft. One thread may use such a core; interrupt handlers and other
 * threads may call only `weft_waker_set` and `weft_loop_wake`.
 */
#ifndef WEFT_FREESTANDING_H
#define WEFT_FREESTANDING_H

#include <stdbool.h>
#include <weft/error.h>

/** What the core runs on. The first four members are needed; the rest are zero for defaults. */
typedef struct weft_platform {
    /** The block from which all tasks, frames, channels and loops come. Any alignment will do. */
    void *memory;
    size_t memory_size;
    /** Gives nanoseconds that are never negative and never go back. */
    int64_t (*now)(void);
    /**
     * Sleeps until an interrupt comes or `timeout` nanoseconds have passed. That is positive, and
     * `WEFT_FOREVER` if no timer runs. It may return early. So that no wake-up is lost, it masks
     * interrupts, sleeps only if `weft_platform_woken` is false, and then unmasks them.
     */
    void (*idle)(int64_t timeout);
    /**
     * Ends `idle`, if an interrupt alone does not: it might give the semaphore that `idle` takes.
     * It runs in the caller that wakes the loop, perhaps before `idle` has begun. Default: nothing.
     */
    void (*wake)(void);
    /**
     * Is given, piece by piece, the message of a misuse or of a lack of memory. It ends with a
     * newline, and a trap instruction follows it. Default: only the trap.
     */
    void (*report)(const char *text);
    /**
     * How many bytes of C stack nested async calls may use before they unwind and go on from the
     * loop. Default: 128 times the size of a pointer. It must be at least half of that.
     */
    size_t stack_budget;
} weft_platform;

/**
 * Copies `platform` for the core to use. Call it before any other Weft function; one that needs
 * the platform and has none traps.
 *
 * @return 0; otherwise nothing has changed: -EINVAL if a needed member is missing, if the block
 *         could hold nothing, or if `stack_budget` is too small; -EBUSY if some of the block from
 *         an earlier call is in use.
 */
WEFT__API int weft_platform_init(const weft_platform *platform);

/**
 * For `idle`, or a main loop that is about to sleep: whether `weft_waker_set` has woken a task, or
 * `weft_loop_wake` was called, since `idle` last returned or `weft_loop_step` last began.
 */
WEFT__API bool weft_platform_woken(void);

/** @return how many bytes of the block are in use. */
WEFT__API size_t weft_platform_memory_used(void);

/**
 * @return how much of the block has ever been reached, gaps included. A block of this size at the
 *         same address would have been enough so far.
 */
WEFT__API size_t weft_platform_memory_peak(void);

#endif
