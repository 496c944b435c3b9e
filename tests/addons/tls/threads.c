/* Several threads, each with a loop of its own, that share settings. */
#include "fixture.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    THREADS = 3,
    CONNECTIONS = 5
};

static async void talk(weft_tls_server *settings) {
    for (int i = 0; i < CONNECTIONS; i++) {
        session link = {.server_settings = settings, .name = "localhost"};
        assert_int_equal(weft_socket_pair(&link.client.stream, &link.server.stream), 0);
        await open_session(&link);
        await assert_both_ways(&link);
        close_end(&link.client);
        close_end(&link.server);
    }
}

static void *run_loop(void *settings) {
    assert_int_equal(weft_run(talk(settings)), 0);
    return NULL;
}

static void threads_share_a_server_and_the_default_client(void **state) {
    (void)state;
    setenv("SSL_CERT_FILE", file_of(ROOT), 1);
    weft_tls_server *settings = SERVER_WITH(.protocols = LIST("h2"));
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_loop, settings), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    weft_tls_server_free(settings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(threads_share_a_server_and_the_default_client),
    };
    return RUN_WITH_CERTIFICATES(tests);
}
