/* Where a connection string leads, once libpq's environment and service file have had their say. */
#ifndef WEFT_POSTGRES_SETTINGS_H
#define WEFT_POSTGRES_SETTINGS_H

#include <weft/postgres.h>

typedef struct weft_postgres__settings {
    /* Owns the texts below. Free it with `PQconninfoFree`. */
    PQconninfoOption *all;
    /* Lists with commas, or empty. */
    const char *hosts;
    const char *addresses;
    const char *ports;
    size_t server_count;
    bool prefers_standby;
    /* Whether hosts, and the addresses of each, are tried in random order. */
    bool is_balanced;
    /* For each address. */
    int64_t timeout;
} weft_postgres__settings;

/* One place in the lists. Only the port is never empty. */
typedef struct weft_postgres__server {
    char host[WEFT_HOST_NAME_SIZE];
    char address[WEFT_ADDRESS_TEXT_SIZE];
    char port[16];
} weft_postgres__server;

/* Returns 0; -ENOMEM or -EINVAL, with nothing to free and the reason in `error`. */
int weft_postgres__read_settings(weft_postgres__settings *out, const char *conninfo, char *error);

/* Returns whether each part fits, which is so for settings that were read. */
bool weft_postgres__get_server(weft_postgres__server *out, const weft_postgres__settings *settings,
                               size_t index);

#endif
