/* Opening and closing listeners. */
#include "io/listener.h"

#include "io/socket.h"
#include "io/socket_option.h"
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* The listener owns `fd` and `file` once this has succeeded. */
static int new_listener(weft_listener **out, int fd, weft__socket_file *file, bool is_shared) {
    weft_address address;
    int error = weft__address_local(&address, fd);
    if (error < 0)
        return error;
    *out = malloc(sizeof **out);
    if (!*out)
        return -ENOMEM;
    **out = (weft_listener){.handle.fd = fd,
                            .fd = fd,
                            .is_shared = is_shared,
                            .port = weft_address_port(&address),
                            .file = file};
    return 0;
}

static int discard(int error, int fd, weft__socket_file *file) {
    weft__socket_file_release(file);
    close(fd);
    return error;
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
    weft__socket_file *file;
    error = weft__socket_bind(&file, fd, &address);
    /* The kernel lowers a backlog to its own limit. */
    if (error == 0 && listen(fd, options->backlog > 0 ? options->backlog : INT_MAX) < 0)
        error = -errno;
    if (error == 0)
        error = new_listener(out, fd, file, false);
    return error < 0 ? discard(error, fd, file) : 0;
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

/* It reads only what never changes, since `listener` may be another thread's. */
int weft_listener_clone(weft_listener **out, const weft_listener *listener) {
    *out = NULL;
    int fd = fcntl(listener->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    weft__socket_file *file = weft__socket_file_retain(listener->file);
    int error = new_listener(out, fd, file, true);
    return error < 0 ? discard(error, fd, file) : 0;
}

/* These two give more than 0 for yes, 0 for no, or an error. macOS cannot be asked the first. */
static int is_listening(int fd) {
#ifdef __APPLE__
    (void)fd;
    return 1;
#else
    return weft__socket_get(fd, SOL_SOCKET, SO_ACCEPTCONN);
#endif
}

static int is_usable(int fd) {
    int type = weft__socket_get(fd, SOL_SOCKET, SO_TYPE);
    if (type < 0)
        return type;
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0)
        return -errno;
    return type == SOCK_STREAM && (flags & O_NONBLOCK) ? is_listening(fd) : 0;
}

int weft_listener_from_fd(weft_listener **out, int fd) {
    *out = NULL;
    int usable = is_usable(fd);
    if (usable < 0)
        return usable;
    return usable ? new_listener(out, fd, NULL, true) : -EINVAL;
}

int weft_listener_fd(const weft_listener *listener) {
    return listener->fd;
}

int weft_listener_address(const weft_listener *listener, weft_address *out) {
    return weft__address_local(out, listener->fd);
}

int weft_listener_port(const weft_listener *listener) {
    return listener->port;
}

void weft_listener_close(weft_listener *listener) {
    if (!listener)
        return;
    bool is_unused = weft__lifetime_close(&listener->lifetime);
    weft__socket_file_release(listener->file);
    weft__listener_resume(listener, -EBADF);
    weft__handle_close(&listener->handle);
    weft__wake_all(&listener->accepting.waiters, -EBADF);
    if (is_unused)
        free(listener);
}
