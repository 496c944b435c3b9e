/* What connecting and listening need of the lookup of names. */
#ifndef WEFT_NET_LOOKUP_H
#define WEFT_NET_LOOKUP_H

#include "backend/names.h"

bool weft__name_is_well_formed(const char *name);

/* As `weft_address_parse`, but gives -ENOSYS for `localhost` and for `:PORT` too, which a client
 * takes for two addresses. */
int weft__parse_unless_name(weft_address *out, const char *text);

/* Looks up a text for which the call above gave -ENOSYS. Returns 0 if it has found an address. */
weft_async int weft__lookup_run(weft__lookup *lookup, const char *text);

/* The first step of that, which reports what needs no resolver. Returns 0 or -EINVAL. */
int weft__lookup_begin(weft__lookup *lookup, const char *text);

/* One of `lookup` and `address` is NULL. The name of an address goes to `name`. */
typedef struct weft__name_question {
    weft__lookup *lookup;
    const weft_address *address;
    char *name;
} weft__name_question;

/* May give 0 and have found nothing. A program that calls only this links no c-ares. */
weft_async int weft__ask_system(weft__name_question asked);

#endif
