/* The process's signal handler, and the inboxes that it fills. Any thread may call these. */
#ifndef WEFT_OS_SIGNAL_HANDLER_H
#define WEFT_OS_SIGNAL_HANDLER_H

#include "os/os.h"
#include <stdatomic.h>
#include <sys/types.h>

/* Above every signal's number. NSIG is not: on FreeBSD it leaves out the real-time signals. */
enum {
    WEFT__SIGNAL_LIMIT = 129
};

/* Starts zeroed but for `wakeup`, which must be open. */
typedef struct weft__signal_inbox {
    _Atomic(struct weft__signal_inbox *) next;
    /* The process in which the inbox joined. */
    pid_t process;
    /* Only wakes the loop. `arrived` carries the signals, so wake-ups that merge lose none. */
    weft__wakeup wakeup;
    atomic_bool wanted[WEFT__SIGNAL_LIMIT];
    atomic_bool arrived[WEFT__SIGNAL_LIMIT];
} weft__signal_inbox;

void weft__signal_inbox_join(weft__signal_inbox *inbox);

/* Whether `inbox` is a copy that came through a fork. Such a copy can only leave. */
bool weft__signal_inbox_is_inherited(const weft__signal_inbox *inbox);

bool weft__signal_can_be_awaited(int number);

/* For a signal that can be awaited. Returns 0, or the error of `sigaction`. */
int weft__signal_inbox_want(weft__signal_inbox *inbox, int number);

/* On return, no handler on any thread is using `inbox` or will. */
void weft__signal_inbox_leave(weft__signal_inbox *inbox);

#endif
