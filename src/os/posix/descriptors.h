/* Making descriptors, which differs between systems. Each returns -errno if it fails, with nothing
 * left open. Every descriptor is closed on exec, but macOS can only mark one after making it, so a
 * fork on another thread may come in between. */
#ifndef WEFT_OS_POSIX_DESCRIPTORS_H
#define WEFT_OS_POSIX_DESCRIPTORS_H

#include <stdbool.h>

/* These two give a non-blocking socket. `type` is SOCK_STREAM or the like, with no flags. */
int weft__open_socket(int family, int type);
int weft__accept_socket(int listener);

/* Makes two connected, non-blocking Unix sockets. Returns 0 or an error. */
int weft__open_socket_pair(int type, int ends[2]);

/* Makes a pipe, with its read end in `ends[0]`. Returns 0 or an error. */
int weft__open_pipe(int ends[2], bool nonblocking_read, bool nonblocking_write);

/* Sets or clears O_NONBLOCK, which all duplicates of `fd` share. Returns 0 or an error. */
int weft__set_nonblocking(int fd, bool nonblocking);

#endif
