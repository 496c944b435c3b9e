/* TLS between two simulated hosts. */
#include "fixture.h"

#include <stdlib.h>

static async int serve(weft_tls_server *settings) {
    weft_listener *listener;
    assert_int_equal(await weft_listen(&listener, "0.0.0.0:443", NULL), 0);
    defer weft_listener_close(listener);
    session self = {.server_settings = settings};
    assert_int_equal(await weft_accept(listener, &self.server.stream), 0);
    await start_server(&self);
    defer close_end(&self.server);
    assert_int_equal(self.server.result, 0);
    await expect_text(self.server.stream, "hello");
    return await weft_write(self.server.stream, pattern(), LARGE / 8);
}

static async int fetch(weft_tls_client *settings) {
    session self = {.client_settings = settings, .name = "localhost"};
    assert_int_equal(await weft_connect(&self.client.stream, "server:443", NULL), 0);
    await start_client(&self);
    defer close_end(&self.client);
    assert_int_equal(self.client.result, 0);
    await send_text(self.client.stream, "hello");
    await expect_pattern_and_end(self.client.stream, LARGE / 8);
    return 0;
}

static char *events_of(uint64_t seed) {
    char *text;
    size_t size;
    FILE *events = open_memstream(&text, &size);
    weft_tls_client *client = CLIENT_WITH(0);
    weft_tls_server *server = SERVER_WITH(0);
    weft_sim *sim = weft_sim_new(&(weft_sim_options){.seed = seed, .events = events});
    weft_sim_spawn(sim, "server", serve(server));
    weft_sim_spawn(sim, "client", fetch(client));
    assert_int_equal(weft_sim_run(sim), 0);
    weft_sim_free(sim);
    weft_tls_client_free(client);
    weft_tls_server_free(server);
    fclose(events);
    return text;
}

/* The certificates have ECDSA keys, whose signatures differ in length. */
static void seed_replays_and_the_reply_comes_whole(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 8; seed++) {
        char *first = events_of(seed);
        char *second = events_of(seed);
        assert_string_equal(first, second);
        free(first);
        free(second);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(seed_replays_and_the_reply_comes_whole)};
    return RUN_WITH_CERTIFICATES(tests);
}
