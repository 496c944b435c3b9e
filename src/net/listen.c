/* Opening and closing listeners. */
#include "net/listener.h"

#include "backend/inherited.h"
#include "net/address.h"
#include "net/lookup.h"
#include <stdlib.h>

/* The listener owns the handle of `model` once this has succeeded. */
static int new_listener(weft_listener **out, weft_listener model) {
    weft_address address;
    int error = weft__handle_address(&model.handle, false, &address);
    if (error < 0)
        return error;
    *out = malloc(sizeof **out);
    if (!*out)
        return -ENOMEM;
    model.port = weft_address_port(&address);
    **out = model;
    return 0;
}

/* Makes a listener of a handle whose opening gave `error`, and closes the handle if that fails. */
static int keep_or_close(weft_listener **out, weft_listener *model, int error) {
    if (error == 0 && (error = new_listener(out, *model)) < 0)
        weft__handle_close(&model->handle);
    return error;
}

static int open_at(weft_listener **out, const weft_address *address,
                   const weft_listen_options *options) {
    /* A server should learn now that it cannot wait, not at its first accept. */
    int error = weft__reactor_open(weft__current.loop);
    if (error < 0)
        return error;
    weft_listener model = {0};
    if (weft__address_family(address) == WEFT__UNIX) {
        model.receive_buffer = options->receive_buffer;
        model.send_buffer = options->send_buffer;
    }
    return keep_or_close(out, &model,
                         weft__current_system()->listen(&model.handle, address, options));
}

static int open_parsed(weft_listener **out, weft_address *address, const char *text,
                       const weft_listen_options *options) {
    int error = open_at(out, address, options);
    if (error == -EAFNOSUPPORT && !options->ipv6_only && weft__address_fall_back(address, text))
        error = open_at(out, address, options);
    return error;
}

enum {
    MOST_CANDIDATES = 32
};

typedef struct candidates {
    weft__lookup lookup;
    weft_address addresses[MOST_CANDIDATES];
    size_t count;
} candidates;

static void add_candidate(weft__lookup *lookup, const weft_address *address) {
    candidates *self = WEFT__CONTAINER(lookup, candidates, lookup);
    if (self->count < MOST_CANDIDATES)
        self->addresses[self->count++] = *address;
}

/* Any other error ends the search: a second server must not settle on the name's next address. */
static int open_first_own(weft_listener **out, const candidates *found,
                          const weft_listen_options *options) {
    for (weft__family family = options->ipv6_only ? WEFT__IPV6 : WEFT__IPV4; family <= WEFT__IPV6;
         family++) {
        for (size_t i = 0; i < found->count; i++) {
            if (weft__address_family(&found->addresses[i]) != family)
                continue;
            int error = open_at(out, &found->addresses[i], options);
            if (error != -EADDRNOTAVAIL && error != -EAFNOSUPPORT)
                return error;
        }
    }
    return found->count > 0 ? -EADDRNOTAVAIL : -ENXIO;
}

WEFT_FRAME(int, listen_by_name) {
    weft_listener **out;
    const char *text;
    const weft_listen_options *options;
    candidates found;
};

static int listen_by_name(weft_listener **out, const char *text,
                          const weft_listen_options *options) {
    return WEFT_START(listen_by_name, out, text, options, {.lookup.found = add_candidate});
}

WEFT_BEGIN(listen_by_name, f)
    int error = weft__lookup_begin(&f->found.lookup, f->text);
    if (error == 0)
        error = weft__reactor_open(weft__current.loop);
    if (error == 0 && f->found.count == 0)
        WEFT_AWAIT_TO(error, weft__ask_system((weft__name_question){.lookup = &f->found.lookup}));
    if (error < 0 || weft__cancelled())
        WEFT_RETURN(error < 0 ? error : -ECANCELED);
    WEFT_RETURN(open_first_own(f->out, &f->found, f->options));
WEFT_END

WEFT_FRAME(int, weft_listen) {
    weft_listener **out;
    const char *address;
    const weft_listen_options *options;
};

int weft_listen(weft_listener **out, const char *address, const weft_listen_options *options) {
    static const weft_listen_options defaults;
    return WEFT_START(weft_listen, out, address, options ? options : &defaults);
}

WEFT_BEGIN(weft_listen, f)
    WEFT__CLEAR(f->out);
    /* Giving way comes first, so that a call that loses a race has opened nothing. */
    WEFT_AWAIT(weft__pace());
    if (weft__cancelled())
        WEFT_RETURN(-ECANCELED);
    weft_address parsed;
    int error = f->options->backlog >= 0 ? weft_address_parse(&parsed, f->address) : -EINVAL;
    if (error == 0)
        WEFT_RETURN(open_parsed(f->out, &parsed, f->address, f->options));
    if (error == -ENOSYS)
        WEFT_AWAIT_TO(error, listen_by_name(f->out, f->address, f->options));
    WEFT_RETURN(error);
WEFT_END

/* Reads only what never changes, since `listener` may be another thread's. */
int weft_listener_clone(weft_listener **out, const weft_listener *listener) {
    *out = NULL;
    if (!weft__handle_is_usable(&listener->handle))
        return -ENOTSUP;
    weft_listener model = {.receive_buffer = listener->receive_buffer,
                           .send_buffer = listener->send_buffer};
    return keep_or_close(out, &model,
                         weft__current_system()->clone(&model.handle, &listener->handle));
}

int weft_listener_from_fd(weft_listener **out, int fd) {
    *out = NULL;
    weft_listener model = {0};
    int error = weft__adopt_socket(&model.handle, fd, WEFT__LISTENER);
    if (error < 0)
        return error;
    error = new_listener(out, model);
    weft__adoption_end(&model.handle, fd, error);
    return error;
}

int weft_listener_fd(const weft_listener *listener) {
    return weft__handle_descriptor(&listener->handle);
}

int weft_listener_address(const weft_listener *listener, weft_address *out) {
    return weft__handle_address(&listener->handle, false, out);
}

int weft_listener_port(const weft_listener *listener) {
    return listener->port;
}

void weft_listener_close(weft_listener *listener) {
    if (!listener)
        return;
    bool is_unused = weft__lifetime_close(&listener->lifetime);
    weft__listener_resume(listener, -EBADF);
    weft__handle_close(&listener->handle);
    weft__wake_all(&listener->accepting.waiters, -EBADF);
    if (is_unused)
        free(listener);
}
