/*
 * libpq looks host names up on the calling thread, and ignores `connect_timeout` unless it blocks.
 * So the walk over the hosts is made here, and libpq is given one numeric address at a time. It
 * still gets the name, for certificates and the password file.
 */
#include "dial.h"

#include "message.h"
#include "refusal.h"
#include "settings.h"
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>
#include <weft.h>

enum {
    MOST_ADDRESSES = 64
};

typedef struct dialing {
    const char *conninfo;
    const weft_resolve_options *resolve;
    weft_postgres__settings settings;
    /* Replaces `target_session_attrs`, unless it is NULL. */
    const char *role;
    weft_postgres__server server;
    PGconn *native;
    /* Whether a server has refused in a way that rules out trying the others. */
    bool is_refused;
    /* A line or two for each attempt that failed. */
    char failures[WEFT_POSTGRES_ERROR_SIZE];
} dialing;

static void note(dialing *self, const char *text) {
    size_t used = strlen(self->failures);
    size_t size = strnlen(text, sizeof self->failures - used - 1);
    memcpy(self->failures + used, text, size);
    self->failures[used + size] = '\0';
}

static int note_error(dialing *self, const char *action, int error) {
    char line[WEFT_POSTGRES_ERROR_SIZE];
    const char *name = self->server.host[0] ? self->server.host : self->server.address;
    snprintf(line, sizeof line, "could not %s \"%s\": %s\n", action, name,
             error == -ENXIO ? "there is no such host" : weft_strerror(error));
    note(self, line);
    return error;
}

static int note_refusal(dialing *self, const PGconn *native) {
    weft_postgres__refusal refusal;
    weft_postgres__read_refusal(&refusal, native);
    self->is_refused = refusal.is_final;
    /* The failures of earlier hosts must not crowd the final refusal out of the message. */
    if (refusal.is_final &&
        strlen(self->failures) + strlen(refusal.message) >= sizeof self->failures)
        self->failures[0] = '\0';
    note(self, refusal.message);
    return refusal.error;
}

static void drop_notice(void *context, const PGresult *notice) {
    (void)context;
    (void)notice;
}

static PGconn *start(const dialing *self) {
    const weft_postgres__server *server = &self->server;
    char hosts[2 * sizeof server->host];
    char addresses[2 * sizeof server->address];
    snprintf(hosts, sizeof hosts, "%s,%s", server->host, server->host);
    snprintf(addresses, sizeof addresses, "%s,%s", server->address, server->address);
    /* libpq ignores an empty value and keeps the caller's list. Two empty items override it. */
    bool fills_gap = (!server->host[0] && self->settings.hosts[0]) ||
                     (!server->address[0] && self->settings.addresses[0]);

    const char *const keys[] = {"dbname", "host", "hostaddr", "port", "target_session_attrs", NULL};
    const char *const values[] = {self->conninfo,
                                  fills_gap ? hosts : server->host,
                                  fills_gap ? addresses : server->address,
                                  server->port,
                                  self->role,
                                  NULL};
    return PQconnectStartParams(keys, values, true);
}

static async int shake_hands(PGconn *native) {
    PostgresPollingStatusType status =
        PQstatus(native) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    while (status != PGRES_POLLING_OK) {
        if (status == PGRES_POLLING_FAILED)
            return -ECONNREFUSED;
        int error = status == PGRES_POLLING_READING ? await weft_wait_readable(PQsocket(native))
                                                    : await weft_wait_writable(PQsocket(native));
        if (error < 0)
            return error;
        status = PQconnectPoll(native);
    }
    return PQsetnonblocking(native, true) == 0 ? 0 : -ECONNREFUSED;
}

static async int try_address(dialing *self) {
    PGconn *native = weft_cancelled() ? NULL : start(self);
    if (!native)
        return note_error(self, "connect to", weft_cancelled() ? -ECANCELED : -ENOMEM);
    PQsetNoticeReceiver(native, drop_notice, NULL);
    PGVerbosity usual = PQsetErrorVerbosity(native, PQERRORS_VERBOSE);
    int error = await weft_timeout(self->settings.timeout, shake_hands(native));
    if (error == 0) {
        PQsetErrorVerbosity(native, usual);
        self->native = native;
        return 0;
    }
    if (error == -ECONNREFUSED)
        error = note_refusal(self, native);
    else
        note_error(self, "connect to", error);
    PQfinish(native);
    return error;
}

static bool is_final(const dialing *self, int result) {
    return result == 0 || result == -ECANCELED || self->is_refused;
}

static size_t random_below(size_t limit) {
    uint64_t number;
    if (getentropy(&number, sizeof number) != 0)
        number = (uint64_t)(weft_now() / WEFT_US(1));
    return (size_t)(number % limit);
}

/* Fills `order` with the numbers below `count`, in the order in which they are to be tried. */
static void arrange(const dialing *self, size_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t place = self->settings.is_balanced ? random_below(i + 1) : i;
        if (place < i)
            order[i] = order[place];
        order[place] = i;
    }
}

static bool needs_lookup(const weft_postgres__server *server) {
    const char *host = server->host;
    bool is_socket = host[0] == '\0' || host[0] == '/' || host[0] == '@';
    return !server->address[0] && !is_socket;
}

static async int try_server(dialing *self) {
    weft_postgres__server *server = &self->server;
    if (!needs_lookup(server))
        return await try_address(self);

    char name[sizeof server->host + sizeof "[]:1"];
    snprintf(name, sizeof name, strchr(server->host, ':') ? "[%s]:1" : "%s:1", server->host);
    weft_address found[MOST_ADDRESSES];
    int count = await weft_resolve(found, MOST_ADDRESSES, name, self->resolve);
    if (count < 0)
        return note_error(self, "look up", count);

    size_t order[MOST_ADDRESSES];
    arrange(self, order, (size_t)count);
    int error = -ENXIO;
    for (int i = 0; i < count && !is_final(self, error); i++) {
        size_t size;
        const struct sockaddr *address = weft_address_sockaddr(&found[order[i]], &size);
        if (getnameinfo(address, (socklen_t)size, server->address, sizeof server->address, NULL, 0,
                        NI_NUMERICHOST) == 0)
            error = await try_address(self);
    }
    return error;
}

static async int try_servers(dialing *self, const size_t *order, const char *role) {
    self->role = role;
    int error = -ENXIO;
    for (size_t i = 0; i < self->settings.server_count && !is_final(self, error); i++) {
        weft_postgres__get_server(&self->server, &self->settings, order[i]);
        error = await try_server(self);
    }
    return error;
}

static async int search(dialing *self) {
    size_t *order = calloc(self->settings.server_count, sizeof *order);
    if (!order) {
        note(self, weft_strerror(-ENOMEM));
        return -ENOMEM;
    }
    arrange(self, order, self->settings.server_count);
    int error = await try_servers(self, order, self->settings.prefers_standby ? "standby" : NULL);
    if (self->settings.prefers_standby && !is_final(self, error)) {
        self->failures[0] = '\0';
        error = await try_servers(self, order, "any");
    }
    free(order);
    return error;
}

async int weft_postgres__dial(PGconn **out, const char *conninfo,
                              const weft_postgres_options *options) {
    if (weft_sim_current())
        return weft_postgres__explain(options->error, -ENOTSUP, "libpq cannot be simulated");
    dialing self = {.conninfo = conninfo, .resolve = options->resolve};
    int error = weft_postgres__read_settings(&self.settings, conninfo, options->error);
    if (error < 0)
        return error;
    defer PQconninfoFree(self.settings.all);

    error = await search(&self);
    *out = self.native;
    return error < 0 ? weft_postgres__explain(options->error, error, self.failures) : 0;
}
