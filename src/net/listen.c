/* Opening and closing listeners. */
#include "net/listener.h"

#include "backend/posix/socket_option.h"
#include "stream/handle_stream.h"
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Completes `model`. The listener owns its descriptor and its file once this has succeeded. */
static int new_listener(weft_listener **out, weft_listener model) {
    weft_address address;
    int error = weft__address_local(&address, model.fd);
    if (error < 0)
        return error;
    *out = malloc(sizeof **out);
    if (!*out)
        return -ENOMEM;
    model.handle.fd = model.fd;
    model.port = weft_address_port(&address);
    **out = model;
    return 0;
}

static int discard(int error, const weft_listener *model) {
    weft__bound_path_close(model->file, &(weft__handle){.fd = model->fd});
    return error;
}

static int open_listener(weft_listener **out, const char *text,
                         const weft_listen_options *options) {
    weft__address address;
    int error = options->backlog >= 0 ? weft__address_parse(&address, text) : -EINVAL;
    if (error < 0)
        return error;
    /* A server should learn now that it cannot wait, not at its first accept. */
    error = weft__reactor_open(weft__current.loop);
    if (error < 0)
        return error;

    int fd = weft__socket_open_at(&address, options);
    if (fd < 0)
        return fd;
    weft_listener model = {.fd = fd, .is_plain_tcp = address.any.sa_family != AF_UNIX};
    if (address.any.sa_family == AF_UNIX) {
        model.receive_buffer = options->receive_buffer;
        model.send_buffer = options->send_buffer;
    }
    error = weft__socket_bind(&model.file, fd, &address);
    /* The kernel lowers a backlog to its own limit. */
    if (error == 0 && listen(fd, options->backlog > 0 ? options->backlog : INT_MAX) < 0)
        error = -errno;
    if (error == 0)
        error = new_listener(out, model);
    return error < 0 ? discard(error, &model) : 0;
}

WEFT_FRAME(int, weft_listen) {
    weft_listener **out;
    const char *address;
    const weft_listen_options *options;
};

int weft_listen(weft_listener **out, const char *address, const weft_listen_options *options) {
    static const weft_listen_options defaults;
    return WEFT_START(weft_listen, out, address, options ? options : &defaults);
}

WEFT_BEGIN(weft_listen, f)
    WEFT__CLEAR(f->out);
    /* Giving way comes first, so that a call that loses a race has opened nothing. */
    WEFT_AWAIT(weft__pace());
    WEFT_RETURN(weft__cancelled() ? -ECANCELED : open_listener(f->out, f->address, f->options));
WEFT_END

/* It reads only what never changes, since `listener` may be another thread's. */
int weft_listener_clone(weft_listener **out, const weft_listener *listener) {
    *out = NULL;
    int fd = fcntl(listener->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    weft_listener model = {.fd = fd,
                           .is_plain_tcp = listener->is_plain_tcp,
                           .receive_buffer = listener->receive_buffer,
                           .send_buffer = listener->send_buffer,
                           .file = weft__bound_path_retain(listener->file)};
    int error = new_listener(out, model);
    return error < 0 ? discard(error, &model) : 0;
}

/* macOS cannot be asked. */
static int check_listening(int fd) {
#ifdef __APPLE__
    (void)fd;
    return 0;
#else
    int listens = weft__socket_get(fd, SOL_SOCKET, SO_ACCEPTCONN);
    if (listens < 0)
        return listens;
    return listens ? 0 : -EINVAL;
#endif
}

int weft_listener_from_fd(weft_listener **out, int fd) {
    *out = NULL;
    int error = weft__socket_check(fd, SOCK_STREAM);
    if (error == 0)
        error = check_listening(fd);
    if (error == 0)
        error = new_listener(out, (weft_listener){.fd = fd});
    if (error == 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return error;
}

int weft_listener_fd(const weft_listener *listener) {
    weft__bound_path_expose(listener->file);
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
    weft__listener_resume(listener, -EBADF);
    weft__bound_path_close(listener->file, &listener->handle);
    weft__wake_all(&listener->accepting.waiters, -EBADF);
    if (is_unused)
        free(listener);
}
