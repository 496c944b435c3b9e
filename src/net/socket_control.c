/* Asking and changing a stream's socket while it is open. */
#include "stream/stream.h"

static int ask(const weft_stream *stream, bool of_peer, weft_address *out) {
    *out = (weft_address){{0}};
    return stream->handle ? weft__handle_address(stream->handle, of_peer, out) : -ENOTSOCK;
}

int weft_stream_local_address(const weft_stream *stream, weft_address *out) {
    return ask(stream, false, out);
}

int weft_stream_peer_address(const weft_stream *stream, weft_address *out) {
    return ask(stream, true, out);
}

/* A Unix socket would take some of the options and ignore them. */
static int set_tcp(weft_stream *stream, weft__option option) {
    int error = stream->handle ? weft__handle_check_tcp(stream->handle) : -ENOTSOCK;
    return error < 0 ? error : weft__handle_set(stream->handle, option);
}

int weft_tcp_set_nagle(weft_stream *stream, bool nagle) {
    return set_tcp(stream, (weft__option){.setting = WEFT__NAGLE, .value = nagle});
}

int weft_tcp_set_keep_alive(weft_stream *stream, const weft_keep_alive *keep_alive) {
    static const weft_keep_alive none;
    return set_tcp(stream, (weft__option){.setting = WEFT__KEEP_ALIVE,
                                          .keep_alive = keep_alive ? keep_alive : &none});
}

int weft_tcp_set_reset_on_close(weft_stream *stream, bool reset) {
    return set_tcp(stream, (weft__option){.setting = WEFT__RESET_ON_CLOSE, .value = reset});
}
