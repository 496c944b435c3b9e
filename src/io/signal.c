/* Sets of signals: the side that tasks see. */
#include <weft/signal.h>

#include "core/lifetime.h"
#include "core/select.h"
#include "io/signal_handler.h"
#include "reactor/watch.h"
#include <stdarg.h>
#include <stdlib.h>

struct weft_signals {
    weft__signal_inbox inbox;
    /* For the reading end of the inbox's bell. */
    weft__handle handle;
    weft__lifetime lifetime;
    int last_taken;
};

static bool can_be_awaited(int number) {
    switch (number) {
    case SIGABRT:
    case SIGBUS:
    case SIGFPE:
    case SIGILL:
    case SIGKILL:
    case SIGSEGV:
    case SIGSTOP:
    case SIGSYS:
    case SIGTRAP:
        return false;
    default:
        return number > 0 && number < WEFT__SIGNAL_LIMIT;
    }
}

int weft_signals_add(weft_signals *set, int number) {
    return can_be_awaited(number) ? weft__signal_inbox_want(&set->inbox, number) : -EINVAL;
}

int weft__signals_open(weft_signals **out, ...) {
    *out = NULL;
    weft_signals *set = calloc(1, sizeof *set);
    int error = set ? weft__port_bell_open(&set->inbox.bell) : -ENOMEM;
    if (error < 0) {
        free(set);
        return error;
    }
    set->handle.fd = set->inbox.bell.read_end;
    weft__signal_inbox_join(&set->inbox);

    va_list numbers;
    va_start(numbers, out);
    for (int number; error == 0 && (number = va_arg(numbers, int)) != WEFT__NO_MORE_SIGNALS;)
        error = weft_signals_add(set, number);
    va_end(numbers);
    if (error < 0)
        weft_signals_close(set);
    else
        *out = set;
    return error;
}

void weft_signals_close(weft_signals *set) {
    if (!set)
        return;
    weft__signal_inbox_leave(&set->inbox);
    weft__handle_release(&set->handle);
    weft__port_bell_close(&set->inbox.bell);
    if (weft__lifetime_close(&set->lifetime))
        free(set);
}

/* The signal whose turn it is, or 0. Starting after the last keeps a flood from hiding others. */
static int next_arrived(const weft_signals *set) {
    for (int i = 1; i <= WEFT__SIGNAL_LIMIT; i++) {
        int number = (set->last_taken + i) % WEFT__SIGNAL_LIMIT;
        if (set->inbox.arrived[number])
            return number;
    }
    return 0;
}

/* Returns a signal's number, or -EAGAIN. */
static int take(weft_signals *set) {
    weft__port_bell_silence(&set->inbox.bell);
    int number = next_arrived(set);
    if (number == 0)
        return -EAGAIN;
    set->inbox.arrived[number] = false;
    set->last_taken = number;
    /* The silenced ring may have been another waiter's too. */
    if (next_arrived(set) != 0)
        weft__port_bell_ring(&set->inbox.bell);
    return number;
}

WEFT_FRAME(int, weft_signals_next) {
    weft_signals *set;
};

int weft_signals_next(weft_signals *set) {
    return WEFT_START(weft_signals_next, set);
}

WEFT_BEGIN(weft_signals_next, f)
    int result;
    weft__call_begin(&f->set->lifetime);
    /* Giving way comes first, so that no close can fall between taking a signal and returning. */
    WEFT_AWAIT(weft__finish(0));
    result = weft__loop_wait_error();
    while (result == 0 && !f->set->lifetime.closed) {
        result = take(f->set);
        if (result == -EAGAIN)
            WEFT_AWAIT_TO(result, weft__handle_wait(&f->set->handle, WEFT__INPUT));
    }
    if (f->set->lifetime.closed)
        result = -EBADF;
    if (weft__call_end(&f->set->lifetime))
        free(f->set);
    WEFT_RETURN(result);
WEFT_END

static bool has_arrived(const weft__arm *arm) {
    return next_arrived(arm->object) != 0;
}

static int take_for_arm(const weft__arm *arm) {
    int number = take(arm->object);
    if (number < 0)
        return number;
    if (arm->extra)
        *(int *)arm->extra = number;
    return 0;
}

static int enlist(weft__arm *arm, weft_loop *loop) {
    weft_signals *set = arm->object;
    return weft__handle_watch(loop, &set->handle, WEFT__INPUT, &arm->waiter);
}

static void withdraw(weft__arm *arm, weft_loop *loop) {
    weft__watcher_left(loop, arm->fd);
}

weft_arm weft_on_signal(weft_signals *set, int *number) {
    static const weft__arm_kind kind = {
        .is_ready = has_arrived, .perform = take_for_arm, .enlist = enlist, .withdraw = withdraw};
    if (!set)
        return weft__arm_wrap((weft__arm){0});
    return weft__arm_wrap(
        (weft__arm){.kind = &kind, .object = set, .fd = set->handle.fd, .extra = number});
}
