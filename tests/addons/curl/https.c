/* Transfers over TLS, from `openssl s_server`. */
#include "site.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct secure_site {
    weft_process *server;
    char address[64];
} secure_site;

static async void open_secure_site(secure_site *self) {
    const char *const make_key[] = {
        "sh", "-c",
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key -out certificate "
        "-addext subjectAltName=IP:127.0.0.1 2>/dev/null",
        NULL};
    weft_process *maker;
    weft_exit_status status;
    assert_int_equal(await weft_process_spawn(&maker, make_key, NULL), 0);
    assert_int_equal(await weft_process_wait(maker, &status), 0);
    assert_int_equal(status.code, 0);
    await weft_process_free(maker);

    FILE *page = fopen("page", "w");
    assert_int_equal(fwrite(pattern(), 1, LARGE, page), LARGE);
    fclose(page);

    const char *const serve[] = {"openssl", "s_server", "-accept", IPV4,          "-WWW",
                                 "-key",    "key",      "-cert",   "certificate", NULL};
    const weft_process_options options = {.out = WEFT_STDIO_PIPE, .err = WEFT_STDIO_NULL};
    assert_int_equal(await weft_process_spawn(&self->server, serve, &options), 0);
    weft_stream *output = weft_process_pipe(self->server, STDOUT_FILENO);
    char line[128];
    do
        assert_true(await weft_read_line(output, line, sizeof line) >= 0);
    while (sscanf(line, "ACCEPT %63s", self->address) != 1);
}

static async void close_secure_site(secure_site *self) {
    await weft_process_free(self->server);
    unlink("key");
    unlink("certificate");
    unlink("page");
}

static CURL *easy_for_page(const secure_site *place) {
    char url[128];
    snprintf(url, sizeof url, "https://%s/page", place->address);
    return easy_for_url(url);
}

/* A small buffer leaves most of each record inside OpenSSL, where the socket does not show it. */
static async void records_are_read_out_in_small_pieces(void) {
    secure_site place;
    await open_secure_site(&place);
    defer await close_secure_site(&place);
    weft_curl *client = weft_curl_new();
    defer await weft_curl_free(client);
    CURL *easy = easy_for_page(&place);
    defer curl_easy_cleanup(easy);
    curl_easy_setopt(easy, CURLOPT_CAINFO, "certificate");
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 1024L);
    char *body;
    assert_int_equal(await weft_curl_fetch(client, easy, &body, LARGE, NULL), LARGE);
    assert_memory_equal(body, pattern(), LARGE);
    free(body);
}

static async void untrusted_certificate_is_refused(void) {
    secure_site place;
    await open_secure_site(&place);
    defer await close_secure_site(&place);
    weft_curl *client = weft_curl_new();
    defer await weft_curl_free(client);
    CURL *easy = easy_for_page(&place);
    defer curl_easy_cleanup(easy);
    CURLcode code;
    assert_int_equal(await weft_curl_perform(client, easy, &code), -EPROTO);
    assert_int_equal(code, CURLE_PEER_FAILED_VERIFICATION);
}

static size_t break_output(const char *bytes, size_t one, size_t count, void *data) {
    (void)bytes, (void)one, (void)count;
    struct sigaction action;
    sigaction(SIGPIPE, NULL, &action);
    assert_true(action.sa_handler == SIG_DFL);
    assert_int_equal(shutdown(*(const int *)data, SHUT_WR), 0);
    return CURL_WRITEFUNC_ERROR;
}

static int note_socket(void *data, curl_socket_t fd, curlsocktype kind) {
    (void)kind;
    *(int *)data = fd;
    return CURL_SOCKOPT_OK;
}

/* The TLS goodbye meets EPIPE, as it does once a peer has vanished. */
static async void closing_a_broken_connection_raises_no_sigpipe(void) {
    signal(SIGPIPE, SIG_DFL);
    secure_site place;
    await open_secure_site(&place);
    defer await close_secure_site(&place);
    weft_curl *client = weft_curl_new();
    defer await weft_curl_free(client);
    CURL *easy = easy_for_page(&place);
    defer curl_easy_cleanup(easy);
    int fd;
    curl_easy_setopt(easy, CURLOPT_CAINFO, "certificate");
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, note_socket);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTDATA, &fd);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, break_output);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &fd);
    CURLcode code;
    assert_int_equal(await weft_curl_perform(client, easy, &code), -EIO);
    assert_int_equal(code, CURLE_WRITE_ERROR);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(records_are_read_out_in_small_pieces),
        ASYNC_TEST(untrusted_certificate_is_refused),
        ASYNC_TEST(closing_a_broken_connection_raises_no_sigpipe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
