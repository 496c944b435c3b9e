/* System calls that differ between systems. Each returns -errno if it fails, with nothing left
 * open. Every descriptor is closed on exec, but macOS can only mark one after making it, so a fork
 * on another thread may come in between. */
#ifndef WEFT_BACKEND_POSIX_CALLS_H
#define WEFT_BACKEND_POSIX_CALLS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

/* With these, a send raises no SIGPIPE. On macOS it still waits for room, unless the socket is
 * non-blocking. */
#define WEFT__SEND_FLAGS (MSG_DONTWAIT | MSG_NOSIGNAL)

#ifdef MSG_CMSG_CLOEXEC
#define WEFT__RECEIVE_FLAGS (MSG_DONTWAIT | MSG_CMSG_CLOEXEC)
#else
#define WEFT__RECEIVE_FLAGS MSG_DONTWAIT
#endif

/* These two give a non-blocking socket. `type` is SOCK_STREAM or the like, with no flags. */
int weft__system_socket(int family, int type);
int weft__system_accept(int listener);

/* Makes two connected, non-blocking Unix sockets. Returns 0 or an error. */
int weft__system_socket_pair(int type, int ends[2]);

/* Makes a pipe, with its read end in `ends[0]`. Returns 0 or an error. */
int weft__system_pipe(int ends[2], bool nonblocking_read, bool nonblocking_write);

/* Sets or clears O_NONBLOCK, which all duplicates of `fd` share. Returns 0 or an error. */
int weft__system_set_nonblocking(int fd, bool nonblocking);

/* Reads what the page cache has at `offset`, or at the position if that is -1. Gives the count;
 * -EAGAIN if the first byte is not there; or another error, as where the system cannot tell. */
int weft__system_read_cached(int fd, void *buffer, size_t size, int64_t offset);

/* The result for a send or a write to a socket that failed with `number` in errno. */
int weft__system_send_error(int number);

#endif
