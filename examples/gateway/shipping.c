/* The second service: `shipping 127.0.0.1:8001`. GET /quotes/GRAMS gives a price in cents. */
#include "http.h"

#include <stdio.h>
#include <stdlib.h>

static async int get_quote(http_exchange *exchange, void *context) {
    (void)context;
    const char *grams = http_number_after(exchange, "/quotes/");
    if (!grams)
        return http_error(exchange, 404, "no such page");
    return http_reply(exchange, 200, "%ld", 499 + strtol(grams, NULL, 10) / 10);
}

async int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s LISTEN\n", argv[0]);
        return 2;
    }
    return await http_serve(argv[1], get_quote, NULL, &http_default_limits);
}
