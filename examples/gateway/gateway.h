/* The gateway's handler, and what it knows of the two services behind it. */
#ifndef GATEWAY_H
#define GATEWAY_H

#include "http.h"

#include <weft/curl.h>
#include <weft/postgres.h>

typedef struct services {
    weft_postgres_pool *database;
    weft_curl *client;
    const char *shipping_url;
    /* For the query and the call together, with any wait for a connection. */
    int64_t deadline;
} services;

async int get_product(http_exchange *exchange, void *context);

#define FIND_PRODUCT "SELECT to_json(name), grams FROM products WHERE id = $1"

/* Its columns. */
enum {
    NAME_AS_JSON,
    GRAMS
};

/* The most bytes in an answer of the shipping service. */
enum {
    QUOTE_LIMIT = 64
};

/* Prepares the request for the price of shipping `grams`. Returns NULL for lack of memory. */
CURL *new_quote_call(const services *uses, const char *grams);

/* Judges what `weft_curl_fetch` gave. Returns 0 for a price, its error, or -EBADMSG. */
int check_quote(CURL *call, const char *body, ssize_t size);

/* Answers that `service` failed with `error`: 504 if its time ran out, else `status`. */
int report_failure(http_exchange *exchange, int status, const char *service, int error);

#endif
