/* A pipe has no MSG_NOSIGNAL, and the signal's disposition is the application's. */
#include "backend/posix/sigpipe.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

static ssize_t plain_write(int fd, const void *buffer, size_t size) {
    ssize_t count = write(fd, buffer, size);
    return count < 0 ? -errno : count;
}

#ifdef __APPLE__
/* The signal would go to the process, where another thread could take it, so a mask is no help. */
ssize_t weft__write_without_sigpipe(int fd, const void *buffer, size_t size) {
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

ssize_t weft__write_without_sigpipe(int fd, const void *buffer, size_t size) {
    sigset_t sigpipe;
    sigset_t previous;
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe, &previous);
    bool was_blocked = sigismember(&previous, SIGPIPE);
    bool was_pending = was_blocked && is_pending();

    ssize_t result = plain_write(fd, buffer, size);
    if (result == -EPIPE) {
        while (sigtimedwait(&sigpipe, NULL, &(struct timespec){0}) < 0 && errno == EINTR)
            continue;
        /* Ours merges with one that is pending for the thread, but not with the process's. */
        if (was_pending && !is_pending())
            raise(SIGPIPE);
    }
    if (!was_blocked)
        pthread_sigmask(SIG_UNBLOCK, &sigpipe, NULL);
    return result;
}
#endif
