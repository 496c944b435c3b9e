/* Making connections: to one address, by a race between a name's, or as a pair. */
#include <weft/socket.h>

#include "core/pause.h"
#include "net/address.h"
#include "net/connect_name.h"
#include "net/lookup.h"
#include "stream/handle_stream.h"

static int open_client(weft__handle *out, const weft_address *peer,
                       const weft_connect_options *options) {
    static const weft_connect_options defaults;
    options = options ? options : &defaults;
    weft_address source;
    bool has_source = options->local_address && weft__address_family(peer) != WEFT__UNIX;
    int error = has_source ? weft_address_parse(&source, options->local_address) : 0;
    if (error < 0)
        return error;
    if (has_source && weft__address_family(peer) == WEFT__IPV4)
        weft__address_fall_back(&source, options->local_address);
    if (has_source && weft__address_family(&source) != weft__address_family(peer))
        return -EAFNOSUPPORT;
    return weft__current_system()->open_client(out, peer, has_source ? &source : NULL, options);
}

WEFT_FRAME(int, connect_once) {
    weft_stream **out;
    const weft_connect_options *options;
    weft__op op;
    weft_stream *stream;
};

static int connect_once(weft_stream **out, const weft_address *address,
                        const weft_connect_options *options) {
    return WEFT_START(connect_once, out, options, {.kind = WEFT__CONNECT, .address = address});
}

WEFT_BEGIN(connect_once, f)
    f->stream = weft__handle_stream_new(WEFT__CONNECTION);
    if (!f->stream)
        WEFT_RETURN(-ENOMEM);
    f->op.handle = f->stream->handle;
    int error = open_client(f->op.handle, f->op.address, f->options);
    if (error == 0)
        WEFT_AWAIT_TO(error, weft__op_run(&f->op));
    if (error < 0)
        weft_close(f->stream);
    else
        *f->out = f->stream;
    WEFT_RETURN(error);
WEFT_END

WEFT_FRAME(int, weft_connect_address) {
    weft_stream **out;
    weft_address address;
    const weft_connect_options *options;
    int64_t pause;
};

int weft_connect_address(weft_stream **out, const weft_address *address,
                         const weft_connect_options *options) {
    return WEFT_START(weft_connect_address, out, *address, options);
}

WEFT_BEGIN(weft_connect_address, f)
    WEFT__CLEAR(f->out);
    WEFT_AWAIT(weft__pace());
    int error = weft__cancelled() ? -ECANCELED : 0;
    while (error == 0) {
        WEFT_AWAIT_TO(error, connect_once(f->out, &f->address, f->options));
        if (error != -EAGAIN)
            break;
        /* A Unix listener's backlog is full. Nothing is under way, and no event tells of room. */
        f->pause = weft__next_pause(f->pause);
        WEFT_AWAIT_TO(error, weft_sleep(f->pause));
    }
    WEFT_RETURN(error);
WEFT_END

WEFT_FRAME(int, weft_connect) {
    weft_stream **out;
    const char *text;
    const weft_connect_options *options;
    weft_address address;
    weft_stream *by_name;
};

int weft_connect(weft_stream **out, const char *address, const weft_connect_options *options) {
    return WEFT_START(weft_connect, out, address, options);
}

WEFT_BEGIN(weft_connect, f)
    WEFT__CLEAR(f->out);
    int error = weft__parse_unless_name(&f->address, f->text);
    if (error == 0)
        WEFT_AWAIT_TO(error, weft_connect_address(f->out, &f->address, f->options));
    else if (error == -ENOSYS)
        WEFT_AWAIT_TO(error, weft__connect_name(&f->by_name, f->text, f->options));
    else
        WEFT_AWAIT_TO(error, weft__finish(weft__cancelled() ? -ECANCELED : error));
    /* The attempts of a name are tasks of their own, which a rival's win does not hold back. */
    if (f->by_name && weft__has_lost(weft__running())) {
        weft_close(f->by_name);
        WEFT_RETURN(-ECANCELED);
    }
    if (f->by_name)
        *f->out = f->by_name;
    WEFT_RETURN(error);
WEFT_END

int weft_socket_pair(weft_stream **one, weft_stream **other) {
    return weft__handle_stream_pair(one, other, WEFT__CONNECTION);
}
