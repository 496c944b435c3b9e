/* Looking names up: what the two resolvers share, and what connecting needs of them. */
#ifndef WEFT_NET_LOOKUP_H
#define WEFT_NET_LOOKUP_H

#include "os/posix/address.h"
#include <weft/resolve.h>

typedef struct weft__lookup weft__lookup;

/* The caller sets the first three members, and leaves the rest zero. */
struct weft__lookup {
    /* May be NULL. */
    const weft_resolve_options *options;
    /* Is given each address, best first. It may be called from inside the resolver, so it only
     * stores and wakes. */
    void (*found)(weft__lookup *lookup, const weft_address *address);
    /* Each family may be reported as soon as it is answered. */
    bool may_split;
    /* That is being done, so the order between the families means nothing. */
    bool is_split;
    bool has_found;
    int port;
    char name[WEFT__HOST_SIZE];
};

/* As `weft_address_parse`, but gives -ENOSYS for `localhost` too, which has two addresses. */
int weft__parse_unless_name(weft_address *out, const char *text);

/* Looks up a text for which that gave -ENOSYS. Returns 0 if it has found an address. */
weft_async int weft__lookup_run(weft__lookup *lookup, const char *text);

/* For the resolvers. They get a well-formed name, or a plain IP address, and options that are not
 * NULL. A forward lookup that gives 0 may have found nothing. */
void weft__lookup_report(weft__lookup *lookup, const struct sockaddr *address, size_t size);

weft_async int weft__system_lookup(weft__lookup *lookup);
weft_async int weft__system_reverse(char name[WEFT_HOST_NAME_SIZE], const weft__address *address);

weft_async int weft__cares_lookup(weft__lookup *lookup);
weft_async int weft__cares_reverse(char name[WEFT_HOST_NAME_SIZE], const weft__address *address,
                                   const weft_resolve_options *options);

#endif
