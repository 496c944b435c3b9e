/* Connecting to one address, and the choice between that and a race. */
#include <weft/socket.h>

#include "net/connect_name.h"
#include "net/lookup.h"
#include "os/posix/address.h"
#include "stream/handle_stream.h"

WEFT_FRAME(int, connect_once) {
    weft_stream **out;
    const weft__address *address;
    const weft_connect_options *options;
    weft__socket *socket;
    weft__op op;
};

static int connect_once(weft_stream **out, const weft__address *address,
                        const weft_connect_options *options) {
    return WEFT_START(connect_once, out, address, options);
}

WEFT_BEGIN(connect_once, f)
    f->socket = weft__socket_new();
    if (!f->socket)
        WEFT_RETURN(-ENOMEM);
    int result = weft__socket_open_for(f->address, f->options);
    if (result >= 0) {
        f->socket->handle.fd = result;
        f->socket->is_plain_tcp = f->address->any.sa_family != AF_UNIX;
        f->socket->handle.short_read_drains = f->socket->is_plain_tcp;
        f->op = (weft__op){.kind = WEFT__CONNECT,
                           .handle = &f->socket->handle,
                           .from = &f->address->any,
                           .size = f->address->size};
        WEFT_AWAIT_TO(result, weft__op_run(&f->op));
    }
    if (result < 0)
        weft_close(&f->socket->stream);
    else
        *f->out = &f->socket->stream;
    WEFT_RETURN(result);
WEFT_END

WEFT_FRAME(int, weft_connect_address) {
    weft_stream **out;
    weft__address address;
    const weft_connect_options *options;
    int64_t pause;
};

int weft_connect_address(weft_stream **out, const weft_address *address,
                         const weft_connect_options *options) {
    return WEFT_START(weft_connect_address, out, *weft__address_of(address), options);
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
