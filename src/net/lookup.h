/* What connecting needs of the lookup of names. */
#ifndef WEFT_NET_LOOKUP_H
#define WEFT_NET_LOOKUP_H

#include "backend/names.h"

/* As `weft_address_parse`, but gives -ENOSYS for `localhost` too, which has two addresses. */
int weft__parse_unless_name(weft_address *out, const char *text);

/* Looks up a text for which the call above gave -ENOSYS. Returns 0 if it has found an address. */
weft_async int weft__lookup_run(weft__lookup *lookup, const char *text);

#endif
