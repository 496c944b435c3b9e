#include "faults.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <weft/error.h>

enum {
    DESCRIPTOR_LIMIT = 1024
};

static const char *chosen_call;
static atomic_long calls_left;
static FILE *log_file;
static int descriptors_at_start;
static atomic_bool is_eventfd[DESCRIPTOR_LIMIT];

static void note(const char *kind, const char *detail) {
    fprintf(log_file, "%s %s\n", kind, detail);
    fflush(log_file);
}

bool is_to_fail(const char *call) {
    if (!chosen_call) {
        note("called", call);
        return false;
    }
    if (strcmp(call, chosen_call) != 0 || --calls_left != 0)
        return false;
    note("failed", call);
    return true;
}

static bool fails_with(const char *call, int error) {
    bool fails = is_to_fail(call);
    if (fails)
        errno = error;
    return fails;
}

/* Every one of these calls takes at most six words and gives one, so they share a signature. */
#define WRAP(name, fails, result)                                                                  \
    long __real_##name(long, long, long, long, long, long) __attribute__((weak));                  \
    long __wrap_##name(long a, long b, long c, long d, long e, long f) {                           \
        return (fails) ? (result) : __real_##name(a, b, c, d, e, f);                               \
    }
#define SYSTEM(name, error) WRAP(name, fails_with(#name, error), -1)
#define POINTER(name, error) WRAP(name, fails_with(#name, error), 0)
#define RETURNS(name, error) WRAP(name, is_to_fail(#name), error)
#define SPECIAL(name, error) static const int name##_error = error;
#include "calls.def"

/* Taking a registration back cannot fail, nor can the use of an eventfd. */
WRAP(epoll_ctl, (int)b != EPOLL_CTL_DEL && fails_with("epoll_ctl", epoll_ctl_error), -1)
/* Only a wait, which has no changes. */
WRAP(kevent, (int)c == 0 && fails_with("kevent", kevent_error), -1)
WRAP(read, !is_eventfd[(int)a] && fails_with("read", read_error), -1)
WRAP(write, !is_eventfd[(int)a] && fails_with("write", write_error), -1)

int __real_eventfd(unsigned count, int flags);
int __real_close(int fd);

int __wrap_eventfd(unsigned count, int flags) {
    int fd = fails_with("eventfd", eventfd_error) ? -1 : __real_eventfd(count, flags);
    if (fd >= 0)
        is_eventfd[fd] = true;
    return fd;
}

/* A close that fails has closed the descriptor all the same. */
int __wrap_close(int fd) {
    is_eventfd[fd] = false;
    if (__real_close(fd) < 0) {
        note("problem", "a descriptor that was not open was closed");
        return -1;
    }
    return fails_with("close", close_error) ? -1 : 0;
}

static int count_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd < DESCRIPTOR_LIMIT; fd++)
        count += __real_fcntl(fd, F_GETFD, 0, 0, 0, 0) >= 0;
    return count;
}

/* It returns, so the allocation is made again. */
static void note_lack_of_memory(size_t size) {
    (void)size;
    note("called", "handler");
}

__attribute__((constructor)) static void start(void) {
    log_file = fopen(getenv("FAULT_LOG"), "ae");
    chosen_call = getenv("FAULT_CALL");
    const char *number = getenv("FAULT_NUMBER");
    calls_left = number ? strtol(number, NULL, 10) : 1;
    descriptors_at_start = count_descriptors();
    weft_set_memory_handler(note_lack_of_memory);
    /* The signal that stops a server may come just after it has given up by itself. */
    signal(SIGINT, SIG_IGN);
}

__attribute__((destructor)) static void end(void) {
    if (count_descriptors() != descriptors_at_start)
        note("problem", "a descriptor was left open");
    note("ended", "normally");
}
