#include "relay.h"

#include <arpa/inet.h>

enum {
    CANCEL_REQUEST = 80877102
};

static async int pause_if_due(relay *self, size_t size) {
    if (self->bytes_until_pause == 0)
        return 0;
    self->bytes_until_pause -= size < self->bytes_until_pause ? size : self->bytes_until_pause;
    if (self->bytes_until_pause > 0)
        return 0;
    self->pauses++;
    return await weft_event_wait(&self->resumes);
}

static async void pump(relay *self, int session, weft_stream *from, weft_stream *to) {
    char bytes[16384];
    ssize_t size;
    while ((size = await weft_read(from, bytes, sizeof bytes)) > 0) {
        if (await pause_if_due(self, (size_t)size) < 0)
            break;
        if (session > self->silent_sessions && await weft_write(to, bytes, (size_t)size) < 0)
            break;
    }
}

static async void pass_on(relay *self, weft_stream *client) {
    defer weft_close(client);
    uint32_t header[2];
    if (await weft_read_exact(client, header, sizeof header) < 0)
        return;
    bool is_cancel = ntohl(header[1]) == CANCEL_REQUEST;
    int session = is_cancel ? INT32_MAX : ++self->sessions;
    self->cancels += is_cancel;
    if (self->refuses || (is_cancel && self->cancels <= self->cancels_to_drop))
        return;
    if (await weft_event_wait(is_cancel ? &self->passes_cancels : &self->passes_sessions) < 0)
        return;

    char address[WEFT_ADDRESS_TEXT_SIZE];
    snprintf(address, sizeof address, "unix:%s/.s.PGSQL.5432", server_folder);
    weft_stream *database;
    if (await weft_connect(&database, address, NULL) < 0)
        return;
    defer weft_close(database);
    await weft_write(database, header, sizeof header);
    await weft_race(NULL, pump(self, session, client, database),
                    pump(self, session, database, client));
}

static async void serve(relay *self) {
    weft_stream *client;
    while (await weft_accept(self->listener, &client) == 0)
        weft_spawn(self->tasks, pass_on(self, client));
}

async void open_relay(relay *self) {
    *self = (relay){.tasks = weft_group_new()};
    weft_event_set(&self->passes_sessions);
    weft_event_set(&self->passes_cancels);
    assert_int_equal(await weft_listen(&self->listener, IPV4, NULL), 0);
    self->port = weft_listener_port(self->listener);
    snprintf(self->conninfo, sizeof self->conninfo,
             "host=127.0.0.1 port=%d user=weft dbname=postgres sslmode=disable", self->port);
    weft_spawn(self->tasks, serve(self));
}

async void close_relay(relay *self) {
    await weft_group_free(self->tasks);
    weft_listener_close(self->listener);
}

async void wait_for_count(const int *count, int least) {
    while (*count < least)
        assert_int_equal(await weft_sleep(WEFT_MS(1)), 0);
}
