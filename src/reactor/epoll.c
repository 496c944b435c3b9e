/* The epoll back end. A handle is registered once, edge-triggered, for both directions. */
#include "reactor/readiness.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <weft/time.h>

enum {
    /* Each event may cost a system call, so this bounds how long one poll keeps timers waiting. */
    BATCH = 256,
    LONGEST_WAIT_SECONDS = 24 * 60 * 60,
};

typedef struct epoll_reactor {
    weft__reactor base;
    const weft__bell *bell;
    int fd;
    bool milliseconds_only;
    struct epoll_event events[BATCH];
} epoll_reactor;

/* It goes round the C library, whose wrapper is younger still than the call (Linux 5.11). */
static int wait_nanoseconds(epoll_reactor *self, int64_t timeout) {
#ifdef SYS_epoll_pwait2
    const struct {
        int64_t seconds;
        int64_t nanoseconds;
    } wait = {timeout / WEFT_SEC(1), timeout % WEFT_SEC(1)};
    long count =
        syscall(SYS_epoll_pwait2, (long)self->fd, self->events, (long)BATCH, &wait, NULL, 0L);
    return count < 0 ? -errno : (int)count;
#else
    (void)self;
    (void)timeout;
    return -ENOSYS;
#endif
}

static int wait_for_events(epoll_reactor *self, int64_t timeout) {
    if (timeout > WEFT_SEC(LONGEST_WAIT_SECONDS))
        timeout = WEFT_SEC(LONGEST_WAIT_SECONDS);
    if (timeout > 0 && !self->milliseconds_only) {
        int count = wait_nanoseconds(self, timeout);
        /* Some sandboxes answer a call that they do not know with EPERM. */
        if (count != -ENOSYS && count != -EPERM)
            return count;
        self->milliseconds_only = true;
    }
    /* Rounding down would spin through the last millisecond. */
    int milliseconds = (int)((timeout + WEFT_MS(1) - 1) / WEFT_MS(1));
    int count = epoll_wait(self->fd, self->events, BATCH, milliseconds);
    return count < 0 ? -errno : count;
}

static void report(weft__handle *handle, uint32_t events) {
    if (events & (EPOLLIN | EPOLLRDHUP | EPOLLHUP | EPOLLERR))
        weft__readiness_report(handle, WEFT__INPUT);
    if (events & (EPOLLOUT | EPOLLHUP | EPOLLERR))
        weft__readiness_report(handle, WEFT__OUTPUT);
}

/* No task runs until the batch is done, and a handle is deregistered before it is freed. So the
 * pointer in an event is never stale, whatever has become of descriptor numbers. */
static void poll_events(weft__poller *poller, int64_t timeout) {
    epoll_reactor *self = (epoll_reactor *)poller;
    int count = wait_for_events(self, timeout);
    if (count < 0 && count != -EINTR)
        weft__port_fatal("epoll_wait", "the loop's descriptor is unusable: ", weft_strerror(count));
    for (int i = 0; i < count; i++) {
        if (self->events[i].data.ptr)
            report(self->events[i].data.ptr, self->events[i].events);
        else
            weft__port_bell_silence(self->bell);
    }
}

static int watch(const epoll_reactor *self, int fd, uint32_t events, weft__handle *handle) {
    struct epoll_event event = {.events = events, .data.ptr = handle};
    return epoll_ctl(self->fd, EPOLL_CTL_ADD, fd, &event) < 0 ? -errno : 0;
}

/* Adding reports what is ready already, so nothing that came since the attempt is missed. */
static int attach(weft__reactor *reactor, weft__handle *handle) {
    return watch((epoll_reactor *)reactor, handle->fd, EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET,
                 handle);
}

static void detach(weft__reactor *reactor, weft__handle *handle) {
    epoll_ctl(((epoll_reactor *)reactor)->fd, EPOLL_CTL_DEL, handle->fd, NULL);
}

static void free_epoll(weft__reactor *reactor) {
    epoll_reactor *self = (epoll_reactor *)reactor;
    if (self->fd >= 0)
        close(self->fd);
    free(self);
}

static int open_epoll(weft__reactor **out, const weft__bell *bell) {
    epoll_reactor *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    self->base.poller.poll = poll_events;
    self->bell = bell;
    self->fd = epoll_create1(EPOLL_CLOEXEC);
    int error = self->fd < 0 ? -errno : watch(self, bell->read_end, EPOLLIN, NULL);
    if (error < 0) {
        free_epoll(&self->base);
        return error == -ENOSYS ? -ENOTSUP : error;
    }
    *out = &self->base;
    return 0;
}

const weft__backend weft__epoll = {
    .name = "epoll",
    .open = open_epoll,
    .free = free_epoll,
    .attach = attach,
    .detach = detach,
    .attempt = weft__readiness_attempt,
    .submit = weft__readiness_submit,
    .cancel = weft__readiness_cancel,
};
