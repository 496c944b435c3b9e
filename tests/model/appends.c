/* A stream that is closed with appended bytes, of which the peer must get every one. */
#include "model/steps.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    /* More than the kernel takes before the peer reads. */
    LARGE_APPEND = 300 * 1000,
    SEND_BUFFER = 64 * 1024
};

typedef struct transfer {
    transport way;
    weft_stream *stream;
    int peer;
    size_t accepted;
} transfer;

/* What every transfer sends. */
static const char *message(void) {
    static char bytes[2 * LARGE_APPEND];
    if (bytes[0] == '\0')
        fill_bytes(bytes, 0, 0, sizeof bytes);
    return bytes;
}

static void append(transfer *self, size_t size) {
    note("  append %zu", size);
    int error = weft_append(self->stream, message() + self->accepted, size);
    require(error == 0, ERRORS "weft_append gave %s", weft_strerror(error));
    self->accepted += size;
}

/* These are small, so that no flush has to wait for the peer. */
static async void send_small_pieces(transfer *self) {
    for (size_t left = below(4); left > 0; left--) {
        append(self, 1 + below(300));
        if (one_in(3)) {
            note("  flush");
            int error = await weft_flush(self->stream);
            require(error == 0, ERRORS "weft_flush gave %s", weft_strerror(error));
        }
    }
}

static async void receive_all(transfer *self) {
    static char bytes[1 << 16];
    size_t received = 0;
    for (ssize_t count; (count = sys.read(self->peer, bytes, sizeof bytes)) != 0;) {
        if (count > 0) {
            require(received + (size_t)count <= self->accepted &&
                        memcmp(bytes, message() + received, (size_t)count) == 0,
                    ONCE "the peer got bytes that were not appended there");
            received += (size_t)count;
            continue;
        }
        require(errno == EAGAIN, CLOSING "the peer got an error: %s", strerror(errno));
        int error = await weft_timeout(PATIENCE, wait_for_peer(self->peer));
        require(error == 0, CLOSING "the peer got %zu of %zu appended bytes, and no end", received,
                self->accepted);
    }
    require(received == self->accepted,
            CLOSING "the peer got a clean end after %zu of %zu appended bytes", received,
            self->accepted);
}

static async void send_and_close(transfer *self) {
    self->peer = await open_connection(self->way, false, &self->stream);
    if (self->way == BY_TCP)
        sys.setsockopt(weft_stream_fd(self->stream), SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER},
                       sizeof(int));
    await send_small_pieces(self);
    if (one_in(4)) {
        append(self, LARGE_APPEND + below(1000));
        /* A flush that is cut short leaves the rest to the close. */
        if (one_in(2))
            await weft_timeout(0, weft_flush(self->stream));
    }
    bool is_flushed = weft_unflushed(self->stream) == 0;
    /* TCP sends its end only once the peer has made room for the bytes before it. */
    bool ends_at_once = is_flushed && self->accepted < LARGE_APPEND;
    weft_close(self->stream);
    require(!ends_at_once || peer_sees_close(self->peer),
            CLOSING "the peer of a flushed %s stream does not see its close",
            transport_name(self->way));
    await receive_all(self);
    peer_abort(self->peer);
}

void append_and_close(program *self) {
    count_use(APPENDS);
    transfer one = {.way = below(TRANSPORT_COUNT)};
    note("  appends to a %s stream", transport_name(one.way));
    weft_loop_spawn(self->loop, send_and_close(&one));
    run_tasks(self);
}
