/* A small HTTP/1.1 server for GET and HEAD, whose answers are JSON. */
#ifndef GATEWAY_HTTP_H
#define GATEWAY_HTTP_H

#include <weft.h>

/* One request and its answer. */
typedef struct http_exchange {
    /* As it was sent, without the query. */
    const char *path;
    /* From `http_reply`, or NULL. */
    char *body;
    size_t body_size;
} http_exchange;

/* Returns the answer's status. It is cancelled if the client hangs up. */
typedef async int http_handler(http_exchange *exchange, void *context);

/* Sets the body to what `printf` would make. Returns `status`, or 500 for lack of memory. */
int http_reply(http_exchange *exchange, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same for `{"error": "MESSAGE"}`. The message must need no escapes. */
int http_error(http_exchange *exchange, int status, const char *message);

/* Whether `text` is one to nine digits with no leading zero: a number to JSON, SQL and C alike. */
bool http_is_number(const char *text, size_t size);

/* Returns what follows `prefix` in the path, if that is such a number; otherwise NULL. */
const char *http_number_after(const http_exchange *exchange, const char *prefix);

typedef struct http_limits {
    /* The bytes of a request, with its headers and body. */
    size_t request_size;
    /* Further connections wait in the listener's backlog. */
    size_t connections;
    /* Handlers that run at once. Further requests get 503. */
    size_t requests;
    /* For a client to send a whole request, and again to take the answer. */
    int64_t idle;
    /* For the requests in progress, after a signal. */
    int64_t grace;
} http_limits;

extern const http_limits http_default_limits;

/*
 * Serves `address` until SIGINT or SIGTERM. Then it closes the idle connections, and gives the
 * others their grace, or until a second signal. Returns the program's exit status.
 */
async int http_serve(const char *address, http_handler *handler, void *context,
                     const http_limits *limits);

#endif
