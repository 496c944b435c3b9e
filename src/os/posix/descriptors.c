#include "os/posix/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static int result_of(int returned) {
    return returned < 0 ? -errno : returned;
}

/* Returns `error`, and closes both ends if it is negative. */
static int keep_unless(int error, const int ends[2]) {
    if (error < 0) {
        close(ends[0]);
        close(ends[1]);
    }
    return error;
}

int weft__set_nonblocking(int fd, bool nonblocking) {
    int on = nonblocking;
    return result_of(ioctl(fd, FIONBIO, &on));
}

#ifdef __APPLE__
static int mark(int fd, bool nonblocking) {
    if (fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
        return -errno;
    return nonblocking ? weft__set_nonblocking(fd, true) : 0;
}

static int marked_socket(int fd) {
    if (fd < 0)
        return -errno;
    int error = mark(fd, true);
    if (error < 0)
        close(fd);
    return error < 0 ? error : fd;
}

static int mark_pair(const int ends[2], bool nonblocking) {
    int error = mark(ends[0], nonblocking);
    return keep_unless(error < 0 ? error : mark(ends[1], nonblocking), ends);
}

int weft__open_socket(int family, int type) {
    return marked_socket(socket(family, type, 0));
}

int weft__accept_socket(int listener) {
    return marked_socket(accept(listener, NULL, NULL));
}

int weft__open_socket_pair(int type, int ends[2]) {
    return socketpair(AF_UNIX, type, 0, ends) < 0 ? -errno : mark_pair(ends, true);
}

static int open_pipe(int ends[2]) {
    return pipe(ends) < 0 ? -errno : mark_pair(ends, false);
}

#else
int weft__open_socket(int family, int type) {
    return result_of(socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

int weft__accept_socket(int listener) {
    return result_of(accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

int weft__open_socket_pair(int type, int ends[2]) {
    return result_of(socketpair(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends));
}

static int open_pipe(int ends[2]) {
    return result_of(pipe2(ends, O_CLOEXEC));
}
#endif

int weft__open_pipe(int ends[2], bool nonblocking_read, bool nonblocking_write) {
    int error = open_pipe(ends);
    if (error < 0)
        return error;
    if (nonblocking_read)
        error = weft__set_nonblocking(ends[0], true);
    if (error == 0 && nonblocking_write)
        error = weft__set_nonblocking(ends[1], true);
    return keep_unless(error, ends);
}
