/* Lookups through c-ares. Its callbacks may run inside any call on the channel, the one that
 * destroys it too, so they only store. */
#include "io/lookup.h"

#ifdef WEFT_HAVE_CARES
#include "io/cares.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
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
    /* Half an answer may come when the channel is destroyed. */
    if (self->pending >= 0)
        for (const struct ares_addrinfo_node *node = answer->nodes; node; node = node->ai_next)
            weft__lookup_report(self->lookup, node->ai_addr, node->ai_addrlen);
    ares_freeaddrinfo(answer);
}

static void ask_family(forward *self, ares_channel channel, int family) {
    struct ares_addrinfo_hints hints = {.ai_family = family, .ai_socktype = SOCK_STREAM};
    self->pending++;
    ares_getaddrinfo(channel, self->lookup->name, NULL, &hints, take_addresses, self);
}

/* A lookup of one family goes past a line of the hosts file, or a search domain, that has only the
 * other, and may end at another host. A name without a dot is meant for the search list. */
static bool can_split(ares_channel channel, const weft__lookup *lookup) {
    if (lookup->options->servers)
        return true;
    if (!strchr(lookup->name, '.'))
        return false;
    struct hostent *host;
    int status = ares_gethostbyname_file(channel, lookup->name, AF_UNSPEC, &host);
    if (status == ARES_SUCCESS)
        ares_free_hostent(host);
    return status == ARES_ENOTFOUND;
}

/* Some versions of c-ares apply the search list in spite of ARES_FLAG_NOSEARCH. */
static void make_absolute(char *name) {
    size_t length = strlen(name);
    if (name[length - 1] != '.')
        memcpy(name + length, ".", sizeof ".");
}

static void ask_addresses(forward *self, ares_channel channel) {
    weft__lookup *lookup = self->lookup;
    if (lookup->options->servers)
        make_absolute(lookup->name);
    lookup->is_split = lookup->may_split && can_split(channel, lookup);
    if (lookup->is_split) {
        ask_family(self, channel, AF_INET6);
        ask_family(self, channel, AF_INET);
    } else {
        ask_family(self, channel, AF_UNSPEC);
    }
}

WEFT_FRAME(int, weft__cares_lookup) {
    forward query;
    ares_channel channel;
};

int weft__cares_lookup(weft__lookup *lookup) {
    return WEFT_START(weft__cares_lookup, {.lookup = lookup});
}

WEFT_BEGIN(weft__cares_lookup, f)
    const weft_resolve_options *options = f->query.lookup->options;
    int error = weft__cares_open(&f->channel, options, options->servers ? DNS_ONLY : NULL);
    if (error < 0)
        WEFT_RETURN(error);
    ask_addresses(&f->query, f->channel);
    WEFT_AWAIT_TO(error, weft__cares_serve(f->channel, &f->query.pending));
    f->query.pending = 0;
    ares_destroy(f->channel);
    WEFT_RETURN(error < 0 ? error : f->query.error);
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
    if (self->error == 0)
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
