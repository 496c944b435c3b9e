/*
 * A c-ares channel on the loop. Each lookup has one of its own, so it reads the configuration
 * afresh, and destroying the channel cancels it and shuts out late answers.
 */
#ifndef WEFT_IO_CARES_H
#define WEFT_IO_CARES_H

/* The calls that replace the deprecated ones are missing from the versions that systems ship. */
#define CARES_NO_DEPRECATED
#include <ares.h>
#include <weft/resolve.h>

/* Opens a channel, for `ares_destroy` to close. `sources` is NULL, or the `lookups` of
 * `ares_init_options`. Returns 0 or the error of a lookup, with `*out` NULL. */
int weft__cares_open(ares_channel *out, const weft_resolve_options *options, char *sources);

/* Serves `channel` until its callbacks have brought `*pending` down to 0. */
weft_async int weft__cares_serve(ares_channel channel, const int *pending);

/* The result of a lookup for a status of c-ares. */
int weft__cares_error(int status);

#endif
