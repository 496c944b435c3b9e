/* Addresses, from the text that weft/socket.h describes. */
#ifndef WEFT_IO_ADDRESS_H
#define WEFT_IO_ADDRESS_H

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef struct weft__address {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
    };
    socklen_t size;
} weft__address;

/* Returns 0; -EINVAL; -ENAMETOOLONG; -ENOSYS for a host name that would need a resolver. */
int weft__address_parse(weft__address *address, const char *text);

#endif
