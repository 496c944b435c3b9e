#include "spy.h"

#include <errno.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/socket.h>

spy_state spy;
static epoll_data_t newest_registration;

int __real_accept4(int fd, struct sockaddr *address, socklen_t *size, int flags);
int __real_epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event);
int __real_epoll_wait(int epoll, struct epoll_event *events, int capacity, int timeout);
void *__real_malloc(size_t size);
ssize_t __real_recv(int fd, void *buffer, size_t size, int flags);
ssize_t __real_send(int fd, const void *buffer, size_t size, int flags);
int __real_socket(int family, int type, int protocol);
long __real_syscall(long number, ...);
void *__real_weft__frame_new(const void *site);

void spy_fail(spy_call *call, int failures, int error) {
    call->failures = failures;
    call->error = error;
}

static bool fails(spy_call *call) {
    call->count++;
    if (call->failures == 0)
        return false;
    call->failures--;
    errno = call->error;
    return true;
}

static long count_poll(long events) {
    spy.polls++;
    if (events > 0)
        spy.events += (int)events;
    return events;
}

int __wrap_accept4(int fd, struct sockaddr *address, socklen_t *size, int flags) {
    int accepted = fails(&spy.accept) ? -1 : __real_accept4(fd, address, size, flags);
    if (accepted >= 0)
        spy.last_accepted = accepted;
    return accepted;
}

int __wrap_epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event) {
    if (operation != EPOLL_CTL_DEL && fails(&spy.registration))
        return -1;
    if (operation == EPOLL_CTL_ADD)
        newest_registration = event->data;
    return __real_epoll_ctl(epoll, operation, fd, event);
}

int __wrap_epoll_wait(int epoll, struct epoll_event *events, int capacity, int timeout) {
    if (spy.cries_wolf) {
        spy.cries_wolf = false;
        events[0] = (struct epoll_event){.events = EPOLLOUT, .data = newest_registration};
        return 1;
    }
    return (int)count_poll(__real_epoll_wait(epoll, events, capacity, timeout));
}

void *__wrap_malloc(size_t size) {
    return fails(&spy.malloc) ? NULL : __real_malloc(size);
}

ssize_t __wrap_recv(int fd, void *buffer, size_t size, int flags) {
    return fails(&spy.recv) ? -1 : __real_recv(fd, buffer, size, flags);
}

ssize_t __wrap_send(int fd, const void *buffer, size_t size, int flags) {
    if (spy.trickles)
        return 1;
    return fails(&spy.send) ? -1 : __real_send(fd, buffer, size, flags);
}

int __wrap_socket(int family, int type, int protocol) {
    spy.last_socket = __real_socket(family, type, protocol);
    return spy.last_socket;
}

/* The library's only raw system call is epoll_pwait2. */
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
    return fails(&spy.precise_wait) ? -1 : count_poll(__real_syscall(number, a, b, c, d, e, f));
}

void *__wrap_weft__frame_new(const void *site) {
    spy.frames++;
    return __real_weft__frame_new(site);
}
