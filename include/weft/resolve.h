/**
 * @file
 * Host names: finding their addresses, and the name of an address.
 *
 * A name is labels of 1 to 63 letters, digits, `-` and `_`, joined by dots, 253 bytes at most. A
 * further dot at its end keeps the search list from being applied. `localhost` and the names under
 * it are 127.0.0.1 and ::1, in that order, and cause no query. Weft caches no answer and no
 * configuration.
 *
 * By default a lookup is a call of `getaddrinfo` or `getnameinfo` on one of the loop's
 * `lookup_threads`. `servers`, `timeout`, `tries` and `cares` in its options each choose c-ares.
 *
 * A lookup gives:
 * - -ENXIO if there is no such name, or it has no address;
 * - -EAGAIN if that could not be found out, as when the name servers fail or stay silent;
 * - -EINVAL for a malformed name or option;
 * - -ENOTSUP in a coroutine, if there is no back end, or if `servers` or `cares` cannot be
 * honoured;
 * - -ENOMEM, -EMFILE or -ENFILE, though the resolver may report such a shortage as -EAGAIN;
 * - -ECANCELED, at once. The system's resolver runs on, but nothing waits for it.
 *
 * The arguments of a call must last until it returns.
 */
#ifndef WEFT_RESOLVE_H
#define WEFT_RESOLVE_H

#include <weft/address.h>
#include <weft/keywords.h>

/** Room for any host name, with its terminator. */
#define WEFT_HOST_NAME_SIZE 256

/** Zero means the default for each member. */
typedef struct weft_resolve_options {
    /**
     * Up to 8 name servers, such as `192.0.2.53:53,[2001:db8::53]:53`, with no zone. They alone are
     * asked, for the name as it is: the hosts file and the search list play no part. The system's
     * resolver cannot do that. Default: the servers of the system's configuration.
     */
    const char *servers;
    /** The first wait for a server, which doubles with each round. Default: the `timeout` of
     *  resolv.conf, or 5 s. */
    int64_t timeout;
    /** How many rounds of the servers to make. Default: the `attempts` of resolv.conf, or 2. */
    int tries;
    /** Uses the system's resolver in spite of `timeout` and `tries`, and ignores them, as a build
     *  without c-ares always does. */
    bool system_resolver;
    /** Uses c-ares even with no other option. It needs no thread, but knows only the hosts file and
     *  DNS. */
    bool cares;
} weft_resolve_options;

/**
 * Finds the addresses of `address`, which is `name:port`, and stores the best `capacity` of them in
 * `out`, best first by the rules of RFC 6724. `:port` is `localhost:port`, and any other form of
 * weft/address.h gives that one address. `options` may be NULL.
 *
 * @return how many it stored, at least 1. Otherwise `out` holds nothing of use: the errors of a
 *         lookup; those of `weft_address_parse` but -ENOSYS; -EINVAL if `capacity` is 0.
 */
WEFT__API weft_async int weft_resolve(weft_address *out, size_t capacity, const char *address,
                                      const weft_resolve_options *options);

/**
 * Finds the name of the host of `address`. Whoever owns an address chooses that name, so resolve it
 * and compare before trusting it. `name` is empty after a failure. `options` may be NULL.
 *
 * @return 0; the errors of a lookup; -EAFNOSUPPORT if `address` is empty or a Unix socket's.
 */
WEFT__API weft_async int weft_resolve_reverse(char name[WEFT_HOST_NAME_SIZE],
                                              const weft_address *address,
                                              const weft_resolve_options *options);

#endif
