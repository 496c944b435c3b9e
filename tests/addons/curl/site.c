#include "site.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static async int reply(weft_stream *peer, const char *status, const char *body, size_t size) {
    weft_appendf(peer, "HTTP/1.1 %s\r\nContent-Length: %zu\r\n\r\n", status, size);
    return await weft_write(peer, body, size);
}

static async int hold(site *self, weft_stream *peer) {
    weft_semaphore_release(&self->held, 1);
    char byte;
    weft_arm arms[] = {weft_on_event(&self->release), weft_on_read(peer, &byte, 1, NULL)};
    size_t chosen;
    await weft_select(&chosen, arms, 2);
    if (chosen == 1)
        weft_semaphore_release(&self->hung_up, 1);
    return chosen == 0 ? 0 : -EPIPE;
}

static async int echo(weft_stream *peer, size_t size) {
    char *body = malloc(size + 1);
    defer free(body);
    int error = await weft_read_exact(peer, body, size);
    return error < 0 ? error : await reply(peer, "200 OK", body, size);
}

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static async int answer(site *self, weft_stream *peer, const char *path, size_t body_size) {
    const char *rest = after(path, "/bytes/");
    if (rest)
        return await reply(peer, "200 OK", pattern(), strtoul(rest, NULL, 10));
    rest = after(path, "/held/");
    if (rest && await hold(self, peer) < 0)
        return -EPIPE;
    if (rest)
        return await reply(peer, "200 OK", rest, strlen(rest));
    if (after(path, "/echo"))
        return await echo(peer, body_size);
    if (after(path, "/loop"))
        return await reply(peer, "302 Found\r\nLocation: /loop", "", 0);
    if (after(path, "/missing"))
        return await reply(peer, "404 Not Found", "gone", 4);

    weft_appendf(peer, "HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\nhalf");
    await weft_flush(peer);
    if (after(path, "/half"))
        await hold(self, peer);
    return -EPIPE;
}

static async void converse(site *self, weft_stream *peer) {
    defer weft_close(peer);
    char line[256];
    while (await weft_read_line(peer, line, sizeof line) > 0) {
        char path[64];
        assert_int_equal(sscanf(line, "%*s %63s", path), 1);
        size_t body_size = 0;
        while (await weft_read_line(peer, line, sizeof line) > 0)
            if (after(line, "Content-Length:"))
                body_size = strtoul(after(line, "Content-Length:"), NULL, 10);
        if (await answer(self, peer, path, body_size) < 0)
            return;
    }
}

static async void serve(site *self) {
    weft_stream *peer;
    while (await weft_accept(self->host.listener, &peer) == 0) {
        self->connections++;
        weft_spawn(self->tasks, converse(self, peer));
    }
}

async void open_site(site *self) {
    await open_server(&self->host, IPV4, NULL);
    self->tasks = weft_group_new();
    weft_spawn(self->tasks, serve(self));
}

async void close_site(site *self) {
    await weft_group_free(self->tasks);
    weft_listener_close(self->host.listener);
}

static size_t drop(const char *bytes, size_t one, size_t count, void *unused) {
    (void)bytes;
    (void)unused;
    return one * count;
}

CURL *easy_for_url(const char *url) {
    CURL *easy = curl_easy_init();
    assert_non_null(easy);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, drop);
    return easy;
}

CURL *easy_for(const site *place, const char *path) {
    char url[128];
    snprintf(url, sizeof url, "http://%s%s", place->host.address, path);
    return easy_for_url(url);
}

async void take(weft_semaphore *permits, int count) {
    for (int i = 0; i < count; i++)
        assert_int_equal(await weft_semaphore_acquire(permits), 0);
}

async void expect_body(weft_curl *client, const site *place, const char *path, const char *text) {
    CURL *easy = easy_for(place, path);
    defer curl_easy_cleanup(easy);
    char *body;
    assert_int_equal(await weft_curl_fetch(client, easy, &body, 64, NULL), strlen(text));
    assert_string_equal(body, text);
    free(body);
}
