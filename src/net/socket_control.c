/* Asking and changing a stream's socket while it is open. */
#include "backend/backend.h"
#include "backend/posix/socket_option.h"
#include "os/posix/address.h"
#include "stream/stream.h"
#include <errno.h>
#include <netinet/tcp.h>

/* `weft_stream_fd` would take it that the descriptor is now in the user's hands. */
static int descriptor_of(const weft_stream *stream) {
    return stream->handle ? stream->handle->fd : weft_stream_fd(stream);
}

static int ask(int (*question)(weft_address *, int), const weft_stream *stream, weft_address *out) {
    int fd = descriptor_of(stream);
    *out = (weft_address){{0}};
    return fd < 0 ? -ENOTSOCK : question(out, fd);
}

int weft_stream_local_address(const weft_stream *stream, weft_address *out) {
    return ask(weft__address_local, stream, out);
}

int weft_stream_peer_address(const weft_stream *stream, weft_address *out) {
    return ask(weft__address_peer, stream, out);
}

/* A Unix socket would take some of the options and ignore them. */
static int tcp_descriptor(const weft_stream *stream) {
    weft_address address;
    int result = weft_stream_local_address(stream, &address);
    if (result == 0)
        result = weft_address_port(&address);
    return result < 0 ? result : descriptor_of(stream);
}

int weft_tcp_set_nagle(weft_stream *stream, bool nagle) {
    int fd = tcp_descriptor(stream);
    return fd < 0 ? fd : weft__socket_set(fd, IPPROTO_TCP, TCP_NODELAY, !nagle);
}

int weft_tcp_set_keep_alive(weft_stream *stream, const weft_keep_alive *keep_alive) {
    static const weft_keep_alive none;
    int fd = tcp_descriptor(stream);
    return fd < 0 ? fd : weft__socket_set_keep_alive(fd, keep_alive ? keep_alive : &none);
}

int weft_tcp_set_reset_on_close(weft_stream *stream, bool reset) {
    struct linger linger = {.l_onoff = reset};
    int fd = tcp_descriptor(stream);
    return fd < 0 ? fd : weft__socket_set_bytes(fd, SOL_SOCKET, SO_LINGER, &linger, sizeof linger);
}
