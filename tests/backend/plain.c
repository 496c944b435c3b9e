#include "plain.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Tests wrap `recv` to count the library's calls, so this goes by another name. */
static ssize_t receive(int fd, void *buffer, size_t size, int flags) {
    return recvfrom(fd, buffer, size, flags, NULL, NULL);
}

static ssize_t send_to(int fd, const void *bytes, size_t size, const weft_address *to) {
    size_t length;
    const struct sockaddr *address = weft_address_sockaddr(to, &length);
    return sendto(fd, bytes, size, 0, address, (socklen_t)length);
}

static int accept_any(int fd) {
    return accept(fd, NULL, NULL);
}

static int poll_one(int fd, short events, int milliseconds) {
    return poll(&(struct pollfd){.fd = fd, .events = events}, 1, milliseconds);
}

static int open_private(const char *path, int flags) {
    return open(path, flags, 0600);
}

static int64_t seek(int fd, int whence) {
    return lseek(fd, 0, whence);
}

plain_calls sys = {
    .read = read,
    .write = write,
    .recv = receive,
    .send = send,
    .sendto = send_to,
    .accept = accept_any,
    .shutdown = shutdown,
    .setsockopt = setsockopt,
    .poll = poll_one,
    .close = close,
    .open = open_private,
    .lseek = seek,
    .access = access,
    .unlink = unlink,
    .mkdir = mkdir,
    .symlink = symlink,
    .realpath = realpath,
};

const simulator_calls *simulator;
