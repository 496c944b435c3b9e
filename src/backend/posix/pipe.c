#include "backend/posix/pipe.h"

#include "backend/posix/calls.h"
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
    /* A device such as /dev/urandom never has to wait, and would keep the thread for any size. */
    LARGEST_TRANSFER = 1024 * 1024,
    /* The unit in which Linux gives a terminal room. */
    TERMINAL_ROOM = 256,
};

static ssize_t plain_write(int fd, const void *buffer, size_t size) {
    ssize_t count = write(fd, buffer, size);
    return count < 0 ? -errno : count;
}

/* A pipe has no MSG_NOSIGNAL, and the signal's disposition is the application's. */
#ifdef __APPLE__
/* The signal would go to the process, where another thread could take it, so a mask is no help. */
static ssize_t write_without_sigpipe(int fd, const void *buffer, size_t size) {
    bool raises = fcntl(fd, F_GETNOSIGPIPE) == 0;
    if (raises)
        fcntl(fd, F_SETNOSIGPIPE, 1);
    ssize_t result = plain_write(fd, buffer, size);
    if (raises)
        fcntl(fd, F_SETNOSIGPIPE, 0);
    return result;
}
#else
static bool is_pending(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE);
}

static sigset_t only_sigpipe(void) {
    sigset_t sigpipe;
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    return sigpipe;
}

weft__sigpipe_hold weft__hold_sigpipe(void) {
    sigset_t sigpipe = only_sigpipe();
    sigset_t previous;
    pthread_sigmask(SIG_BLOCK, &sigpipe, &previous);
    bool was_blocked = sigismember(&previous, SIGPIPE);
    return (weft__sigpipe_hold){was_blocked, was_blocked && is_pending()};
}

bool weft__release_sigpipe(weft__sigpipe_hold hold, bool may_be_raised) {
    sigset_t sigpipe = only_sigpipe();
    int taken = -1;
    if (may_be_raised) {
        while ((taken = sigtimedwait(&sigpipe, NULL, &(struct timespec){0})) < 0 && errno == EINTR)
            continue;
        /* Our SIGPIPE merges with one pending for the thread, but not for the process. */
        if (hold.was_pending && !is_pending())
            raise(SIGPIPE);
    }
    if (!hold.was_blocked)
        pthread_sigmask(SIG_UNBLOCK, &sigpipe, NULL);
    return taken == SIGPIPE;
}

static ssize_t write_without_sigpipe(int fd, const void *buffer, size_t size) {
    weft__sigpipe_hold hold = weft__hold_sigpipe();
    ssize_t result = plain_write(fd, buffer, size);
    weft__release_sigpipe(hold, result == -EPIPE);
    return result;
}
#endif

static size_t at_most(size_t size, size_t limit) {
    return size < limit ? size : limit;
}

static bool has_hung_up(const weft__handle *pipe) {
    return (pipe->traits & WEFT__IS_TERMINAL) && (weft__poll_now(pipe->fd, WEFT__OUTPUT) & POLLHUP);
}

/* How much a descriptor that has polled as ready takes without blocking. A terminal may expand a
 * control character, and then needs room for it apart from what came before. */
static size_t safe_size(const weft__handle *pipe, const unsigned char *bytes, size_t size) {
    int flags = pipe->traits & WEFT__IS_SHARED ? fcntl(pipe->fd, F_GETFL) : O_NONBLOCK;
    if (flags >= 0 && (flags & O_NONBLOCK))
        return at_most(size, LARGEST_TRANSFER);
    if (!(pipe->traits & WEFT__IS_TERMINAL))
        return at_most(size, PIPE_BUF);
    size_t plain = 0;
    while (plain < at_most(size, TERMINAL_ROOM) && bytes[plain] >= ' ')
        plain++;
    return plain > 0 ? plain : 1;
}

int weft__pipe_attempt(const weft__op *op) {
    const weft__handle *pipe = op->handle;
    bool reads = op->kind == WEFT__READ;
    /* The system's own -EBADF would tell the caller that the stream is gone. */
    if (!(pipe->traits & (reads ? WEFT__READS : WEFT__WRITES)))
        return -ENOTSUP;
    /* A master whose slave has gone takes bytes until it is full, and then polls as ready still. */
    if (!reads && (pipe->is_shut || has_hung_up(pipe)))
        return -EPIPE;
    if ((pipe->traits & WEFT__MAY_BLOCK) && !weft__poll_now(pipe->fd, weft__op_direction(op)))
        return -EAGAIN;
    ssize_t count;
    if (!reads)
        count = write_without_sigpipe(pipe->fd, op->from, safe_size(pipe, op->from, op->size));
    else if ((count = read(pipe->fd, op->into, at_most(op->size, LARGEST_TRANSFER))) < 0)
        count = -errno;
    if (count == -EIO && has_hung_up(pipe))
        return reads ? 0 : -EPIPE;
    return (int)count;
}

/* Only a close shows the reader the end. A two-way pipe stays open, or it would lose its input. */
int weft__pipe_shutdown(weft__handle *pipe) {
    if (!(pipe->traits & WEFT__WRITES))
        return -ENOTSUP;
    bool closes = !(pipe->traits & (WEFT__READS | WEFT__IS_TERMINAL)) && !pipe->is_shut;
    if (closes && (pipe->traits & WEFT__IS_STANDARD)) {
        /* What stdio holds was written before the end. */
        fflush(pipe->standard_fd == STDERR_FILENO ? stderr : stdout);
        int error = weft__replace_with_nothing(pipe->standard_fd, false);
        if (error < 0)
            return error;
    }
    pipe->is_shut = true;
    if (closes)
        weft__handle_close(pipe);
    return 0;
}
