/* Socket options, under the names that each system has for them. Each returns 0 or an error. */
#ifndef WEFT_BACKEND_POSIX_SOCKET_OPTION_H
#define WEFT_BACKEND_POSIX_SOCKET_OPTION_H

#include "backend/backend.h"
#include "os/posix/address.h"

int weft__socket_set(int fd, int level, int option, int value);
int weft__socket_set_bytes(int fd, int level, int option, const void *value, size_t size);

/* Returns the option's value, or an error. */
int weft__socket_get(int fd, int level, int option);

int weft__socket_bind_plainly(int fd, const weft__address *address);
int weft__socket_address(int fd, bool of_peer, weft_address *out);

/* Zero leaves a buffer as it is. */
int weft__socket_set_buffers(int fd, int receive, int send);

int weft__socket_set_keep_alive(int fd, const weft_keep_alive *keep_alive);

/* Gives -ENOTSUP where the system would not spread the load. */
int weft__socket_reuse_port(int fd);

#endif
