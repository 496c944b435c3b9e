/**
 * @file
 * The task dump: what every task of a loop is doing, as text. It costs nothing until it is called.
 */
#ifndef WEFT_DUMP_H
#define WEFT_DUMP_H

#include <stdio.h>
#include <weft/loop.h>

/**
 * Prints the tree of the groups and tasks of `loop`: for each task its async backtrace, what it
 * waits for and its deadline. Tasks that stand at the same place are printed once, with a count.
 * The text is for people, and may change between releases.
 *
 * Call it on the loop's thread, from a task or from plain code, but not from a signal handler. It
 * blocks while it writes, and flushes `out`. Groups nested more than 64 deep and backtraces of more
 * than 64 lines are cut short, with a count of the rest.
 *
 * @return 0; -ENOMEM, with part printed; -EIO if `out` has an error; -EBUSY if it is called from
 *         a second loop or a coroutine that a task of `loop` is running.
 */
WEFT__API int weft_dump(const weft_loop *loop, FILE *out);

/**
 * Dumps the caller's loop each time the signal `number` comes, until it is cancelled:
 *
 *     weft_loop_spawn(weft_loop_current(), weft_dump_on_signal(SIGUSR1, stderr));
 *
 * The signal is caught from the spawn on, also before the task has first run.
 * A loop that waits for a signal is never deadlocked: it idles, and the signal shows why.
 *
 * @return -ECANCELED; an error of `weft_signals_open` or `weft_signals_next`.
 *         It also prints such an error to `out`. A dump that fails does not end it.
 */
WEFT__API weft_async int weft_dump_on_signal(int number, FILE *out);

#endif
