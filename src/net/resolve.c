/* Looking names up: the public calls, and the choice of a resolver. */
#include <weft/resolve.h>

#include "core/wait.h"
#include "net/address.h"
#include "net/lookup.h"
#include <string.h>
#include <weft/macros.h>

static const weft_resolve_options defaults;

static bool needs_cares(const weft_resolve_options *options) {
    return options->servers || options->cares;
}

static bool uses_system(const weft_resolve_options *options) {
#ifdef WEFT_HAVE_CARES
    bool asks_for_cares = needs_cares(options) || options->timeout != 0 || options->tries != 0;
    return options->system_resolver || weft__simulated || !asks_for_cares;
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

#ifdef WEFT_HAVE_CARES
/* The parser of c-ares would take an empty list, or a mistyped port, for the default. */
static int parse_servers(weft__resolver *resolver, const char *list) {
    while (resolver->server_count < WEFT__MOST_SERVERS) {
        char text[WEFT_ADDRESS_TEXT_SIZE] = "";
        size_t length = strcspn(list, ",");
        if (length < sizeof text)
            memcpy(text, list, length);
        weft_address *server = &resolver->servers[resolver->server_count++];
        if (weft_address_parse(server, text) < 0 || weft_address_port(server) <= 0 ||
            strchr(text, '%') || weft__address_lacks_host(text))
            break;
        if (list[length] == '\0')
            return 0;
        list += length + 1;
    }
    return -EINVAL;
}

WEFT_FRAME(int, ask_cares) {
    weft__name_question asked;
    weft__resolver resolver;
};

WEFT_BEGIN(ask_cares, f)
    const char *servers = f->resolver.options->servers;
    int error = servers ? parse_servers(&f->resolver, servers) : 0;
    if (error == 0 && f->asked.lookup)
        WEFT_AWAIT_TO(error, weft__cares_lookup(f->asked.lookup, &f->resolver));
    else if (error == 0)
        WEFT_AWAIT_TO(error, weft__cares_reverse(f->asked.name, f->asked.address, &f->resolver));
    WEFT_RETURN(error);
WEFT_END
#endif

static int ask(weft__name_question asked, const weft_resolve_options *options) {
#ifdef WEFT_HAVE_CARES
    if (!uses_system(options))
        return WEFT_START(ask_cares, asked, {.options = options});
#endif
    (void)options;
    return weft__ask_system(asked);
}

WEFT_FRAME(int, weft__lookup_run) {
    weft__lookup *lookup;
    const char *text;
};

int weft__lookup_run(weft__lookup *lookup, const char *text) {
    return WEFT_START(weft__lookup_run, lookup, text);
}

WEFT_BEGIN(weft__lookup_run, f)
    int error = weft__lookup_begin(f->lookup, f->text);
    if (error < 0 || f->lookup->has_found)
        WEFT_RETURN(error);
    if (!f->lookup->options)
        f->lookup->options = &defaults;
    error = refusal(f->lookup->options);
    if (error == 0)
        WEFT_AWAIT_TO(error, ask((weft__name_question){.lookup = f->lookup}, f->lookup->options));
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
        f->plain = weft__address_unmapped(f->address);
        WEFT_AWAIT_TO(
            error, ask((weft__name_question){.address = &f->plain, .name = f->name}, f->options));
    }
    /* A stranger wrote the answer, and it may end up in a log or a command. */
    if (error == 0 && !weft__name_is_well_formed(f->name))
        error = -ENXIO;
    if (error < 0)
        f->name[0] = '\0';
    WEFT_RETURN(error);
WEFT_END
