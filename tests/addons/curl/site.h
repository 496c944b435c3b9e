/*
 * An HTTP server on the test's own loop, so a client that blocks the loop never gets its answer.
 *
 *   /bytes/N   N bytes of `pattern()`        /echo      the request's body
 *   /held/N    N, once `release` is set      /missing   404
 *   /half      half of its body, then holds  /cut       half of its body, then closes
 *   /loop      redirects to itself
 */
#ifndef WEFT_TESTS_CURL_SITE_H
#define WEFT_TESTS_CURL_SITE_H

#include "backend/fixture.h"

#include <weft/curl.h>

typedef struct site {
    server host;
    weft_group *tasks;
    weft_event release;
    /* A permit for each request that is being held, and for each whose client then hung up. */
    weft_semaphore held;
    weft_semaphore hung_up;
    int connections;
} site;

/* Declares a running site `place` and a `client`, to the end of the block. */
#define SITE_AND_CLIENT(place, client)                                                             \
    site place = {0};                                                                              \
    await open_site(&place);                                                                       \
    defer await close_site(&place);                                                                \
    weft_curl *client = weft_curl_new();                                                           \
    assert_non_null(client);                                                                       \
    defer await weft_curl_free(client)

async void open_site(site *self);
async void close_site(site *self);

/* Handles that use no proxy, whatever the environment says, and drop the body. */
CURL *easy_for_url(const char *url);
CURL *easy_for(const site *place, const char *path);

/* Waits for `count` permits. */
async void take(weft_semaphore *permits, int count);

/* Fetches `path` and checks its body. */
async void expect_body(weft_curl *client, const site *place, const char *path, const char *text);

#endif
