/* Looking names up: through the system's resolver, which blocks, or through c-ares. Both get a
 * well-formed name or a plain IP address. */
#ifndef WEFT_BACKEND_NAMES_H
#define WEFT_BACKEND_NAMES_H

#include "backend/backend.h"
#include <weft/resolve.h>

typedef struct weft__name_query {
    /* The query is for the name of `address`, rather than for the addresses of `name`. */
    bool is_reverse;
    char name[WEFT_HOST_NAME_SIZE];
    weft_address address;
    /* The addresses, best first, which the caller frees. There may be none. */
    weft_address *found;
    size_t count;
} weft__name_query;

int weft__native_name_call(weft__name_query *query);

/* Blocks, and returns 0 or an error of `weft_resolve`. */
static inline int weft__name_call(weft__name_query *query) {
    return weft__simulated ? weft__current_stand_in()->name_call(query)
                           : weft__native_name_call(query);
}

enum {
    WEFT__MOST_SERVERS = 8
};

/* The settings of a lookup through c-ares. */
typedef struct weft__resolver {
    const weft_resolve_options *options;
    /* The servers that `options` names, parsed. */
    weft_address servers[WEFT__MOST_SERVERS];
    size_t server_count;
} weft__resolver;

typedef struct weft__lookup weft__lookup;

/* The caller sets the first three members, and leaves the rest zero. */
struct weft__lookup {
    /* May be NULL. */
    const weft_resolve_options *options;
    /* Called with each address, best first. It may be called from inside the resolver, so it only
     * stores and wakes. */
    void (*found)(weft__lookup *lookup, const weft_address *address);
    /* Each family may be reported as soon as it is answered. */
    bool may_split;
    /* The families are being reported separately, so the order between them means nothing. */
    bool is_split;
    bool has_found;
    int port;
    char name[WEFT__HOST_SIZE];
};

static inline void weft__lookup_report(weft__lookup *lookup, weft_address address) {
    weft_address_set_port(&address, lookup->port);
    lookup->has_found = true;
    lookup->found(lookup, &address);
}

/* These two exist if WEFT_HAVE_CARES is defined. The first may give 0 and have found nothing. */
weft_async int weft__cares_lookup(weft__lookup *lookup, const weft__resolver *resolver);
weft_async int weft__cares_reverse(char name[WEFT_HOST_NAME_SIZE], const weft_address *address,
                                   const weft__resolver *resolver);

#endif
