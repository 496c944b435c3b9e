/* Addresses taken apart and put together. A `weft_address` holds the system's own form. */
#ifndef WEFT_OS_ADDRESS_H
#define WEFT_OS_ADDRESS_H

#include <weft/address.h>

typedef enum weft__family {
    WEFT__NO_FAMILY,
    WEFT__IPV4,
    WEFT__IPV6,
    WEFT__UNIX,
} weft__family;

enum {
    /* Each size counts a terminator. The first fits the longest host name, with a final dot. */
    WEFT__HOST_SIZE = 255,
    WEFT__NUMERIC_HOST_SIZE = 46,
    WEFT__INTERFACE_SIZE = 16,
};

typedef struct weft__address_parts {
    weft__family family;
    /* In network order. IPv4 has the first four bytes. */
    uint8_t host[16];
    uint16_t port;
    /* The index of an interface, or 0. */
    uint32_t zone;
    /* A Unix socket's path or abstract name, not always terminated. Empty if it is not bound. */
    const char *name;
    size_t name_length;
    bool is_abstract;
} weft__address_parts;

weft__family weft__address_family(const weft_address *address);

/* The `name` points into `address`. */
weft__address_parts weft__address_parts_of(const weft_address *address);

/* Returns 0; or -ENAMETOOLONG or -EAFNOSUPPORT, with `*out` empty. */
int weft__address_make(weft_address *out, const weft__address_parts *parts);

/* `address`, with a mapped IPv4 host made plain. */
weft_address weft__address_unmapped(const weft_address *address);

/* The IP address of a datagram's sender can carry the host of this machine that the datagram was
 * sent to, which is of the same family and has no port. It is no part of the address's value. The
 * second call gives parts of no family if there is none. */
void weft__address_set_asked(weft_address *sender, const weft__address_parts *asked);
weft__address_parts weft__address_asked(const weft_address *sender);

/* Sets the host of `parts` from `text`. False if that is not in the notation of their family. */
bool weft__host_parse(weft__address_parts *parts, const char *text);
void weft__host_format(const weft__address_parts *parts, char text[WEFT__NUMERIC_HOST_SIZE]);

/* Whether the system's resolver would take `name`, such as 0x7f000001, for an address. */
bool weft__name_is_number(const char *name);

/* Gives the index of the interface; -ENODEV, -EMFILE or -ENFILE. */
int weft__interface_index(const char *name);
bool weft__interface_name(uint32_t index, char name[WEFT__INTERFACE_SIZE]);

#endif
