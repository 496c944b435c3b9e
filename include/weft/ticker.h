/**
 * @file
 * Tickers: work at a fixed period, with no drift.
 *
 *     weft_ticker ticker = weft_ticker_every(WEFT_SEC(1));
 *     while (await weft_ticker_wait(&ticker) == 0)
 *         report();
 */
#ifndef WEFT_TICKER_H
#define WEFT_TICKER_H

#include <weft/select.h>

/**
 * Ticks come due a whole number of periods after the first, however long the work between them
 * takes. A tick stays due until a wait takes it. That wait skips any others that have come due
 * since, so a stall is followed by one late tick and no burst.
 *
 * A ticker needs no freeing, and has a timer only while a task waits for it. Meanwhile it must not
 * move or be assigned to. It goes by the clock of `weft_now`, so make it on the loop that uses it.
 */
typedef struct weft_ticker {
    int64_t weft__private[14];
} weft_ticker;

/** @return a ticker whose first tick is one `period` from now. */
WEFT__API weft_ticker weft_ticker_every(int64_t period);

/** @return a ticker whose first tick is at the time `first`, which may have passed. */
WEFT__API weft_ticker weft_ticker_from(int64_t first, int64_t period);

/**
 * Gives `ticker` a new period, with the next tick that long from now, and drops a tick that is due.
 * Tasks may be waiting for it.
 */
WEFT__API void weft_ticker_reset(weft_ticker *ticker, int64_t period);

/**
 * Waits until a tick is due, and takes it. Each tick goes to one task, and waiting tasks take
 * turns.
 *
 * @return 0; -ECANCELED, with no tick taken; -EINVAL if the period is not positive, as in a zeroed
 *         ticker; -ENOTSUP if a coroutine would have to wait.
 */
WEFT__API weft_async int weft_ticker_wait(weft_ticker *ticker);

/** The arm for `weft_ticker_wait`. It takes a tick only if it is chosen. NULL is never chosen. */
WEFT__API weft_arm weft_on_tick(weft_ticker *ticker);

/** @return how many ticks were skipped when the last one was taken. */
WEFT__API uint64_t weft_ticker_missed(const weft_ticker *ticker);

#endif
