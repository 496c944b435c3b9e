#include <weft/socket.h>

#include "io/address.h"
#include "io/socket.h"

WEFT_FRAME(int, connect_once) {
    weft_stream **out;
    const weft__address *address;
    bool nagle;
    weft__socket *socket;
    weft__op op;
};

static int connect_once(weft_stream **out, const weft__address *address, bool nagle) {
    return WEFT_START(connect_once, out, address, nagle);
}

WEFT_BEGIN(connect_once, f)
    f->socket = weft__socket_new();
    if (!f->socket)
        WEFT_RETURN(-ENOMEM);
    int result = weft__socket_open(f->address->any.sa_family, f->nagle);
    if (result >= 0) {
        f->socket->handle.fd = result;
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

WEFT_FRAME(int, weft_connect) {
    weft_stream **out;
    const char *text;
    const weft_connect_options *options;
    weft__address address;
    int64_t pause;
};

int weft_connect(weft_stream **out, const char *address, const weft_connect_options *options) {
    return WEFT_START(weft_connect, out, address, options);
}

WEFT_BEGIN(weft_connect, f)
    *f->out = NULL;
    WEFT_AWAIT(weft__finish(0));
    int error = weft__cancelled() ? -ECANCELED : weft__address_parse(&f->address, f->text);
    while (error == 0) {
        WEFT_AWAIT_TO(error, connect_once(f->out, &f->address, f->options && f->options->nagle));
        if (error != -EAGAIN)
            break;
        /* A Unix listener's backlog is full. Nothing is under way, and no event tells of room. */
        f->pause = weft__next_pause(f->pause);
        WEFT_AWAIT_TO(error, weft_sleep(f->pause));
    }
    WEFT_RETURN(error);
WEFT_END
