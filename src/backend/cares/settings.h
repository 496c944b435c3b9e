/*
 * The search list, timeout and tries that resolv.conf and the environment ask for, read as the C
 * library reads them. c-ares differs from the C library, and from one version to the next.
 */
#ifndef WEFT_BACKEND_CARES_SETTINGS_H
#define WEFT_BACKEND_CARES_SETTINGS_H

#include <weft/resolve.h>

typedef struct weft__lookup_settings {
    /* The search domains, with blanks between them. */
    char domains[2048];
    /* A name with this many dots is tried as it is before the search list. */
    int dots;
    int64_t timeout;
    int tries;
} weft__lookup_settings;

/* Reads the settings, over which `options` prevail. Returns 0, -EMFILE, -ENFILE or -ENOMEM. */
int weft__lookup_settings_read(weft__lookup_settings *out, const weft_resolve_options *options);

/* The names to ask the servers about for one given name. The caller sets the first two members. */
typedef struct weft__search {
    const char *given;
    const weft__lookup_settings *settings;
    size_t offset;
    bool tried_as_it_is;
    /* Setting this skips the rest of the search list. */
    bool skips_domains;
} weft__search;

/* Gives the next name, with a final dot, or returns false if none is left. */
bool weft__search_next(weft__search *search, char name[WEFT_HOST_NAME_SIZE]);

#endif
