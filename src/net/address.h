/* The pieces of an address's text, which weft/address.h describes. */
#ifndef WEFT_NET_ADDRESS_H
#define WEFT_NET_ADDRESS_H

#include "os/address.h"

/* Copies what precedes the last colon into `host`, and returns the port or -EINVAL. For a text
 * that parses with -ENOSYS it succeeds, and the host is a name of letters, digits and `-_.`. */
int weft__address_split(char host[WEFT__HOST_SIZE], const char *text);

/* Whether a text that parses is `:PORT`. */
static inline bool weft__address_lacks_host(const char *text) {
    return *text == ':';
}

/* For where IPv6 will not do. If `address` was parsed from `text` and that is `:PORT`, makes it
 * every interface of IPv4 and returns true. */
bool weft__address_fall_back(weft_address *address, const char *text);

/* Gives the index of an interface by name or number; -EINVAL, -ENODEV, -EMFILE or -ENFILE. */
int weft__interface_parse(const char *text);

/* Whether `text` starts with `word`, which is in lower case, in either case. */
bool weft__starts_with_word(const char *text, const char *word);

#endif
