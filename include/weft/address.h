/**
 * @file
 * Socket addresses.
 */
#ifndef WEFT_ADDRESS_H
#define WEFT_ADDRESS_H

#include <weft/keywords.h>

/** An IPv4 or IPv6 host with a port, or the path of a Unix socket. It can be copied. */
typedef struct weft_address {
    int64_t weft__private[16];
} weft_address;

#endif
