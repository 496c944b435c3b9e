/* Accepting connections, through the errors that pass. */
#include "io/listener.h"

#include "io/socket.h"
#include <stdlib.h>
#include <weft/scope.h>

/* The error belongs to one queued connection, which it has used up. */
static bool is_lost_connection(int error) {
    switch (-error) {
    case ECONNABORTED:
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case ENETDOWN:
    case ENETUNREACH:
#ifdef ENONET
    case ENONET:
#endif
    case ENOPROTOOPT:
    case EOPNOTSUPP:
    case EPROTO:
    case ETIMEDOUT:
        return true;
    default:
        return false;
    }
}

/* The connection stays queued: trying again at once would spin, and no new event need come. */
static bool is_shortage(int error) {
    return error == -EMFILE || error == -ENFILE || error == -ENOBUFS || error == -ENOMEM ||
           error == -ENOSPC;
}

WEFT_FRAME(int, weft_accept) {
    weft_listener *listener;
    weft_stream **out;
    weft__socket *peer;
    weft__op op;
    int64_t pause;
};

/* Like `weft__op_run`. The stream is made first, so that lack of memory loses no connection. */
static int accept_once(weft_listener *listener, weft__socket **peer, weft__op *op) {
    if (!*peer)
        *peer = weft__socket_new();
    if (!*peer)
        return -ENOMEM;
    *op = (weft__op){.kind = WEFT__ACCEPT, .handle = &listener->handle};
    return weft__op_run(op);
}

/* A close overrides even success, which would invite the caller to use the freed listener again. */
static int end_call(weft_listener *listener, int result) {
    listener->calls--;
    if (!weft_event_is_set(&listener->closed))
        return result;
    if (listener->calls == 0)
        free(listener);
    return -EBADF;
}

int weft_accept(weft_listener *listener, weft_stream **out) {
    return WEFT_START(weft_accept, listener, out);
}

WEFT_BEGIN(weft_accept, f)
    static const weft__wait_kind awaiting_turn = {.name = "weft_accept",
                                                  .cancel = weft__wake_cancelled};
    int result;
    *f->out = NULL;
    f->listener->calls++;
    WEFT_AWAIT_TO(result, weft__turn_take(&f->listener->accepting, &awaiting_turn));
    if (result < 0)
        WEFT_RETURN(end_call(f->listener, result));

    while (!weft_event_is_set(&f->listener->closed)) {
        result = weft__cancelled() ? -ECANCELED : weft__reactor_open(weft__current.loop);
        /* On Linux this has the number of EOPNOTSUPP, and would pass for a lost connection. */
        if (result == -ENOTSUP)
            break;
        if (result == 0)
            WEFT_AWAIT_TO(result, accept_once(f->listener, &f->peer, &f->op));
        if (result >= 0) {
            f->peer->handle.fd = result;
            break;
        }
        if (is_shortage(result)) {
            f->pause = weft__next_pause(f->pause);
            WEFT_AWAIT_TO(result, weft_timeout(f->pause, weft_event_wait(&f->listener->closed)));
        } else if (is_lost_connection(result)) {
            WEFT_AWAIT_TO(result, weft__finish(result));
        } else {
            break;
        }
    }
    weft__turn_pass(&f->listener->accepting);
    result = end_call(f->listener, result < 0 ? result : 0);
    if (result == 0)
        *f->out = &f->peer->stream;
    else if (f->peer)
        weft_close(&f->peer->stream);
    WEFT_RETURN(result);
WEFT_END
