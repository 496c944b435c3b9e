/* Opening and closing listeners. */
#include "io/listener.h"

#include "io/socket.h"
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void note_file(weft_listener *self) {
    struct stat file;
    if (lstat(self->address.local.sun_path, &file) < 0)
        return;
    self->has_file = true;
    self->device = file.st_dev;
    self->inode = file.st_ino;
}

/* By now the path may be a successor's socket, or lead elsewhere from another working directory. */
static void remove_file(const weft_listener *self) {
    const char *path = self->address.local.sun_path;
    struct stat file;
    if (lstat(path, &file) == 0 && file.st_dev == self->device && file.st_ino == self->inode)
        unlink(path);
}

static int bind_local(weft_listener *self) {
    if (bind(self->handle.fd, &self->address.any, self->address.size) < 0)
        return -errno;
    note_file(self);
    return 0;
}

static int bind_internet(weft_listener *self) {
    int fd = self->handle.fd;
    if (bind(fd, &self->address.any, self->address.size) < 0)
        return -errno;
    return getsockname(fd, &self->address.any, &self->address.size) < 0 ? -errno : 0;
}

static int start_listening(weft_listener *self, const weft_listen_options *options) {
    int error = self->address.any.sa_family == AF_UNIX ? bind_local(self) : bind_internet(self);
    if (error < 0)
        return error;
    /* The kernel lowers a backlog to its own limit. */
    int backlog = options->backlog > 0 ? options->backlog : INT_MAX;
    return listen(self->handle.fd, backlog) < 0 ? -errno : 0;
}

static int open_listener(weft_listener **out, const char *text,
                         const weft_listen_options *options) {
    weft__address address;
    int error = options->backlog < 0 ? -EINVAL : weft__address_parse(&address, text);
    if (error < 0)
        return error;
    /* A server should learn now that it cannot wait, not at its first accept. */
    error = weft__reactor_open(weft__current.loop);
    if (error < 0)
        return error;

    int fd = weft__socket_open_at(&address, options);
    if (fd < 0)
        return fd;
    weft_listener *self = malloc(sizeof *self);
    if (!self) {
        close(fd);
        return -ENOMEM;
    }
    *self = (weft_listener){.handle.fd = fd, .address = address};
    error = start_listening(self, options);
    if (error < 0) {
        weft_listener_close(self);
        return error;
    }
    *out = self;
    return 0;
}

WEFT_FRAME(int, weft_listen) {
    weft_listener **out;
    const char *address;
    const weft_listen_options *options;
};

int weft_listen(weft_listener **out, const char *address, const weft_listen_options *options) {
    static const weft_listen_options defaults;
    if (weft__must_stop())
        return WEFT_START(weft_listen, out, address, options);
    *out = NULL;
    if (weft__cancelled())
        return weft__finish(-ECANCELED);
    return weft__finish(open_listener(out, address, options ? options : &defaults));
}

WEFT__RETRY(weft_listen, weft_listen(f->out, f->address, f->options))

int weft_listener_port(const weft_listener *listener) {
    switch (listener->address.any.sa_family) {
    case AF_INET:
        return ntohs(listener->address.ipv4.sin_port);
    case AF_INET6:
        return ntohs(listener->address.ipv6.sin6_port);
    default:
        return -EAFNOSUPPORT;
    }
}

void weft_listener_close(weft_listener *listener) {
    if (!listener)
        return;
    /* While the socket is open, no other file can get its inode number. */
    if (listener->has_file)
        remove_file(listener);
    weft__handle_close(&listener->handle);
    weft_event_set(&listener->closed);
    weft__wake_all(&listener->accepting.waiters, -EBADF);
    if (listener->calls == 0)
        free(listener);
}
