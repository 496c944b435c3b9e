/* Opening, connecting and closing UDP sockets. */
#include "net/udp.h"

#include "backend/posix/calls.h"
#include "backend/posix/socket_option.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Elsewhere SO_REUSEADDR would not let two sockets have the same wildcard address. */
#ifdef __linux__
#define SHARE_ADDRESS SO_REUSEADDR
#else
#define SHARE_ADDRESS SO_REUSEPORT
#endif

static int set_up(int fd, const weft__address *address, const weft_udp_options *options) {
    int error = weft__socket_set_buffers(fd, options->receive_buffer, options->send_buffer);
    if (error == 0 && options->reuse_address)
        error = weft__socket_set(fd, SOL_SOCKET, SHARE_ADDRESS, 1);
    if (error == 0 && options->reuse_port)
        error = weft__socket_reuse_port(fd);
    if (error == 0 && address->any.sa_family == AF_INET6)
        error = weft__socket_set(fd, IPPROTO_IPV6, IPV6_V6ONLY, options->ipv6_only);
    if (error == 0)
        error = weft__udp_hear_own_groups_only(fd, address->any.sa_family);
    return error < 0 ? error : weft__address_bind(fd, address);
}

/* A send to a full Unix socket would have nothing to wait for: the sender polls as ready. */
static int check_family(int family) {
    return family == AF_INET || family == AF_INET6 ? 0 : -EAFNOSUPPORT;
}

static int new_udp(weft_udp **out, int fd, int family) {
    *out = malloc(sizeof **out);
    if (!*out)
        return -ENOMEM;
    **out = (weft_udp){.handle.fd = fd, .family = family};
    return 0;
}

int weft_udp_open(weft_udp **out, const char *address, const weft_udp_options *options) {
    static const weft_udp_options defaults;
    *out = NULL;
    weft__address local;
    int error = weft__address_parse(&local, address);
    if (error == 0)
        error = check_family(local.any.sa_family);
    if (error < 0)
        return error;
    int fd = weft__system_socket(local.any.sa_family, SOCK_DGRAM);
    if (fd < 0)
        return fd;
    error = set_up(fd, &local, options ? options : &defaults);
    if (error == 0)
        error = new_udp(out, fd, local.any.sa_family);
    if (error < 0)
        close(fd);
    return error;
}

int weft_udp_from_fd(weft_udp **out, int fd) {
    *out = NULL;
    weft__address local = {.size = sizeof local.room};
    int error = weft__socket_check(fd, SOCK_DGRAM);
    /* The family is the socket's own, so a mapped host must stay as it is. */
    if (error == 0 && getsockname(fd, &local.any, &local.size) < 0)
        error = -errno;
    if (error == 0)
        error = check_family(local.any.sa_family);
    if (error == 0)
        error = new_udp(out, fd, local.any.sa_family);
    if (error == 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return error;
}

void weft_udp_close(weft_udp *udp) {
    if (!udp)
        return;
    bool is_unused = weft__lifetime_close(&udp->lifetime);
    weft__handle_close(&udp->handle);
    for (int direction = 0; direction < WEFT__DIRECTIONS; direction++)
        weft__wake_all(&udp->turns[direction].waiters, -EBADF);
    if (is_unused)
        free(udp);
}

int weft__udp_destination(const weft_udp *udp, weft__address *out, const weft_address *to) {
    *out = weft__address_for(udp->family, weft__address_of(to));
    return out->any.sa_family == udp->family ? 0 : -EAFNOSUPPORT;
}

static int disconnect(weft_udp *self) {
    weft_address before;
    weft_address after;
    int error = weft_udp_local_address(self, &before);
    if (error < 0)
        return error;
    /* The BSDs dissolve the connection, and then complain of the address. */
    static const struct sockaddr nobody = {.sa_family = AF_UNSPEC};
    if (connect(self->handle.fd, &nobody, sizeof nobody) < 0 && errno != EAFNOSUPPORT &&
        errno != EINVAL)
        return -errno;
    error = weft_udp_local_address(self, &after);
    if (error < 0 || weft_address_port(&after) != 0)
        return error;

    /* Linux also lets go of a port that it had picked itself. */
    weft_address_set_port(&after, weft_address_port(&before));
    weft__address local = weft__address_for(self->family, weft__address_of(&after));
    return weft__address_bind(self->handle.fd, &local);
}

int weft_udp_connect(weft_udp *udp, const weft_address *peer) {
    if (!peer)
        return disconnect(udp);
    weft__address address;
    int error = weft__udp_destination(udp, &address, peer);
    if (error < 0)
        return error;
    return connect(udp->handle.fd, &address.any, address.size) < 0 ? -errno : 0;
}

int weft_udp_local_address(const weft_udp *udp, weft_address *out) {
    return weft__address_local(out, udp->handle.fd);
}

int weft_udp_peer_address(const weft_udp *udp, weft_address *out) {
    return weft__address_peer(out, udp->handle.fd);
}

int weft_udp_fd(const weft_udp *udp) {
    return udp->handle.fd;
}
