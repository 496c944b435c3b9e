/* Channels and their notifications. */
#include "call.h"
#include "wire.h"
#include <stdio.h>
#include <string.h>

enum {
    /* The server would silently truncate a longer name. */
    LONGEST_CHANNEL = 63
};

typedef struct subscription {
    const char *verb;
    const char *channel;
} subscription;

static int send_subscription(PGconn *native, void *argument) {
    const subscription *self = argument;
    char *name = PQescapeIdentifier(native, self->channel, strlen(self->channel));
    if (!name)
        return 0;
    char sql[sizeof "UNLISTEN \"\"" + 2 * (size_t)LONGEST_CHANNEL];
    snprintf(sql, sizeof sql, "%s %s", self->verb, name);
    PQfreemem(name);
    return PQsendQuery(native, sql);
}

static async int refuse_name(weft_postgres *self, void *unused) {
    (void)unused;
    return weft_postgres__fail(self, -EINVAL, "a channel's name must have 1 to 63 bytes");
}

static async int subscribe(weft_postgres *self, const char *verb, const char *channel) {
    if (!channel || !channel[0] || strlen(channel) > LONGEST_CHANNEL)
        return await weft_postgres__call(self, refuse_name, NULL, false);
    subscription argument = {.verb = verb, .channel = channel};
    return await weft_postgres_run(self, NULL, send_subscription, &argument);
}

async int weft_postgres_listen(weft_postgres *connection, const char *channel) {
    return await subscribe(connection, "LISTEN", channel);
}

async int weft_postgres_unlisten(weft_postgres *connection, const char *channel) {
    return await subscribe(connection, "UNLISTEN", channel);
}

static async int take_notification(weft_postgres *self, void *argument) {
    PGnotify **out = argument;
    if (weft_postgres__backlog_take(&self->backlog, out) < 0)
        return weft_postgres__fail(self, -ENOBUFS,
                                   "too many notifications were unread, and some were dropped");
    /* New notifications bypass the backlog and its limit. The socket is read only when libpq holds
     * none, so a burst waits in the server. */
    while (!*out && !(*out = PQnotifies(self->native))) {
        int error = await weft_postgres__receive(self);
        if (error < 0)
            return error;
    }
    return 0;
}

async int weft_postgres_notification(weft_postgres *connection, PGnotify **out) {
    if (weft_race_may_clear(out))
        *out = NULL;
    PGnotify *taken = NULL;
    int error = await weft_postgres__call(connection, take_notification, &taken, false);
    if (taken)
        *out = taken;
    return error;
}
