/* Lookups through c-ares. Its callbacks may run inside any call on the channel, the one that
 * destroys it too, so they only store. */
#include "io/lookup.h"

#ifdef WEFT_HAVE_CARES
#include "io/cares.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/macros.h>

#define DNS_ONLY "b"
#define HOSTS_FILE_ONLY "f"

enum {
    INTERNET_CLASS = 1,
    POINTER_RECORD = 12,
};

typedef struct forward {
    weft__lookup *lookup;
    int pending;
    int error;
    /* Destroying the channel may bring half an answer, which must not pass for the whole. */
    bool has_ended;
} forward;

static void take_addresses(void *argument, int status, int timeouts, struct ares_addrinfo *answer) {
    (void)timeouts;
    forward *self = argument;
    self->pending--;
    /* That a family has no address counts for nothing while the other is in doubt. */
    int error = weft__cares_error(status);
    if (error < 0 && error != -ENXIO)
        self->error = error;
    if (!answer)
        return;
    if (!self->has_ended)
        for (const struct ares_addrinfo_node *node = answer->nodes; node; node = node->ai_next)
            weft__lookup_report(self->lookup, node->ai_addr, node->ai_addrlen);
    ares_freeaddrinfo(answer);
}

static bool is_absolute(const char *name) {
    return name[strlen(name) - 1] == '.';
}

/* Some versions of c-ares apply the search list in spite of ARES_FLAG_NOSEARCH, but none does to a
 * name with a final dot. */
static void ask_addresses(forward *self, ares_channel channel, int family, bool may_search) {
    const char *given = self->lookup->name;
    char name[WEFT_HOST_NAME_SIZE];
    snprintf(name, sizeof name, "%s%s", given, may_search || is_absolute(given) ? "" : ".");
    struct ares_addrinfo_hints hints = {.ai_family = family, .ai_socktype = SOCK_STREAM};
    self->pending++;
    ares_getaddrinfo(channel, name, NULL, &hints, take_addresses, self);
}

static bool is_in_hosts_file(ares_channel channel, const char *name) {
    struct hostent *host;
    int status = ares_gethostbyname_file(channel, name, AF_UNSPEC, &host);
    if (status == ARES_SUCCESS)
        ares_free_hostent(host);
    return status != ARES_ENOTFOUND;
}

static bool asks_for_more_dots(const char *settings, long dots) {
    static const char option[] = "ndots:";
    for (const char *next = settings; next && (next = strstr(next, option));) {
        next += strlen(option);
        if (strtol(next, NULL, 10) > dots)
            return true;
    }
    return false;
}

/* Whether the search list may come before the name as it is. c-ares keeps the setting to itself. */
static bool may_search_first(const char *name) {
    long dots = 0;
    for (const char *next = name; *next; next++)
        dots += *next == '.';
    if (dots == 0 || asks_for_more_dots(getenv("RES_OPTIONS"), dots))
        return true;
    FILE *file = fopen("/etc/resolv.conf", "re");
    if (!file)
        return errno != ENOENT;
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, file) >= 0 && !asks_for_more_dots(line, dots))
        continue;
    bool searches = !feof(file);
    free(line);
    fclose(file);
    return searches;
}

/* A lookup of one family goes past a line of the hosts file, or a search domain, that has only the
 * other, and may end at another host. So they go apart only for the name as it is. */
static bool can_split(ares_channel channel, const weft__lookup *lookup) {
    if (lookup->options->servers)
        return true;
    if (!is_absolute(lookup->name) && may_search_first(lookup->name))
        return false;
    return !is_in_hosts_file(channel, lookup->name);
}

WEFT_FRAME(int, weft__cares_lookup) {
    weft__lookup *lookup;
    forward query;
    ares_channel channel;
};

int weft__cares_lookup(weft__lookup *lookup) {
    return WEFT_START(weft__cares_lookup, lookup, {.lookup = lookup});
}

WEFT_BEGIN(weft__cares_lookup, f)
    int error = weft__cares_open(&f->channel, f->lookup->options,
                                 f->lookup->options->servers ? DNS_ONLY : NULL);
    if (error < 0)
        WEFT_RETURN(error);
    if (f->lookup->may_split && can_split(f->channel, f->lookup)) {
        f->lookup->is_split = true;
        ask_addresses(&f->query, f->channel, AF_INET6, false);
        ask_addresses(&f->query, f->channel, AF_INET, false);
        WEFT_AWAIT_TO(error, weft__cares_serve(f->channel, &f->query.pending));
        if (error < 0 || f->query.error < 0)
            WEFT_RETURN(error < 0 ? error : f->query.error);
        if (f->lookup->has_found || f->lookup->options->servers || is_absolute(f->lookup->name))
            WEFT_RETURN(0);
        f->lookup->is_split = false;
    }
    ask_addresses(&f->query, f->channel, AF_UNSPEC, !f->lookup->options->servers);
    WEFT_AWAIT_TO(error, weft__cares_serve(f->channel, &f->query.pending));
    WEFT_RETURN(error < 0 ? error : f->query.error);
    WEFT_CLEANUP
    f->query.has_ended = true;
    if (f->channel)
        ares_destroy(f->channel);
WEFT_END

typedef struct reverse {
    char *name;
    int family;
    const unsigned char *host;
    int host_size;
    int pending;
    int error;
} reverse;

static void take_host(void *argument, int status, int timeouts, struct hostent *host) {
    (void)timeouts;
    reverse *self = argument;
    self->error = weft__cares_error(status);
    if (self->error == 0 && host)
        snprintf(self->name, WEFT_HOST_NAME_SIZE, "%s", host->h_name);
}

static void take_pointer(void *argument, int status, int timeouts, unsigned char *answer,
                         int size) {
    reverse *self = argument;
    self->pending--;
    struct hostent *host = NULL;
    if (status == ARES_SUCCESS)
        status =
            ares_parse_ptr_reply(answer, size, self->host, self->host_size, self->family, &host);
    take_host(self, status, timeouts, host);
    if (host)
        ares_free_hostent(host);
}

static void ask_pointer(reverse *self, ares_channel channel) {
    char name[WEFT_HOST_NAME_SIZE];
    char *end = name;
    for (int i = self->host_size - 1; i >= 0; i--) {
        unsigned byte = self->host[i];
        if (self->family == AF_INET)
            end += snprintf(end, sizeof "255.", "%u.", byte);
        else
            end += snprintf(end, sizeof "f.f.", "%x.%x.", byte % 16, byte / 16);
    }
    stpcpy(end, self->family == AF_INET ? "in-addr.arpa" : "ip6.arpa");
    self->pending++;
    ares_query(channel, name, INTERNET_CLASS, POINTER_RECORD, take_pointer, self);
}

static reverse reverse_of(const weft__address *address, char *name) {
    reverse self = {.name = name, .family = address->any.sa_family, .error = -ENXIO};
    if (self.family == AF_INET) {
        self.host = (const unsigned char *)&address->ipv4.sin_addr;
        self.host_size = sizeof address->ipv4.sin_addr;
    } else {
        self.host = address->ipv6.sin6_addr.s6_addr;
        self.host_size = sizeof address->ipv6.sin6_addr;
    }
    return self;
}

WEFT_FRAME(int, weft__cares_reverse) {
    reverse query;
    const weft_resolve_options *options;
    ares_channel channel;
};

int weft__cares_reverse(char name[WEFT_HOST_NAME_SIZE], const weft__address *address,
                        const weft_resolve_options *options) {
    return WEFT_START(weft__cares_reverse, reverse_of(address, name), options);
}

/* `ares_gethostbyaddr` reports a server's failure as a missing name, so it only reads the file. */
WEFT_BEGIN(weft__cares_reverse, f)
    int error = weft__cares_open(&f->channel, f->options, HOSTS_FILE_ONLY);
    if (error < 0)
        WEFT_RETURN(error);
    if (!f->options->servers)
        ares_gethostbyaddr(f->channel, f->query.host, f->query.host_size, f->query.family,
                           take_host, &f->query);
    if (f->query.error == -ENXIO)
        ask_pointer(&f->query, f->channel);
    WEFT_AWAIT_TO(error, weft__cares_serve(f->channel, &f->query.pending));
    ares_destroy(f->channel);
    WEFT_RETURN(error < 0 ? error : f->query.error);
WEFT_END

#endif
