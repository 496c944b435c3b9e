/* One request, put together from the bytes of a connection by http-parser. */
#ifndef GATEWAY_REQUEST_H
#define GATEWAY_REQUEST_H

#include <http_parser.h>
#include <stdbool.h>

typedef struct request {
    http_parser parser;
    /* How many more bytes it may have. */
    size_t room;
    bool has_begun;
    bool has_headers;
    bool is_complete;
    /* These three hold once it is complete. */
    bool keeps_alive;
    bool is_head;
    const char *path;
    /* The status with which to refuse it, or 0. */
    int refusal;
    size_t target_size;
    char target[1024];
} request;

void request_begin(request *self, size_t size_limit);

/*
 * Parses up to the end of the request, and returns how many of the bytes that took. A body is
 * dropped. `size` must not be 0.
 */
size_t request_feed(request *self, const char *bytes, size_t size);

#endif
