/* Transfers that run to their end: bodies, connections, errors and callbacks. */
#include "site.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static async void large_body_arrives_whole(void) {
    SITE_AND_CLIENT(place, client);
    CURL *easy = easy_for(&place, "/bytes/1048576");
    defer curl_easy_cleanup(easy);
    char *body;
    CURLcode code;
    assert_int_equal(await weft_curl_fetch(client, easy, &body, SIZE_MAX, &code), LARGE);
    assert_int_equal(code, CURLE_OK);
    assert_memory_equal(body, pattern(), LARGE);
    free(body);
}

static async void empty_body_is_an_empty_string(void) {
    SITE_AND_CLIENT(place, client);
    await expect_body(client, &place, "/bytes/0", "");
}

static async void body_may_fill_its_limit_but_not_pass_it(void) {
    SITE_AND_CLIENT(place, client);
    CURL *easy = easy_for(&place, "/bytes/100000");
    defer curl_easy_cleanup(easy);
    char *body;
    assert_int_equal(await weft_curl_fetch(client, easy, &body, 99999, NULL), -EMSGSIZE);
    assert_null(body);
    assert_int_equal(await weft_curl_fetch(client, easy, &body, 0, NULL), -EMSGSIZE);
    assert_int_equal(await weft_curl_fetch(client, easy, &body, 100000, NULL), 100000);
    assert_int_equal(body[100000], '\0');
    free(body);
}

static async void headers_go_to_their_file_and_not_into_the_body(void) {
    SITE_AND_CLIENT(place, client);
    CURL *easy = easy_for(&place, "/missing");
    defer curl_easy_cleanup(easy);
    char headers[64] = "";
    FILE *file = fmemopen(headers, sizeof headers, "w");
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, file);
    char *body;
    assert_int_equal(await weft_curl_fetch(client, easy, &body, 4, NULL), 4);
    fclose(file);
    assert_string_equal(headers, "HTTP/1.1 404 Not Found\r\nContent-Length: 4\r\n\r\n");
    assert_string_equal(body, "gone");
    free(body);
}

static async void large_upload_arrives_whole(void) {
    SITE_AND_CLIENT(place, client);
    CURL *easy = easy_for(&place, "/echo");
    defer curl_easy_cleanup(easy);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, pattern());
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)LARGE);
    curl_easy_setopt(easy, CURLOPT_EXPECT_100_TIMEOUT_MS, 1L);
    char *body;
    assert_int_equal(await weft_curl_fetch(client, easy, &body, LARGE, NULL), LARGE);
    assert_memory_equal(body, pattern(), LARGE);
    free(body);
}

static async void separate_handles_reuse_one_connection(void) {
    SITE_AND_CLIENT(place, client);
    for (int i = 0; i < 20; i++)
        await expect_body(client, &place, "/missing", "gone");
    assert_int_equal(place.connections, 1);
}

static async void expect_number(weft_curl *client, const site *place, int number) {
    char path[32];
    snprintf(path, sizeof path, "/held/%d", number);
    await expect_body(client, place, path, path + strlen("/held/"));
}

static async void hundreds_are_in_flight_at_once_and_each_gets_its_own_answer(void) {
    SITE_AND_CLIENT(place, client);
    WEFT_GROUP(transfers);
    for (int i = 0; i < 300; i++)
        weft_spawn(&transfers, expect_number(client, &place, i));
    await take(&place.held, 300);
    weft_event_set(&place.release);
    assert_int_equal(await weft_join(&transfers), 0);
}

static async void transfers_queue_behind_a_limit_on_connections(void) {
    SITE_AND_CLIENT(place, client);
    curl_multi_setopt(weft_curl_multi(client), CURLMOPT_MAX_HOST_CONNECTIONS, 3L);
    WEFT_GROUP(transfers);
    for (int i = 0; i < 50; i++)
        weft_spawn(&transfers, expect_number(client, &place, i));
    await take(&place.held, 3);
    weft_event_set(&place.release);
    assert_int_equal(await weft_join(&transfers), 0);
    assert_int_equal(place.connections, 3);
}

static async void expect_failure(weft_curl *client, CURL *easy, int error, CURLcode code) {
    defer curl_easy_cleanup(easy);
    CURLcode got;
    assert_int_equal(await weft_curl_perform(client, easy, &got), error);
    assert_int_equal(got, code);
}

static CURL *with(CURL *easy, CURLoption option, long value) {
    curl_easy_setopt(easy, option, value);
    return easy;
}

static async void failures_give_an_errno_and_the_code_of_libcurl(void) {
    SITE_AND_CLIENT(place, client);
    await expect_failure(client, NULL, -EINVAL, CURLE_ABORTED_BY_CALLBACK);
    await expect_failure(client, easy_for_url("http://[bad"), -EINVAL, CURLE_URL_MALFORMAT);
    await expect_failure(client, easy_for_url("none://127.0.0.1"), -EPROTONOSUPPORT,
                         CURLE_UNSUPPORTED_PROTOCOL);
    await expect_failure(client, easy_for(&place, "/cut"), -ECONNRESET, CURLE_PARTIAL_FILE);
    await expect_failure(client, with(easy_for(&place, "/missing"), CURLOPT_FAILONERROR, 1), -EIO,
                         CURLE_HTTP_RETURNED_ERROR);
    await expect_failure(client, with(easy_for(&place, "/bytes/9"), CURLOPT_MAXFILESIZE, 8),
                         -EMSGSIZE, CURLE_FILESIZE_EXCEEDED);
    CURL *looping = with(easy_for(&place, "/loop"), CURLOPT_FOLLOWLOCATION, 1);
    await expect_failure(client, with(looping, CURLOPT_MAXREDIRS, 3), -ELOOP,
                         CURLE_TOO_MANY_REDIRECTS);
    await expect_failure(client, with(easy_for(&place, "/held/1"), CURLOPT_TIMEOUT_MS, 20),
                         -ETIMEDOUT, CURLE_OPERATION_TIMEDOUT);
}

static async void closed_port_refuses(void) {
    SITE_AND_CLIENT(place, client);
    site gone = {0};
    await open_site(&gone);
    await close_site(&gone);
    await expect_failure(client, easy_for(&gone, "/"), -ECONNREFUSED, CURLE_COULDNT_CONNECT);
}

static async void handle_in_a_transfer_is_busy_and_undisturbed(void) {
    SITE_AND_CLIENT(place, client);
    weft_curl *other = weft_curl_new();
    defer await weft_curl_free(other);
    CURL *easy = easy_for(&place, "/held/7");
    defer curl_easy_cleanup(easy);
    char *body;
    char *none;
    WEFT_GROUP(first);
    weft_spawn(&first, weft_curl_fetch(client, easy, &body, 8, NULL));
    await take(&place.held, 1);
    assert_int_equal(await weft_curl_fetch(client, easy, &none, 8, NULL), -EBUSY);
    assert_int_equal(await weft_curl_perform(other, easy, NULL), -EBUSY);
    weft_event_set(&place.release);
    assert_int_equal(await weft_join(&first), 0);
    assert_string_equal(body, "7");
    free(body);
}

static async void client_of_another_loop_is_refused(void) {
    SITE_AND_CLIENT(place, client);
    CURL *easy = easy_for(&place, "/missing");
    defer curl_easy_cleanup(easy);
    assert_int_equal(weft_run(weft_curl_perform(client, easy, NULL)), -EINVAL);
}

static async void fetch_simulated(CURL *easy) {
    weft_curl *client = weft_curl_new();
    assert_int_equal(await weft_curl_perform(client, easy, NULL), -ENOTSUP);
    await weft_curl_free(client);
}

static async void simulated_host_is_refused(void) {
    SITE_AND_CLIENT(place, client);
    CURL *easy = easy_for(&place, "/missing");
    defer curl_easy_cleanup(easy);
    weft_sim *sim = weft_sim_new(NULL);
    weft_sim_spawn(sim, "host", fetch_simulated(easy));
    assert_int_equal(weft_sim_run(sim), 0);
    weft_sim_free(sim);
}

typedef struct reader {
    CURL *easy;
    weft_event paused;
    size_t total;
} reader;

static size_t pause_once(const char *bytes, size_t one, size_t count, void *data) {
    (void)bytes;
    reader *self = data;
    char *private;
    curl_easy_getinfo(self->easy, CURLINFO_PRIVATE, &private);
    assert_ptr_equal(private, self);
    if (!weft_event_is_set(&self->paused)) {
        weft_event_set(&self->paused);
        return CURL_WRITEFUNC_PAUSE;
    }
    self->total += one * count;
    return count;
}

static async void callback_keeps_its_private_pointer_and_may_pause(void) {
    SITE_AND_CLIENT(place, client);
    reader self = {.easy = easy_for(&place, "/bytes/1048576")};
    defer curl_easy_cleanup(self.easy);
    curl_easy_setopt(self.easy, CURLOPT_PRIVATE, &self);
    curl_easy_setopt(self.easy, CURLOPT_WRITEFUNCTION, pause_once);
    curl_easy_setopt(self.easy, CURLOPT_WRITEDATA, &self);
    WEFT_GROUP(transfer);
    weft_spawn(&transfer, weft_curl_perform(client, self.easy, NULL));
    assert_int_equal(await weft_event_wait(&self.paused), 0);
    await expect_body(client, &place, "/missing", "gone");
    assert_int_equal(self.total, 0);
    assert_int_equal(curl_easy_pause(self.easy, CURLPAUSE_CONT), CURLE_OK);
    assert_int_equal(await weft_join(&transfer), 0);
    assert_int_equal(self.total, LARGE);
}

static async void transfer_without_a_socket_ends(void) {
    SITE_AND_CLIENT(place, client);
    CURL *easy = easy_for_url("file:///dev/null");
    defer curl_easy_cleanup(easy);
    assert_int_equal(await weft_curl_perform(client, easy, NULL), 0);
}

static async void wait_with_an_idle_client(void) {
    weft_curl *client = weft_curl_new();
    defer await weft_curl_free(client);
    CURL *easy = easy_for_url("file:///dev/null");
    defer curl_easy_cleanup(easy);
    assert_int_equal(await weft_curl_perform(client, easy, NULL), 0);
    weft_event never = {0};
    await weft_event_wait(&never);
}

/* A loop that had a timer or a socket to wait for would not call this a deadlock. */
static void idle_client_keeps_no_timer(void **state) {
    (void)state;
    assert_int_equal(weft_run(wait_with_an_idle_client()), -EDEADLK);
}

static int count_step(void *steps, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d) {
    (void)a, (void)b, (void)c, (void)d;
    ++*(int *)steps;
    return 0;
}

static async void waiting_transfer_is_not_polled(void) {
    SITE_AND_CLIENT(place, client);
    CURL *easy = easy_for(&place, "/held/1");
    defer curl_easy_cleanup(easy);
    int steps = 0;
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, count_step);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, &steps);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    WEFT_GROUP(transfer);
    weft_spawn(&transfer, weft_curl_perform(client, easy, NULL));
    await take(&place.held, 1);
    int steps_before = steps;
    struct rusage before;
    struct rusage later;
    getrusage(RUSAGE_THREAD, &before);
    await weft_sleep(WEFT_MS(500));
    getrusage(RUSAGE_THREAD, &later);
    /* libcurl leaves a few timers of its own from connecting. */
    assert_in_range(steps - steps_before, 0, 6);
    assert_in_range(later.ru_nvcsw - before.ru_nvcsw, 0, 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(large_body_arrives_whole),
        ASYNC_TEST(empty_body_is_an_empty_string),
        ASYNC_TEST(body_may_fill_its_limit_but_not_pass_it),
        ASYNC_TEST(headers_go_to_their_file_and_not_into_the_body),
        ASYNC_TEST(large_upload_arrives_whole),
        ASYNC_TEST(separate_handles_reuse_one_connection),
        ASYNC_TEST(hundreds_are_in_flight_at_once_and_each_gets_its_own_answer),
        ASYNC_TEST(transfers_queue_behind_a_limit_on_connections),
        ASYNC_TEST(failures_give_an_errno_and_the_code_of_libcurl),
        ASYNC_TEST(closed_port_refuses),
        ASYNC_TEST(handle_in_a_transfer_is_busy_and_undisturbed),
        ASYNC_TEST(client_of_another_loop_is_refused),
        ASYNC_TEST(simulated_host_is_refused),
        ASYNC_TEST(callback_keeps_its_private_pointer_and_may_pause),
        ASYNC_TEST(transfer_without_a_socket_ends),
        PLAIN_TEST(idle_client_keeps_no_timer),
        ASYNC_TEST(waiting_transfer_is_not_polled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
