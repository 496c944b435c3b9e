/*
 * Each child gets a small thread that waits for it and then ends. That needs no SIGCHLD handler,
 * descriptor or polling. And if other code reaps the child, the wait fails at once, so it cannot
 * take the status of a later child with the same ID.
 */
#include "os/posix/child_reaper.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>

enum {
    SMALL_STACK = 128 * 1024
};

typedef struct overdue_child {
    struct overdue_child *next;
    pid_t pid;
} overdue_child;

/* The children that got no thread. The list is lock-free, since a fork could leave a lock held. */
static _Atomic(overdue_child *) overdue;

static void *reap(void *pid) {
    while (waitpid((pid_t)(intptr_t)pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    weft__reap_overdue();
    return NULL;
}

/* A `stack_size` of 0 means the default. */
static int create_reaper(pid_t pid, size_t stack_size) {
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error != 0)
        return -error;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (stack_size > 0)
        pthread_attr_setstacksize(&attributes, stack_size);
    pthread_t thread;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    error = pthread_create(&thread, &attributes, reap, (void *)(intptr_t)pid);
    pthread_attr_destroy(&attributes);
    return -error;
}

static bool start_reaper(pid_t pid) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = create_reaper(pid, SMALL_STACK);
    /* glibc takes the thread-local variables out of the stack, which may then be too small. */
    if (error == -EINVAL)
        error = create_reaper(pid, 0);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error == 0;
}

static void postpone(overdue_child *child) {
    child->next = overdue;
    while (!atomic_compare_exchange_weak(&overdue, &child->next, child))
        continue;
}

void weft__reap_later(pid_t pid) {
    overdue_child *child = start_reaper(pid) ? NULL : malloc(sizeof *child);
    if (!child)
        return;
    child->pid = pid;
    postpone(child);
}

void weft__reap_overdue(void) {
    overdue_child *next = atomic_exchange(&overdue, NULL);
    while (next) {
        overdue_child *child = next;
        next = child->next;
        if (waitpid(child->pid, NULL, WNOHANG) != 0 || start_reaper(child->pid))
            free(child);
        else
            postpone(child);
    }
}
