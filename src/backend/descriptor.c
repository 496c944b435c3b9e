/* Waiting for descriptors that other code owns. */
#include <weft/descriptor.h>

#include "backend/watch.h"
#include "sync/select.h"
#include <poll.h>

/* Returns 0 if `fd` is ready, -EAGAIN if not, or -EBADF. Asking first also settles regular files,
 * which each back end treats in its own way. */
static int check(int fd, weft__direction direction) {
    struct pollfd question = {.fd = fd, .events = direction == WEFT__INPUT ? POLLIN : POLLOUT};
    if (poll(&question, 1, 0) <= 0)
        return fd < 0 ? -EBADF : -EAGAIN;
    return question.revents & POLLNVAL ? -EBADF : 0;
}

static int wait_for(int fd, weft__direction direction) {
    int result = weft__cancelled() ? -ECANCELED : check(fd, direction);
    if (result == -EAGAIN)
        result = weft__descriptor_wait(fd, direction);
    return weft__suspended() ? 0 : weft__finish(result);
}

WEFT_FRAME(int, weft_wait_readable) {
    int fd;
};

int weft_wait_readable(int fd) {
    return weft__must_stop() ? WEFT_START(weft_wait_readable, fd) : wait_for(fd, WEFT__INPUT);
}

WEFT__RETRY(weft_wait_readable, wait_for(f->fd, WEFT__INPUT))

WEFT_FRAME(int, weft_wait_writable) {
    int fd;
};

int weft_wait_writable(int fd) {
    return weft__must_stop() ? WEFT_START(weft_wait_writable, fd) : wait_for(fd, WEFT__OUTPUT);
}

WEFT__RETRY(weft_wait_writable, wait_for(f->fd, WEFT__OUTPUT))

static weft__direction direction_of(const weft__arm *arm) {
    return *(const weft__direction *)arm->object;
}

static int check_arm(const weft__arm *arm) {
    return check(arm->fd, direction_of(arm));
}

static bool is_ready(const weft__arm *arm) {
    return check_arm(arm) != -EAGAIN;
}

static int enlist(weft__arm *arm, weft_loop *loop) {
    return weft__descriptor_watch(loop, arm->fd, direction_of(arm), &arm->waiter);
}

static void withdraw(weft__arm *arm, weft_loop *loop) {
    weft__watcher_left(loop, arm->fd);
}

static weft_arm new_arm(int fd, weft__direction direction) {
    static const weft__arm_kind kind = {
        .is_ready = is_ready, .perform = check_arm, .enlist = enlist, .withdraw = withdraw};
    static weft__direction directions[] = {WEFT__INPUT, WEFT__OUTPUT};
    return weft__arm_wrap(
        (weft__arm){.kind = fd < 0 ? NULL : &kind, .object = &directions[direction], .fd = fd});
}

weft_arm weft_on_readable(int fd) {
    return new_arm(fd, WEFT__INPUT);
}

weft_arm weft_on_writable(int fd) {
    return new_arm(fd, WEFT__OUTPUT);
}
