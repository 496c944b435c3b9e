/**
 * @file
 * TCP and Unix stream sockets. Their descriptors are closed on exec.
 *
 * An address is `192.0.2.1:80`, `[2001:db8::1]:80`, `localhost:80` (which is 127.0.0.1) or
 * `unix:PATH`. A call that takes one gives:
 * - -EINVAL if it is malformed;
 * - -ENOSYS if its host is any other name, since names are not resolved;
 * - -ENAMETOOLONG if its path does not fit a socket address (107 bytes on Linux);
 * - -EAFNOSUPPORT if the system lacks its family;
 * - -ENOENT, -ENOTDIR and their like if its path leads nowhere.
 *
 * Every async call here gives -ENOTSUP if `WEFT_BACKEND` names a back end that is unknown or not
 * available, and sets `*out` to NULL when it fails. Its arguments must last until it returns.
 */
#ifndef WEFT_SOCKET_H
#define WEFT_SOCKET_H

#include <stdbool.h>
#include <weft/stream.h>

/** Like a stream, a listener belongs to a thread and may outlive the loops that use it. */
typedef struct weft_listener weft_listener;

/** Zero means the default for each member. */
typedef struct weft_listen_options {
    /** About how many connections may wait to be accepted. As many as the system allows. */
    int backlog;
    /** Keeps IPv4 clients out of a listener on `[::]`, which otherwise takes both kinds. */
    bool ipv6_only;
    /** Lets TCP hold small writes back to merge them. Otherwise streams have `TCP_NODELAY`. */
    bool nagle;
    /** Room for later options. Leave it zero. */
    int64_t reserved[15];
} weft_listen_options;

/** Zero means the default for each member. */
typedef struct weft_connect_options {
    /** Lets TCP hold small writes back to merge them. Otherwise the stream has `TCP_NODELAY`. */
    bool nagle;
    /** Room for later options. Leave it zero. */
    int64_t reserved[15];
} weft_connect_options;

/**
 * Listens on `address`. Port 0 picks a free port; the hosts `0.0.0.0` and `[::]` mean every
 * interface. Connections that linger from an earlier listener do not keep a port in use. A Unix
 * address makes the socket's file, and never replaces one. `options` may be NULL.
 *
 * @return 0; -EADDRINUSE if the port or path is taken; -EADDRNOTAVAIL if the host is not this
 *         machine; -EACCES; -EINVAL for a negative backlog; -EMFILE, -ENFILE, -ENOMEM or -ENOBUFS;
 *         -ECANCELED, with nothing opened.
 */
WEFT__API weft_async int weft_listen(weft_listener **out, const char *address,
                                     const weft_listen_options *options);

/** @return the port that `listener` has; -EAFNOSUPPORT for a Unix socket. */
WEFT__API int weft_listener_port(const weft_listener *listener);

/**
 * Closes and frees `listener`, and removes the file of a Unix socket unless another has taken its
 * place. Streams that were accepted stay open. It needs no task. NULL does nothing.
 *
 * Every `weft_accept` that has started and not yet returned gives -EBADF. None may start
 * afterwards.
 */
WEFT__API void weft_listener_close(weft_listener *listener);

/**
 * Takes the oldest connection from `listener`, waiting until there is one. Several tasks are served
 * in the order in which they came. The caller closes `*out` with `weft_close`.
 *
 * It skips connections that failed while they waited. When descriptors or memory run out, it leaves
 * the connections queued and tries again, at most 100 ms later, for as long as it takes.
 *
 * @return 0; -ECANCELED, with nothing taken; -EBADF if the listener was closed during the call;
 *         -EPERM or -EACCES if the system's policy forbids accepting.
 */
WEFT__API weft_async int weft_accept(weft_listener *listener, weft_stream **out);

/**
 * Connects to `address`. If the listener's backlog is full it waits for room, so bound it with
 * `weft_timeout`. The caller closes `*out` with `weft_close`. `options` may be NULL.
 *
 * @return 0; -ECONNREFUSED if nothing listens there; -ETIMEDOUT, -EHOSTUNREACH, -ENETUNREACH or
 *         -ECONNRESET from the network; -EACCES or -EPERM; -EADDRNOTAVAIL if no local port is free;
 *         -EMFILE, -ENFILE, -ENOMEM, -ENOBUFS or -ENOSPC; -ECANCELED, with nothing left open,
 *         though the peer may see a connection that ends at once.
 */
WEFT__API weft_async int weft_connect(weft_stream **out, const char *address,
                                      const weft_connect_options *options);

#endif
