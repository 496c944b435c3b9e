#include "faults.h"

#include <errno.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>

fault_plan faults;

static bool fails(void) {
    if (faults.countdown == 0 || --faults.countdown > 0)
        return false;
    errno = ENOMEM;
    return true;
}

static bool accept_fails(void) {
    faults.accepts++;
    if (faults.accept_failures == 0)
        return fails();
    faults.accept_failures--;
    errno = faults.accept_error;
    return true;
}

static bool watch_fails(int operation) {
    if (operation == EPOLL_CTL_DEL)
        return false;
    if (!faults.refuses_watches)
        return fails();
    errno = ENOSPC;
    return true;
}

#define WRAP(type, name, parameters, arguments, failing)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return (failing) ? -1 : __real_##name arguments;                                           \
    }

WRAP(int, accept4, (int a, void *b, void *c, int d), (a, b, c, d), accept_fails())
WRAP(int, bind, (int a, void *b, socklen_t c), (a, b, c), fails())
WRAP(int, connect, (int a, void *b, socklen_t c), (a, b, c), fails())
WRAP(int, epoll_ctl, (int a, int b, int c, void *d), (a, b, c, d), watch_fails(b))
WRAP(int, fcntl, (int a, int b, long c), (a, b, c), fails())
WRAP(int, getsockname, (int a, void *b, void *c), (a, b, c), fails())
WRAP(int, getsockopt, (int a, int b, int c, void *d, void *e), (a, b, c, d, e), fails())
WRAP(int, listen, (int a, int b), (a, b), fails())
WRAP(int, lstat, (void *a, void *b), (a, b), fails())
WRAP(ssize_t, recvmsg, (int a, void *b, int c), (a, b, c), fails())
WRAP(ssize_t, sendmsg, (int a, void *b, int c), (a, b, c), fails())
WRAP(int, setsockopt, (int a, int b, int c, void *d, socklen_t e), (a, b, c, d, e), fails())
WRAP(int, socket, (int a, int b, int c), (a, b, c), fails())
WRAP(int, socketpair, (int a, int b, int c, void *d), (a, b, c, d), fails())

int __real_weft__sim_accept(void *listener, void *out);

int __wrap_weft__sim_accept(void *listener, void *out) {
    return accept_fails() ? -errno : __real_weft__sim_accept(listener, out);
}

void *__real_malloc(size_t size);

void *__wrap_malloc(size_t size) {
    return fails() ? NULL : __real_malloc(size);
}
