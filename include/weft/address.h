/**
 * @file
 * Socket addresses, as text and as values. The text is one of:
 * - `192.0.2.1:80`;
 * - `[2001:db8::1]:80`, or `[fe80::1%eth0]:80` with an interface's name or number as the zone;
 * - `localhost:80`, which is 127.0.0.1;
 * - `:80`, which is `[::]:80`. A socket that is opened on it gets `0.0.0.0:80` where IPv6 will not
 *   do, and `weft_connect` and `weft_resolve` take it for `localhost:80`;
 * - `unix:PATH`;
 * - `unix:@NAME` or `unix-abstract:NAME`, a Unix socket that has no file. Only Linux has those.
 *
 * Where a socket on IPv6 deals with an IPv4 host, Weft reports a plain IPv4 address. Nothing here
 * needs a task or a loop.
 */
#ifndef WEFT_ADDRESS_H
#define WEFT_ADDRESS_H

#include <stdbool.h>
#include <weft/keywords.h>

struct sockaddr;

/**
 * An IPv4 or IPv6 host with a port, or the name of a Unix socket. It can be copied. A zeroed one is
 * empty, which is no address at all.
 */
typedef struct weft_address {
    int64_t weft__private[16];
} weft_address;

/** Room for the text of any address, with its terminator. */
#define WEFT_ADDRESS_TEXT_SIZE 128

/**
 * Reads `text` into `*out`, which is empty after a failure. It looks up no host name.
 *
 * @return 0; -EINVAL if the text is malformed; -ENOSYS if its host is a name other than
 *         `localhost`, which weft/resolve.h can look up; -ENAMETOOLONG if the path or name does not
 *         fit (107 bytes on Linux); -ENODEV if the zone names no interface, or -EMFILE or -ENFILE
 *         if the system cannot be asked; -EAFNOSUPPORT for an abstract name outside Linux.
 */
WEFT__API int weft_address_parse(weft_address *out, const char *text);

/**
 * `weft_strerror` for the `error` of any call that was given `text` as its address. If the text is
 * malformed, the message shows the forms that an address takes. -ENXIO and -ENOSYS, which are about
 * a host name, get messages that say so.
 */
WEFT__API const char *weft_address_strerror(const char *text, int error);

/**
 * Writes `address` into `text`, in a form that parses to an equal address. The exceptions are an
 * empty address, which gives no text; a Unix socket without a name, which gives `unix:`; an
 * abstract name with zero bytes, which show as `@`; a path that starts with `@`, which gets `./`
 * before it; and a path that leaves no room for a terminator.
 *
 * @return `text`.
 */
WEFT__API char *weft_address_format(const weft_address *address, char text[WEFT_ADDRESS_TEXT_SIZE]);

/** @return the port; -EAFNOSUPPORT if `address` is empty or a Unix socket's. */
WEFT__API int weft_address_port(const weft_address *address);

/** @return 0; -EINVAL unless `port` is 0 to 65535; -EAFNOSUPPORT as `weft_address_port`. */
WEFT__API int weft_address_set_port(weft_address *address, int port);

/** Whether the two have the same family, and the same host, zone and port, or the same name. */
WEFT__API bool weft_address_equal(const weft_address *a, const weft_address *b);

/**
 * Copies the `size` bytes of a socket address into `*out`, which is empty after a failure.
 *
 * @return 0; -EAFNOSUPPORT unless its family is `AF_INET`, `AF_INET6` or `AF_UNIX`; -EINVAL if
 *         `size` is too small for that family.
 */
WEFT__API int weft_address_from_sockaddr(weft_address *out, const struct sockaddr *from,
                                         size_t size);

/**
 * @return the system's form of `address`, which points into it. Its family is `AF_UNSPEC` if the
 *         address is empty. Its size goes to `*size`, unless that is NULL.
 */
WEFT__API const struct sockaddr *weft_address_sockaddr(const weft_address *address, size_t *size);

#endif
