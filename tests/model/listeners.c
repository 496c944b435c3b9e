/* Connections in the making: listeners that the program accepts from, and servers that it calls. */
#include "model/wait.h"

#include <sys/socket.h>
#include <unistd.h>

static weft_stream *stream_of(const call *winner, long result) {
    require(result == 0, ERRORS "%s gave %s", name_of(winner), weft_strerror((int)result));
    require(*winner->into.stream, LOSERS "%s succeeded, yet its pointer is NULL", name_of(winner));
    return *winner->into.stream;
}

static async void open_listener(source *self) {
    char text[WEFT_ADDRESS_TEXT_SIZE];
    choose_address(self->way, false, text);
    int error = await weft_listen(&self->listener, text, NULL);
    require(error == 0, SETUP "weft_listen gave %s", weft_strerror(error));
    weft_listener_address(self->listener, &self->address);
    note("  source %zu is a listener on %s", self->number, text);
}

/* Each client sends its place in the queue. */
static void add_client(source *self, weft_group *helpers) {
    (void)helpers;
    if (self->given - self->taken >= 3)
        return;
    self->clients[self->given] = peer_connect(&self->address, (unsigned char)self->given);
    self->given++;
}

static bool supply_client(const call *wanting, weft_group *helpers) {
    if (wanting->source->given == wanting->source->taken)
        add_client(wanting->source, helpers);
    return true;
}

static void take_accepted(const call *winner, long result) {
    source *self = winner->source;
    weft_stream *accepted = stream_of(winner, result);
    unsigned char tag;
    require(sys.recv(weft_stream_fd(accepted), &tag, 1, MSG_PEEK | MSG_DONTWAIT) == 1,
            ONCE "%s gave a connection without its first byte", name_of(winner));
    require(tag == self->taken, ONCE "%s gave connection %d in place of connection %zu",
            name_of(winner), tag, self->taken);
    peer_abort(self->clients[self->taken++]);
    weft_close(accepted);
}

static void close_listener(source *self) {
    weft_listener_close(self->listener);
    int successor = peer_listen(&self->address);
    require(successor >= 0, CLOSING "the address of a closed %s listener is still in use",
            transport_name(self->way));
    sys.close(successor);
}

static async void finish_listener(source *self) {
    while (!self->is_closed && self->taken < self->given) {
        weft_stream *accepted;
        call taker = {.operation = ACCEPT, .source = self, .into.stream = &accepted};
        int error = await weft_timeout(PATIENCE, weft_accept(self->listener, &accepted));
        require(error != -ETIMEDOUT, ONCE "a listener lost connection %zu", self->taken);
        take_accepted(&taker, error);
    }
    for (size_t i = self->taken; i < self->given; i++)
        peer_abort(self->clients[i]);
    if (!self->is_closed)
        weft_listener_close(self->listener);
}

const source_kind listener_kind = {.first = ACCEPT,
                                   .last = ACCEPT,
                                   .open = open_listener,
                                   .feed = add_client,
                                   .supply = supply_client,
                                   .take = take_accepted,
                                   .close = close_listener,
                                   .finish = finish_listener};

static async void open_server(source *self) {
    char text[WEFT_ADDRESS_TEXT_SIZE];
    choose_address(self->way, true, text);
    weft_address_parse(&self->address, text);
    self->peer = peer_listen(&self->address);
    require(self->peer >= 0, SETUP "a peer could not listen on %s", text);
    note("  source %zu is a server on %s", self->number, text);
}

/* The kernel completes a connection unasked, in its own time. */
static bool supply_nothing(const call *wanting, weft_group *helpers) {
    (void)wanting;
    (void)helpers;
    return false;
}

static void take_connected(const call *winner, long result) {
    weft_stream *connected = stream_of(winner, result);
    weft_address reached;
    require(weft_stream_peer_address(connected, &reached) == 0 &&
                weft_address_equal(&reached, &winner->source->address),
            ONCE "a connect gave a stream that does not lead to its server");
    weft_close(connected);
}

/* A server may see a loser's connection, but like the winner's, it must be closed by now. */
static void audit_server(source *self) {
    for (int peer; (peer = sys.accept(self->peer)) >= 0;) {
        require(peer_sees_close(peer), LOSERS "a connect that did not win left its socket open");
        peer_abort(peer);
    }
}

static async void finish_server(source *self) {
    sys.close(self->peer);
}

const source_kind server_kind = {.first = CONNECT,
                                 .last = CONNECT,
                                 .open = open_server,
                                 .supply = supply_nothing,
                                 .take = take_connected,
                                 .audit = audit_server,
                                 .finish = finish_server};
