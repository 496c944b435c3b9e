/* The client: tasks that wait for libcurl's sockets and timer, and tell it what is ready. */
#include "client.h"

#include <stdlib.h>

#if LIBCURL_VERSION_NUM < 0x081400
/* A program may run with a newer libcurl than it was built with. An older one refuses these. */
#define CURLMOPT_RESOLVE_THREADS_MAX ((CURLMoption)20)
#define CURLMOPT_QUICK_EXIT ((CURLMoption)21)
#endif

/* A wait for one socket in fixed directions. When libcurl wants others, a new watch replaces it. */
typedef struct watch {
    curl_socket_t fd;
    int directions;
    weft_scope scope;
    /* libcurl holds its address, as the socket's pointer. */
    bool is_assigned;
} watch;

static void advance(weft_curl *client, curl_socket_t fd, int events) {
    int running;
    CURLMcode code = curl_multi_socket_action(client->multi, fd, events, &running);
    weft__curl_end_finished(client);
    if (code != CURLM_OK)
        weft__curl_end_all(client, weft__curl_multi_error(code));
}

static async void run_watch(weft_curl *client, watch *self) {
    defer {
        if (self->is_assigned)
            curl_multi_assign(client->multi, self->fd, NULL);
        free(self);
    }
    weft_scope_begin(&self->scope);
    defer weft_scope_end(&self->scope);

    weft_arm arms[] = {weft_on_readable(self->directions & CURL_POLL_IN ? self->fd : -1),
                       weft_on_writable(self->directions & CURL_POLL_OUT ? self->fd : -1)};
    for (;;) {
        size_t chosen;
        int error = await weft_select(&chosen, arms, 2);
        /* Also after a success: by now the number may be another socket's. */
        if (weft_cancelled())
            return;
        if (error < 0) {
            weft__curl_end_all(client, error);
            return;
        }
        advance(client, self->fd, chosen == 0 ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
    }
}

static int change_watch(CURL *easy, curl_socket_t fd, int directions, void *data, void *assigned) {
    (void)easy;
    weft_curl *client = data;
    watch *old = assigned;
    if (old && old->directions == directions)
        return 0;
    if (old) {
        /* The cancel takes the socket off the loop at once, so libcurl is free to close it. */
        weft_scope_cancel(&old->scope);
        old->is_assigned = false;
        curl_multi_assign(client->multi, fd, NULL);
    }
    if (directions == CURL_POLL_REMOVE || directions == CURL_POLL_NONE)
        return 0;

    watch *next = malloc(sizeof *next);
    if (!next) {
        /* Returning -1 would not reach the transfers if the caller is `curl_easy_pause`. */
        client->failure = -ENOMEM;
        weft_event_set(&client->changed);
        return 0;
    }
    *next = (watch){.fd = fd, .directions = directions, .is_assigned = true};
    curl_multi_assign(client->multi, fd, next);
    weft_spawn(client->tasks, run_watch(client, next));
    return 0;
}

static async void run_timer(weft_curl *client) {
    while (!weft_cancelled()) {
        if (client->failure < 0) {
            int error = client->failure;
            client->failure = 0;
            weft__curl_end_all(client, error);
        }
        if (client->due <= weft_now()) {
            client->due = WEFT_FOREVER;
            advance(client, CURL_SOCKET_TIMEOUT, 0);
        }
        if (client->failure == 0)
            weft_event_clear(&client->changed);
        weft_arm arms[] = {weft_on_event(&client->changed), {{0}}};
        if (client->due != WEFT_FOREVER)
            arms[1] = weft_on_deadline(client->due - weft_now());
        await weft_select(NULL, arms, 2);
    }
}

static int change_timer(CURLM *multi, long milliseconds, void *data) {
    (void)multi;
    weft_curl *client = data;
    int64_t now = weft_now();
    bool never = milliseconds < 0 || milliseconds >= (WEFT_FOREVER - now) / WEFT_MS(1);
    client->due = never ? WEFT_FOREVER : now + WEFT_MS(milliseconds);
    weft_event_set(&client->changed);
    return 0;
}

weft_curl *weft_curl_new(void) {
    weft_curl *client = malloc(sizeof *client);
    if (!client)
        return NULL;
    *client =
        (weft_curl){.multi = curl_multi_init(), .loop = weft_loop_current(), .due = WEFT_FOREVER};
    client->tasks = client->multi ? weft_group_new() : NULL;
    if (!client->tasks) {
        curl_multi_cleanup(client->multi);
        free(client);
        return NULL;
    }
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, change_watch);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, change_timer);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    /* From libcurl 8.20 on, the resolver's threads are the multi handle's. Neither its cleanup nor
     * a later lookup may wait for those that cancelled transfers have left behind. */
    curl_multi_setopt(client->multi, CURLMOPT_QUICK_EXIT, 1L);
    curl_multi_setopt(client->multi, CURLMOPT_RESOLVE_THREADS_MAX, (long)INT32_MAX);
    weft_spawn(client->tasks, run_timer(client));
    return client;
}

async void weft_curl_free(weft_curl *client) {
    if (!client)
        return;
    client->is_closing = true;
    weft__curl_end_all(client, -EBADF);
    /* Tasks that are ready run during this wait, and may try to start a transfer. */
    await weft_group_free(client->tasks);
    /* Closing a connection may ask for a watch, which has no group to run in any more. */
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, (curl_socket_callback)NULL);
    curl_multi_cleanup(client->multi);
    free(client);
}

CURLM *weft_curl_multi(weft_curl *client) {
    return client->multi;
}
