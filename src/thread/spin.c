#include "thread/spin.h"

#include <weft/embed.h>

/* On the rough clock. */
enum {
    LONGEST_SPIN = 20 * 1000,
    /* About what a sleep and a wake cost. */
    SAVING = 5 * 1000,
    MOST_CREDIT = 8 * LONGEST_SPIN,
    BACK_OFF = 2 * 1000,
};

enum {
    /* A thread that is out of credit tries spinning again after this many waits. */
    WAITS_AT_REST = 256
};

/* What spinning has lately saved this thread, less what it has cost. */
static WEFT__PER_THREAD int64_t credit;
static WEFT__PER_THREAD int waits_at_rest;

static bool would_sleep(const weft_loop *loop) {
    return !loop->clock && !loop->shuffles && !loop->has_host &&
           weft_loop_timeout(loop) > LONGEST_SPIN;
}

bool weft__spin_may_pay(void) {
    if (!would_sleep(weft__current.loop))
        return false;
    if (credit <= 0 && ++waits_at_rest == WAITS_AT_REST) {
        waits_at_rest = 0;
        credit = LONGEST_SPIN;
    }
    return credit > 0;
}

/* Returns how long `flag`, which may be NULL, took to clear, or -1 at the limit. Counting the looks
 * ends the spin where the clock stands still. */
static int64_t spin(const atomic_bool *flag, int64_t limit) {
    int64_t start = weft__os_rough_now();
    int64_t spent = 0;
    for (int64_t looks = limit / 2; looks > 0 && spent < limit; looks--) {
        if (flag && !atomic_load_explicit(flag, memory_order_relaxed))
            return spent;
        spent = weft__os_rough_now() - start;
    }
    return -1;
}

void weft__spin_while(const atomic_bool *flag) {
    int64_t spent = spin(flag, LONGEST_SPIN);
    credit += spent < 0 ? -LONGEST_SPIN : SAVING - spent;
    if (credit > MOST_CREDIT)
        credit = MOST_CREDIT;
}

void weft__back_off(void) {
    spin(NULL, BACK_OFF);
}
