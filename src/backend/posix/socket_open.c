/* Opening stream sockets with their options. */
#include "stream/handle_stream.h"

#include "backend/posix/calls.h"
#include "backend/posix/socket_option.h"
#include <netinet/tcp.h>
#include <unistd.h>

static int keep_unless(int error, int fd) {
    if (error == 0)
        return fd;
    close(fd);
    return error;
}

static int set_up_tcp(int fd, bool nagle, const weft_keep_alive *keep_alive) {
    int error = nagle ? 0 : weft__socket_set(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    if (error == 0 && (keep_alive->idle || keep_alive->interval || keep_alive->count))
        error = weft__socket_set_keep_alive(fd, keep_alive);
    return error;
}

static int bind_source(int fd, int family, const char *text) {
    weft_address parsed;
    int error = weft_address_parse(&parsed, text);
    const weft__address *source = weft__address_of(&parsed);
    if (error == 0 && source->any.sa_family != family)
        error = -EAFNOSUPPORT;
    if (error == 0 && weft_address_port(&parsed) > 0)
        error = weft__socket_set(fd, SOL_SOCKET, SO_REUSEADDR, 1);
#ifdef IP_BIND_ADDRESS_NO_PORT
    /* A port that the connect chooses can serve one connection to each peer, not one in all. */
    if (error == 0) {
        error = weft__socket_set(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
        /* qemu-user lacks the option, and a connection works without it. */
        error = error == -ENOPROTOOPT ? 0 : error;
    }
#endif
    return error < 0 ? error : weft__address_bind(fd, source);
}

int weft__socket_open_for(const weft__address *peer, const weft_connect_options *options) {
    static const weft_connect_options defaults;
    options = options ? options : &defaults;
    int family = peer->any.sa_family;
    int fd = weft__system_socket(family, SOCK_STREAM);
    if (fd < 0)
        return fd;
    int error = weft__socket_set_buffers(fd, options->receive_buffer, options->send_buffer);
    if (error < 0 || family == AF_UNIX)
        return keep_unless(error, fd);
    error = set_up_tcp(fd, options->nagle, &options->keep_alive);
    if (error == 0 && options->local_address)
        error = bind_source(fd, family, options->local_address);
    return keep_unless(error, fd);
}

/* Accepted TCP sockets inherit the options, which saves system calls for each. */
int weft__socket_open_at(const weft__address *address, const weft_listen_options *options) {
    int family = address->any.sa_family;
    int fd = weft__system_socket(family, SOCK_STREAM);
    if (fd < 0)
        return fd;
    int error = weft__socket_set_buffers(fd, options->receive_buffer, options->send_buffer);
    if (error < 0 || family == AF_UNIX)
        return keep_unless(error, fd);
    error = set_up_tcp(fd, options->nagle, &options->keep_alive);
    if (error == 0)
        error = weft__socket_set(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    if (error == 0 && options->reuse_port)
        error = weft__socket_reuse_port(fd);
    /* It is set either way, since the default is the system's to choose. */
    if (error == 0 && family == AF_INET6)
        error = weft__socket_set(fd, IPPROTO_IPV6, IPV6_V6ONLY, options->ipv6_only);
    return keep_unless(error, fd);
}

int weft_socket_pair(weft_stream **one, weft_stream **other) {
    *one = *other = NULL;
    int ends[2];
    int error = weft__system_socket_pair(SOCK_STREAM, ends);
    if (error < 0)
        return error;
    error = keep_unless(weft__socket_adopt(one, ends[0]), ends[0]);
    error = keep_unless(error < 0 ? error : weft__socket_adopt(other, ends[1]), ends[1]);
    if (error >= 0)
        return 0;
    weft_close(*one);
    *one = NULL;
    return error;
}
