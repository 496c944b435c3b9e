#include "settings.h"

#include "message.h"
#include <ctype.h>
#include <limits.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

#define INVALID_MODE "weft-reads-the-settings"

static int check_syntax(const char *conninfo, char *error) {
    if (!conninfo)
        return weft_postgres__explain(error, -EINVAL, "the connection string is NULL");
    char *reason = NULL;
    PQconninfoOption *parsed = PQconninfoParse(conninfo, &reason);
    int result = parsed ? 0 : weft_postgres__explain(error, reason ? -EINVAL : -ENOMEM, reason);
    PQconninfoFree(parsed);
    PQfreemem(reason);
    return result;
}

/* libpq merges and checks its sources only when it starts to connect, which looks names up. An
 * invalid value for `key` stops it in between, and any other complaint is about the caller's
 * settings. `out` may be NULL. */
static int merge(PQconninfoOption **out, const char *conninfo, const char *key, char *error) {
    const char *const keys[] = {"dbname", key, NULL};
    const char *const values[] = {conninfo, INVALID_MODE, NULL};
    PGconn *probe = PQconnectStartParams(keys, values, true);
    if (!probe)
        return weft_postgres__explain(error, -ENOMEM, NULL);
    defer PQfinish(probe);
    if (!strstr(PQerrorMessage(probe), INVALID_MODE))
        return weft_postgres__explain(error, -EINVAL, PQerrorMessage(probe));
    if (out && !(*out = PQconninfo(probe)))
        return weft_postgres__explain(error, -ENOMEM, NULL);
    return 0;
}

/* libpq checks `target_session_attrs` and `load_balance_hosts` too late for `merge` to test. */
static bool is_role(const char *text) {
    static const char *const roles[] = {"any",     "read-write", "read-only",
                                        "primary", "standby",    "prefer-standby"};
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (strcmp(text, roles[i]) == 0)
            return true;
    return false;
}

static const PQconninfoOption *find(const PQconninfoOption *option, const char *key) {
    while (option->keyword && strcmp(option->keyword, key) != 0)
        option++;
    return option;
}

static const char *value_of(const PQconninfoOption *all, const char *key) {
    const char *value = find(all, key)->val;
    return value ? value : "";
}

static size_t count_items(const char *list) {
    size_t count = 1;
    for (; *list; list++)
        count += *list == ',';
    return count;
}

/* An index past the end gives the last item, since one port serves all hosts. */
static bool copy_item(char *out, size_t room, const char *list, size_t index) {
    for (; index > 0 && strchr(list, ','); index--)
        list = strchr(list, ',') + 1;
    size_t size = strcspn(list, ",");
    if (size >= room)
        return false;
    memcpy(out, list, size);
    out[size] = '\0';
    return true;
}

bool weft_postgres__get_server(weft_postgres__server *out, const weft_postgres__settings *settings,
                               size_t index) {
    if (!copy_item(out->host, sizeof out->host, settings->hosts, index) ||
        !copy_item(out->address, sizeof out->address, settings->addresses, index) ||
        !copy_item(out->port, sizeof out->port, settings->ports, index))
        return false;
    return out->port[0] != '\0' ||
           copy_item(out->port, sizeof out->port, find(settings->all, "port")->compiled, 0);
}

static bool parse_integer(long *out, const char *text) {
    char *end;
    *out = strtol(text, &end, 10);
    while (isspace((unsigned char)*end))
        end++;
    return *end == '\0' && *out >= INT_MIN && *out <= INT_MAX;
}

static bool is_numeric(const char *address) {
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST};
    struct addrinfo *found;
    if (getaddrinfo(address, NULL, &hints, &found) != 0)
        return false;
    freeaddrinfo(found);
    return true;
}

/* Fills `self` in from `self->all`. Returns what is wrong with the settings, or NULL. */
static const char *interpret(weft_postgres__settings *self) {
    self->hosts = value_of(self->all, "host");
    self->addresses = value_of(self->all, "hostaddr");
    self->ports = value_of(self->all, "port");
    self->server_count = count_items(self->addresses[0] ? self->addresses : self->hosts);
    const char *role = value_of(self->all, "target_session_attrs");
    if (!is_role(role))
        return "target_session_attrs names no kind of server";
    self->prefers_standby = strcmp(role, "prefer-standby") == 0;
    /* Before libpq 16 there is no such setting. */
    const char *balance = find(self->all, "load_balance_hosts")->val;
    self->is_balanced = balance && strcmp(balance, "random") == 0;
    if (balance && !self->is_balanced && strcmp(balance, "disable") != 0)
        return "load_balance_hosts is neither disable nor random";

    long number;
    if (!parse_integer(&number, value_of(self->all, "connect_timeout")))
        return "connect_timeout is not a whole number of seconds";
    self->timeout = number > 0 ? WEFT_SEC(number) : WEFT_FOREVER;

    for (size_t i = 0; i < self->server_count; i++) {
        weft_postgres__server server;
        if (!weft_postgres__get_server(&server, self, i))
            return "a host, hostaddr or port is too long";
        if (!parse_integer(&number, server.port) || number < 1 || number > UINT16_MAX)
            return "a port is not a number from 1 to 65535";
        if (server.address[0] && !is_numeric(server.address))
            return "a hostaddr is not an IP address";
    }
    return NULL;
}

int weft_postgres__read_settings(weft_postgres__settings *out, const char *conninfo, char *error) {
    int result = check_syntax(conninfo, error);
    /* A merge overrides the caller's value for its key, so two are needed to check every key. */
    if (result == 0)
        result = merge(NULL, conninfo, "target_session_attrs", error);
    if (result == 0)
        result = merge(&out->all, conninfo, "gssencmode", error);
    if (result < 0)
        return result;
    const char *fault = interpret(out);
    if (!fault)
        return 0;
    PQconninfoFree(out->all);
    return weft_postgres__explain(error, -EINVAL, fault);
}
