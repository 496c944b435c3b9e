/* The checks and the special names that come before either resolver. */
#include <weft/resolve.h>

#include "core/wait.h"
#include "net/lookup.h"
#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

#define LOCALHOST "localhost"

enum {
    LONGEST_LABEL = 63,
    LONGEST_NAME = 253,
    LOCALHOST_LENGTH = sizeof LOCALHOST - 1,
};

static const weft_resolve_options defaults;

static size_t length_without_root(const char *name) {
    size_t length = strlen(name);
    return length - (length > 0 && name[length - 1] == '.');
}

static bool is_well_formed(const char *name) {
    /* Only the system's resolver would take the likes of 0x7f000001 for an address. */
    struct in_addr number;
    if (length_without_root(name) > LONGEST_NAME || inet_aton(name, &number))
        return false;
    do {
        size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                     "0123456789-_");
        if (length == 0 || length > LONGEST_LABEL)
            return false;
        name += length;
    } while (*name == '.' && *++name != '\0');
    return *name == '\0';
}

static bool is_localhost(const char *name) {
    size_t length = length_without_root(name);
    if (length < LOCALHOST_LENGTH)
        return false;
    const char *last = name + length - LOCALHOST_LENGTH;
    return (last == name || last[-1] == '.') && strncasecmp(last, LOCALHOST, LOCALHOST_LENGTH) == 0;
}

static bool needs_cares(const weft_resolve_options *options) {
    return options->servers || options->cares;
}

static bool uses_system(const weft_resolve_options *options) {
#ifdef WEFT_HAVE_CARES
    bool asks_for_cares = needs_cares(options) || options->timeout != 0 || options->tries != 0;
    return options->system_resolver || !asks_for_cares;
#else
    (void)options;
    return true;
#endif
}

/* Why no resolver can be asked, or 0. */
static int refusal(const weft_resolve_options *options) {
    if (options->timeout < 0 || options->tries < 0)
        return -EINVAL;
    return needs_cares(options) && uses_system(options) ? -ENOTSUP : weft__loop_wait_error();
}

static int ask_addresses(weft__lookup *lookup) {
#ifdef WEFT_HAVE_CARES
    if (!uses_system(lookup->options))
        return weft__cares_lookup(lookup);
#endif
    return weft__system_lookup(lookup);
}

static int ask_name(char *name, const weft_address *address, const weft_resolve_options *options) {
#ifdef WEFT_HAVE_CARES
    if (!uses_system(options))
        return weft__cares_reverse(name, weft__address_of(address), options);
#endif
    (void)options;
    return weft__system_reverse(name, weft__address_of(address));
}

int weft__parse_unless_name(weft_address *out, const char *text) {
    int error = weft_address_parse(out, text);
    if (error == 0 && strncasecmp(text, LOCALHOST ":", LOCALHOST_LENGTH + 1) == 0)
        return -ENOSYS;
    return error;
}

void weft__lookup_report(weft__lookup *lookup, const struct sockaddr *address, size_t size) {
    weft_address found;
    if (weft_address_from_sockaddr(&found, address, size) < 0)
        return;
    weft_address_set_port(&found, lookup->port);
    lookup->has_found = true;
    lookup->found(lookup, &found);
}

/* IPv4 comes first because that is where a listener on `localhost` is. */
static void report_loopback(weft__lookup *lookup) {
    struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
    weft__lookup_report(lookup, (struct sockaddr *)&ipv4, sizeof ipv4);
    weft__lookup_report(lookup, (struct sockaddr *)&ipv6, sizeof ipv6);
}

WEFT_FRAME(int, weft__lookup_run) {
    weft__lookup *lookup;
    const char *text;
};

int weft__lookup_run(weft__lookup *lookup, const char *text) {
    return WEFT_START(weft__lookup_run, lookup, text);
}

WEFT_BEGIN(weft__lookup_run, f)
    f->lookup->port = weft__address_split(f->lookup->name, f->text);
    if (!is_well_formed(f->lookup->name))
        WEFT_RETURN(-EINVAL);
    if (is_localhost(f->lookup->name)) {
        report_loopback(f->lookup);
        WEFT_RETURN(0);
    }
    if (!f->lookup->options)
        f->lookup->options = &defaults;
    int error = refusal(f->lookup->options);
    if (error == 0)
        WEFT_AWAIT_TO(error, ask_addresses(f->lookup));
    if (f->lookup->has_found)
        WEFT_RETURN(0);
    WEFT_RETURN(error < 0 ? error : -ENXIO);
WEFT_END

typedef struct collection {
    weft__lookup lookup;
    weft_address *out;
    size_t capacity;
    int count;
} collection;

static void collect(weft__lookup *lookup, const weft_address *address) {
    collection *self = WEFT__CONTAINER(lookup, collection, lookup);
    if ((size_t)self->count < self->capacity)
        self->out[self->count++] = *address;
}

WEFT_FRAME(int, weft_resolve) {
    const char *text;
    collection found;
};

int weft_resolve(weft_address *out, size_t capacity, const char *address,
                 const weft_resolve_options *options) {
    return WEFT_START(
        weft_resolve, address,
        {.lookup = {.options = options, .found = collect}, .out = out, .capacity = capacity});
}

WEFT_BEGIN(weft_resolve, f)
    WEFT_AWAIT(weft__finish(0));
    if (weft__cancelled())
        WEFT_RETURN(-ECANCELED);
    int error = f->found.capacity == 0 ? -EINVAL : weft__parse_unless_name(f->found.out, f->text);
    if (error != -ENOSYS)
        WEFT_RETURN(error < 0 ? error : 1);
    WEFT_AWAIT_TO(error, weft__lookup_run(&f->found.lookup, f->text));
    WEFT_RETURN(error < 0 ? error : f->found.count);
WEFT_END

WEFT_FRAME(int, weft_resolve_reverse) {
    char *name;
    const weft_address *address;
    const weft_resolve_options *options;
    weft_address plain;
};

int weft_resolve_reverse(char name[WEFT_HOST_NAME_SIZE], const weft_address *address,
                         const weft_resolve_options *options) {
    return WEFT_START(weft_resolve_reverse, name, address, options ? options : &defaults);
}

WEFT_BEGIN(weft_resolve_reverse, f)
    WEFT_AWAIT(weft__finish(0));
    int error = weft__cancelled() ? -ECANCELED : weft_address_port(f->address);
    if (error >= 0)
        error = refusal(f->options);
    if (error == 0) {
        const weft__address *given = weft__address_of(f->address);
        weft__address_report(&f->plain, &given->any, given->size);
        WEFT_AWAIT_TO(error, ask_name(f->name, &f->plain, f->options));
    }
    /* A stranger wrote the answer, and it may end up in a log or a command. */
    if (error == 0 && !is_well_formed(f->name))
        error = -ENXIO;
    if (error < 0)
        f->name[0] = '\0';
    WEFT_RETURN(error);
WEFT_END
