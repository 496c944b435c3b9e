#include "os/signal_handler.h"

#include "os/thread.h"
#include <errno.h>
#include <signal.h>
#include <unistd.h>
#include <weft/time.h>

/* The process lock orders the changes to everything below. The handler reads without it. */
static _Atomic(weft__signal_inbox *) inboxes;
/* The process that `inboxes` belong to. */
static _Atomic pid_t owner;
static bool installed[WEFT__SIGNAL_LIMIT];
static struct sigaction earlier[WEFT__SIGNAL_LIMIT];

/* Handlers under way, counted by the phase in which they began. With a single count, a flood on
 * several threads could keep it from ever being zero. */
static atomic_uint handlers[2];
static atomic_uint phase;

static void deliver(int number) {
    atomic_uint *count = &handlers[phase % 2];
    ++*count;
    for (weft__signal_inbox *inbox = inboxes; inbox; inbox = inbox->next) {
        if (inbox->wanted[number] && !atomic_exchange(&inbox->arrived[number], true))
            weft__wakeup_signal(&inbox->wakeup);
    }
    --*count;
}

static void handle(int number) {
    int saved = errno;
    /* A forked child shares the wake-up descriptors, and must not swallow its own signals. */
    if (getpid() == owner)
        deliver(number);
    else if (sigaction(number, &earlier[number], NULL) == 0)
        raise(number);
    errno = saved;
}

static void wait_for_handlers(void) {
    static const weft__wakeup no_wakeup;
    for (int i = 0; i < 2; i++) {
        const atomic_uint *count = &handlers[phase++ % 2];
        while (*count > 0)
            weft__os_idle(&no_wakeup, WEFT_US(1));
    }
}

static bool is_wanted(int number) {
    for (const weft__signal_inbox *inbox = inboxes; inbox; inbox = inbox->next) {
        if (inbox->wanted[number])
            return true;
    }
    return false;
}

static void restore_unwanted(void) {
    for (int number = 1; number < WEFT__SIGNAL_LIMIT; number++) {
        if (!installed[number] || is_wanted(number))
            continue;
        /* A forked child may have set a handler of its own, which stays. */
        struct sigaction current = {.sa_handler = handle};
        sigaction(number, NULL, &current);
        installed[number] =
            current.sa_handler == handle && sigaction(number, &earlier[number], NULL) < 0;
    }
}

/* After a fork, the inboxes and the handlers under way are the parent's. */
static void become_owner(void) {
    inboxes = NULL;
    restore_unwanted();
    handlers[0] = 0;
    handlers[1] = 0;
    owner = getpid();
}

bool weft__signal_inbox_is_inherited(const weft__signal_inbox *inbox) {
    return inbox->process != getpid();
}

void weft__signal_inbox_join(weft__signal_inbox *inbox) {
    weft__process_lock_take();
    if (owner != getpid())
        become_owner();
    inbox->process = owner;
    inbox->next = inboxes;
    inboxes = inbox;
    weft__process_lock_drop();
}

static int install(int number) {
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
    /* Another handler on top of this one might jump out, and leave `handlers` raised for ever. */
    sigfillset(&action.sa_mask);
    /* Two calls, so that a child forked in between has the earlier disposition to go back to. */
    if (sigaction(number, NULL, &earlier[number]) < 0 || sigaction(number, &action, NULL) < 0)
        return -errno;
    installed[number] = true;
    return 0;
}

bool weft__signal_can_be_awaited(int number) {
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

int weft__signal_inbox_want(weft__signal_inbox *inbox, int number) {
    weft__process_lock_take();
    inbox->wanted[number] = true;
    int error = installed[number] ? 0 : install(number);
    inbox->wanted[number] = error == 0;
    weft__process_lock_drop();
    return error;
}

void weft__signal_inbox_leave(weft__signal_inbox *inbox) {
    weft__process_lock_take();
    _Atomic(weft__signal_inbox *) *link = &inboxes;
    while (*link && *link != inbox)
        link = &atomic_load(link)->next;
    if (*link)
        *link = inbox->next;
    restore_unwanted();
    if (owner == getpid())
        wait_for_handlers();
    weft__process_lock_drop();
}
