#include "http.h"

#include "request.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

const http_limits http_default_limits = {.request_size = 8192,
                                         .connections = 4096,
                                         .requests = 2048,
                                         .idle = WEFT_SEC(30),
                                         .grace = WEFT_SEC(10)};

typedef struct server {
    http_handler *handler;
    void *context;
    const http_limits *limits;
    weft_semaphore connection_slots;
    weft_semaphore request_slots;
    weft_event stopping;
    size_t connections;
    /* The most connections since memory was last given back. */
    size_t peak;
} server;

typedef struct connection {
    server *host;
    weft_stream *stream;
    /* Bytes that have come and are not parsed yet. */
    size_t buffered;
    char buffer[1024];
} connection;

int http_reply(http_exchange *exchange, int status, const char *format, ...) {
    free(exchange->body);
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&exchange->body, format, arguments);
    va_end(arguments);
    if (size < 0)
        exchange->body = NULL;
    exchange->body_size = size < 0 ? 0 : (size_t)size;
    return size < 0 ? 500 : status;
}

int http_error(http_exchange *exchange, int status, const char *message) {
    return http_reply(exchange, status, "{\"error\": \"%s\"}\n", message);
}

bool http_is_number(const char *text, size_t size) {
    return size >= 1 && size <= 9 && strspn(text, "0123456789") == size &&
           (text[0] != '0' || size == 1);
}

const char *http_number_after(const http_exchange *exchange, const char *prefix) {
    if (strncmp(exchange->path, prefix, strlen(prefix)) != 0)
        return NULL;
    const char *rest = exchange->path + strlen(prefix);
    return http_is_number(rest, strlen(rest)) ? rest : NULL;
}

/* Adds to the buffer. Returns false at the end of the stream, for an error, or once `stop` is set.
 */
static async bool receive(connection *self, weft_event *stop) {
    size_t count = 0;
    weft_arm arms[] = {weft_on_read(self->stream, self->buffer + self->buffered,
                                    sizeof self->buffer - self->buffered, &count),
                       weft_on_event(stop)};
    await weft_select(NULL, arms, 2);
    self->buffered += count;
    return count > 0;
}

/* Returns whether there is something to answer: a whole request, or a refusal. */
static async bool read_request(connection *self, request *incoming) {
    request_begin(incoming, self->host->limits->request_size);
    /* It is not renewed as bytes come, so a trickle cannot hold the connection. */
    WEFT_DEADLINE(idle, self->host->limits->idle);
    while (!incoming->is_complete && !incoming->refusal) {
        weft_event *stop = incoming->has_begun ? NULL : &self->host->stopping;
        if (self->buffered == 0 && !await receive(self, stop)) {
            incoming->refusal = HTTP_STATUS_REQUEST_TIMEOUT;
            return incoming->has_begun && weft_scope_expired(&idle);
        }
        size_t taken = request_feed(incoming, self->buffer, self->buffered);
        self->buffered -= taken;
        memmove(self->buffer, self->buffer + taken, self->buffered);
    }
    return true;
}

/* Only a read shows a hang-up. Requests that come early stay in the buffer, until that is full. */
static async int wait_for_hang_up(connection *self) {
    while (self->buffered < sizeof self->buffer)
        if (!await receive(self, NULL))
            return -EPIPE;
    return await weft_sleep(WEFT_FOREVER);
}

/* Returns the status, or an error if nobody is left to answer. */
static async int handle(connection *self, const request *incoming, http_exchange *exchange) {
    server *host = self->host;
    if (incoming->refusal)
        return http_error(exchange, incoming->refusal, http_status_str(incoming->refusal));
    if (weft_semaphore_try_acquire(&host->request_slots) < 0)
        return http_error(exchange, 503, "too many requests are in progress");
    defer weft_semaphore_release(&host->request_slots, 1);
    return (int)await weft_race(NULL, host->handler(exchange, host->context),
                                wait_for_hang_up(self));
}

static void append_head(weft_stream *stream, int status, size_t body_size, bool keeps_alive) {
    char date[32];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &(struct tm){0}));
    weft_appendf(stream,
                 "HTTP/1.1 %d %s\r\nDate: %s\r\nContent-Type: application/json\r\n"
                 "Content-Length: %zu\r\nConnection: %s\r\n%s\r\n",
                 status, http_status_str(status), date, body_size,
                 keeps_alive ? "keep-alive" : "close", status == 405 ? "Allow: GET, HEAD\r\n" : "");
}

/* Closing with input unread would reset the connection, and the client might lose its answer. */
static async void say_goodbye(connection *self) {
    WEFT_DEADLINE(linger, WEFT_SEC(1));
    await weft_shutdown(self->stream);
    while (await weft_read(self->stream, self->buffer, sizeof self->buffer) > 0)
        continue;
}

static void count_arrival(server *host) {
    if (++host->connections > host->peak)
        host->peak = host->connections;
}

/* Unless it is asked, glibc keeps the memory that a crowd of connections has freed. */
static void count_departure(server *host) {
    weft_semaphore_release(&host->connection_slots, 1);
    if (--host->connections > host->peak / 8 || host->peak < 64)
        return;
    host->peak = host->connections;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static async void converse(server *host, weft_stream *stream) {
    count_arrival(host);
    defer count_departure(host);
    defer weft_close(stream);
    connection self = {.host = host, .stream = stream};
    request incoming;
    while (await read_request(&self, &incoming)) {
        http_exchange exchange = {.path = incoming.path};
        defer free(exchange.body);
        int status = await handle(&self, &incoming, &exchange);
        if (status < 0)
            return;

        bool keeps_alive = incoming.keeps_alive && !weft_event_is_set(&host->stopping);
        append_head(stream, status, exchange.body_size, keeps_alive);
        if (!incoming.is_head && exchange.body)
            weft_append(stream, exchange.body, exchange.body_size);
        if (await weft_timeout(host->limits->idle, weft_flush(stream)) < 0)
            return;
        if (!keeps_alive) {
            await say_goodbye(&self);
            return;
        }
    }
}

static async int accept_all(server *host, weft_listener *listener, weft_group *connections) {
    for (;;) {
        int error = await weft_semaphore_acquire(&host->connection_slots);
        if (error < 0)
            return error;
        weft_stream *stream;
        error = await weft_accept(listener, &stream);
        if (error < 0)
            return error;
        weft_spawn(connections, converse(host, stream));
    }
}

/* The usual soft limit is 1,024. */
static void allow_more_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void announce(const weft_listener *listener) {
    weft_address address;
    char text[WEFT_ADDRESS_TEXT_SIZE];
    if (weft_listener_address(listener, &address) == 0)
        printf("listening on %s\n", weft_address_format(&address, text));
    fflush(stdout);
}

static int fail(const char *what, int error) {
    fprintf(stderr, "cannot %s: %s\n", what, weft_strerror(error));
    return 1;
}

async int http_serve(const char *address, http_handler *handler, void *context,
                     const http_limits *limits) {
    server host = {.handler = handler, .context = context, .limits = limits};
    weft_semaphore_release(&host.connection_slots, limits->connections);
    weft_semaphore_release(&host.request_slots, limits->requests);
    allow_more_descriptors();

    weft_signals *stop;
    int error = weft_signals_open(&stop, SIGINT, SIGTERM);
    if (error < 0)
        return fail("catch signals", error);
    defer weft_signals_close(stop);

    weft_listener *listener;
    error = await weft_listen(&listener, address, NULL);
    if (error < 0) {
        fprintf(stderr, "cannot listen: %s\n", weft_address_strerror(address, error));
        return 1;
    }
    announce(listener);

    /* The group is outside the race, so that the signal stops only the accepting. */
    WEFT_GROUP(connections);
    error = (int)await weft_race(NULL, accept_all(&host, listener, &connections),
                                 weft_signals_next(stop));
    weft_listener_close(listener);
    if (error < 0)
        return fail("go on", error);
    weft_event_set(&host.stopping);
    await weft_race(NULL, weft_timeout(limits->grace, weft_join(&connections)),
                    weft_signals_next(stop));
    return 0;
}
