/* The members of the native system that are about sockets. */
#ifndef WEFT_BACKEND_POSIX_SOCKET_H
#define WEFT_BACKEND_POSIX_SOCKET_H

#include "backend/posix/calls.h"
#include "os/posix/address.h"

static inline weft__handle weft__posix_connection(int fd, bool is_plain_tcp) {
    weft__handle handle =
        weft__posix_handle(fd, WEFT__CONNECTION, is_plain_tcp ? WEFT__BYTES_ONLY : 0);
    handle.short_read_drains = is_plain_tcp;
    return handle;
}

/* The form of `address` that a socket for datagrams takes. */
static inline weft__address weft__address_for_socket(const weft__handle *socket,
                                                     const weft_address *address) {
    return weft__address_for(socket->traits & WEFT__IS_IPV6 ? AF_INET6 : AF_INET,
                             weft__address_of(address));
}

int weft__posix_listen(weft__handle *out, const weft_address *at,
                       const weft_listen_options *options);
int weft__posix_open_client(weft__handle *out, const weft_address *peer, const weft_address *source,
                            const weft_connect_options *options);
int weft__posix_open_udp(weft__handle *out, const weft_address *at,
                         const weft_udp_options *options);
int weft__posix_set(weft__handle *handle, const weft__option *option);

#endif
