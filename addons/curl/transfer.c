/* One transfer, from the call that awaits it to its end. */
#include "client.h"

#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It lives in the frame of the call that awaits it. */
typedef struct transfer {
    CURL *easy;
    weft_event ended;
    CURLcode code;
    int error;
} transfer;

typedef struct body {
    /* Its own address, which tells it from a FILE. */
    const void *mark;
    char *bytes;
    size_t size;
    size_t capacity;
    size_t limit;
    int error;
} body;

static int compare(const void *one, const void *other) {
    uintptr_t left = (uintptr_t)((const transfer *)one)->easy;
    uintptr_t right = (uintptr_t)((const transfer *)other)->easy;
    return (left > right) - (left < right);
}

static transfer *transfer_at(const void *node) {
    return *(transfer *const *)node;
}

/* After this the waiting task needs nothing of the client, which may be freed before it runs. */
static void end(weft_curl *client, transfer *self, int error) {
    curl_multi_remove_handle(client->multi, self->easy);
    tdelete(self, &client->transfers, compare);
    self->error = error;
    weft_event_set(&self->ended);
}

void weft__curl_end_finished(weft_curl *client) {
    const CURLMsg *message;
    int left;
    while ((message = curl_multi_info_read(client->multi, &left))) {
        const transfer key = {.easy = message->easy_handle};
        const void *node = tfind(&key, &client->transfers, compare);
        if (!node || message->msg != CURLMSG_DONE)
            continue;
        transfer *self = transfer_at(node);
        self->code = message->data.result;
        end(client, self, weft__curl_easy_error(self->easy, self->code));
    }
}

void weft__curl_end_all(weft_curl *client, int error) {
    while (client->transfers)
        end(client, transfer_at(client->transfers), error);
}

/* libcurl starts the transfer later, from its timer, so options can still be set after this. */
static int begin(weft_curl *client, transfer *self) {
    if (weft_cancelled())
        return -ECANCELED;
    if (weft_sim_current())
        return -ENOTSUP;
    if (!self->easy || client->loop != weft_loop_current())
        return -EINVAL;
    if (client->is_closing)
        return -EBADF;
    CURLMcode code = curl_multi_add_handle(client->multi, self->easy);
    if (code != CURLM_OK)
        return weft__curl_multi_error(code);
    if (!tsearch(self, &client->transfers, compare)) {
        curl_multi_remove_handle(client->multi, self->easy);
        return -ENOMEM;
    }
    /* Otherwise libcurl changes the whole process's handling of SIGPIPE round each step. */
    curl_easy_setopt(self->easy, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise a cancel during a lookup blocks the loop until the resolver's thread has ended. */
    curl_easy_setopt(self->easy, CURLOPT_QUICK_EXIT, 1L);
    return 0;
}

static bool reserve(body *self, size_t size) {
    if (size <= self->capacity)
        return true;
    size_t capacity = size < self->limit / 2 ? size * 2 : self->limit + 1;
    char *bytes = realloc(self->bytes, capacity);
    if (!bytes)
        return false;
    self->bytes = bytes;
    self->capacity = capacity;
    return true;
}

static size_t collect(char *bytes, size_t one, size_t count, void *data) {
    /* A handle with no header function sends its headers here too, with CURLOPT_HEADERDATA. */
    if (memcmp(data, &data, sizeof data) != 0)
        return fwrite(bytes, one, count, data);
    body *self = data;
    if (count > self->limit - self->size)
        self->error = -EMSGSIZE;
    else if (!reserve(self, self->size + count + 1))
        self->error = -ENOMEM;
    if (self->error < 0)
        return CURL_WRITEFUNC_ERROR;
    memcpy(self->bytes + self->size, bytes, count);
    self->size += count;
    return count;
}

static void write_to(CURL *easy, curl_write_callback function, void *data) {
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, function);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, data);
}

/* With no `sink`, the body goes where the handle says. */
static async int run(weft_curl *client, CURL *easy, body *sink, CURLcode *code) {
    transfer self = {.easy = easy, .code = CURLE_ABORTED_BY_CALLBACK};
    defer if (code) *code = self.code;
    int error = begin(client, &self);
    if (error < 0)
        return error;
    if (sink)
        write_to(easy, collect, sink);
    defer if (sink) write_to(easy, NULL, stdout);

    error = await weft_event_wait(&self.ended);
    /* It may have ended between a cancel and this task's turn. */
    if (!weft_event_is_set(&self.ended))
        end(client, &self, error);
    return self.error;
}

async int weft_curl_perform(weft_curl *client, CURL *easy, CURLcode *code) {
    return await run(client, easy, NULL, code);
}

async ssize_t weft_curl_fetch(weft_curl *client, CURL *easy, char **out, size_t limit,
                              CURLcode *code) {
    *out = NULL;
    body sink = {.limit = limit < SSIZE_MAX ? limit : SSIZE_MAX - 1};
    sink.mark = &sink;
    int error = await run(client, easy, &sink, code);
    if (sink.error < 0)
        error = sink.error;
    if (error == 0 && !reserve(&sink, sink.size + 1))
        error = -ENOMEM;
    if (error < 0) {
        free(sink.bytes);
        return error;
    }
    sink.bytes[sink.size] = '\0';
    *out = sink.bytes;
    return (ssize_t)sink.size;
}
