/* The servers of a connection string, after merging in libpq's environment and service file. */
#ifndef WEFT_POSTGRES_SETTINGS_H
#define WEFT_POSTGRES_SETTINGS_H

#include <weft/postgres.h>

typedef struct weft_postgres__settings {
    /* Owns the texts below. Free it with `PQconninfoFree`. */
    PQconninfoOption *all;
    /* Comma-separated lists, each of which may be empty. */
    const char *hosts;
    const char *addresses;
    const char *ports;
    size_t server_count;
    bool prefers_standby;
    /* Whether hosts, and the addresses of each, are tried in random order. */
    bool is_balanced;
    /* How long connecting to one address may take. */
    int64_t timeout;
} weft_postgres__settings;

/* The items at one index of those lists. The host and the address may be empty. */
typedef struct weft_postgres__server {
    char host[WEFT_HOST_NAME_SIZE];
    char address[WEFT_ADDRESS_TEXT_SIZE];
    char port[16];
} weft_postgres__server;

/* Returns 0; -ENOMEM or -EINVAL, with nothing to free and the reason in `error`. */
int weft_postgres__read_settings(weft_postgres__settings *out, const char *conninfo, char *error);

/* Returns false if an item is too long, which `weft_postgres__read_settings` has ruled out. */
bool weft_postgres__get_server(weft_postgres__server *out, const weft_postgres__settings *settings,
                               size_t index);

#endif
