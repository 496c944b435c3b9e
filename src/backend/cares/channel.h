/*
 * A c-ares channel on the loop. Each lookup has one of its own, so it reads the configuration
 * afresh, and destroying the channel cancels it and shuts out late answers.
 */
#ifndef WEFT_BACKEND_CARES_CHANNEL_H
#define WEFT_BACKEND_CARES_CHANNEL_H

/* The calls that replace the deprecated ones are missing from the versions that systems ship. */
#define CARES_NO_DEPRECATED
#include "backend/cares/settings.h"
#include "backend/names.h"
#include <ares.h>

typedef struct weft__cares {
    ares_channel channel;
    weft__lookup_settings settings;
    /* The questions whose callbacks are still to come. */
    int pending;
    /* Where Weft times the waits: how many servers make a round, how many waits have run out, and
     * when the present one began. */
    unsigned servers;
    unsigned expiries;
    int64_t wait_start;
} weft__cares;

/* Opens a channel that applies no search list, for `ares_destroy` to close. `sources` is NULL, or
 * the `lookups` of `ares_init_options`. Returns 0 or the error of a lookup, with `channel` NULL. */
int weft__cares_open(weft__cares *self, const weft__resolver *resolver, char *sources);

/* Serves the channel until its callbacks have brought `pending` down to 0. */
weft_async int weft__cares_serve(weft__cares *self);

/* The result of a lookup for a status of c-ares. */
int weft__cares_error(int status);

#endif
