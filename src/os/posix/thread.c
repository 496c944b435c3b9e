#include "os/thread.h"

#include <sched.h>
#include <sys/resource.h>
#include <time.h>
#include <weft/time.h>

enum {
    /* musl's default is 128 KiB and that of macOS 512 KiB, too little for other people's code. */
    SMALLEST_STACK = 2 * 1024 * 1024
};

/* A thread raises these itself, and if they were blocked no crash handler would get to run. */
static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

void weft__thread_program_mask(sigset_t *mask) {
    pthread_sigmask(SIG_BLOCK, NULL, mask);
}

int weft__thread_start(pthread_t *thread, void *(*function)(void *), void *argument) {
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error != 0)
        return -error;
    size_t stack = 0;
    pthread_attr_getstacksize(&attributes, &stack);
    if (stack < SMALLEST_STACK)
        pthread_attr_setstacksize(&attributes, SMALLEST_STACK);

    /* The thread inherits the mask, so there is no moment at which a signal could reach it. */
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    error = pthread_create(thread, &attributes, function, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return -error;
}

void weft__thread_set_mask(const sigset_t *mask, sigset_t *previous) {
    pthread_sigmask(SIG_SETMASK, mask, previous);
}

void weft__thread_yield(void) {
    sched_yield();
}

weft__thread_id weft__thread_self(void) {
    return pthread_self();
}

void weft__thread_detach(weft__thread_id thread) {
    pthread_detach(thread);
}

void weft__thread_join(weft__thread_id thread) {
    pthread_join(thread, NULL);
}

void weft__os_lock_take(weft__os_lock *lock) {
    pthread_mutex_lock(lock);
}

void weft__os_lock_drop(weft__os_lock *lock) {
    pthread_mutex_unlock(lock);
}

void weft__os_lock_destroy(weft__os_lock *lock) {
    pthread_mutex_destroy(lock);
}

static pthread_mutex_t process_lock = PTHREAD_MUTEX_INITIALIZER;

static void keep_lock_usable_after_fork(void) {
    pthread_atfork(weft__process_lock_take, weft__process_lock_drop, weft__process_lock_drop);
}

void weft__process_lock_take(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, keep_lock_usable_after_fork);
    pthread_mutex_lock(&process_lock);
}

void weft__process_lock_drop(void) {
    pthread_mutex_unlock(&process_lock);
}

void weft__condition_wait(weft__condition *condition, weft__os_lock *lock) {
    pthread_cond_wait(condition, lock);
}

void weft__condition_signal(weft__condition *condition) {
    pthread_cond_signal(condition);
}

void weft__condition_broadcast(weft__condition *condition) {
    pthread_cond_broadcast(condition);
}

void weft__condition_destroy(weft__condition *condition) {
    pthread_cond_destroy(condition);
}

/* The deadline is on the wall clock, the only one that macOS offers for this. */
void weft__condition_wait_while(pthread_cond_t *condition, pthread_mutex_t *lock, const bool *flag,
                                int64_t duration) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    int64_t nanoseconds = deadline.tv_nsec + duration;
    deadline.tv_sec += (time_t)(nanoseconds / WEFT_SEC(1));
    deadline.tv_nsec = (long)(nanoseconds % WEFT_SEC(1));
    for (int error = 0; *flag && error == 0;)
        error = pthread_cond_timedwait(condition, lock, &deadline);
}

size_t weft__os_descriptor_limit(void) {
    struct rlimit limit;
    bool is_known = getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < INT32_MAX;
    return is_known ? (size_t)limit.rlim_cur : SIZE_MAX;
}
