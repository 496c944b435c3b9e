/* A connection's life, and what all its calls have in common. */
#include "connection.h"

#include "dial.h"
#include "recovery.h"
#include <stdlib.h>
#include <string.h>

#define DEFAULT_RECOVERY_TIMEOUT WEFT_SEC(2)
#define DEFAULT_NOTIFICATION_MEMORY ((size_t)8 << 20)

void weft_postgres__describe(char *error, const char *text) {
    if (!error)
        return;
    size_t size = strnlen(text, WEFT_POSTGRES_ERROR_SIZE - 1);
    while (size > 0 && text[size - 1] == '\n')
        size--;
    memcpy(error, text, size);
    error[size] = '\0';
}

int weft_postgres__fail(weft_postgres *self, int error, const char *text) {
    if (!self->keeps_report)
        weft_postgres__describe(self->error, text);
    return error;
}

int weft_postgres__check_options(const weft_postgres_options *options) {
    if (options->recovery_timeout < 0) {
        weft_postgres__describe(options->error, "recovery_timeout is negative");
        return -EINVAL;
    }
    return 0;
}

async int weft_postgres__open(weft_postgres **out, const char *conninfo,
                              const weft_postgres_options *options, weft_group *tasks) {
    PGconn *native;
    int error = await weft_postgres__dial(&native, conninfo, options);
    if (error < 0)
        return error;
    weft_postgres *self = calloc(1, sizeof *self);
    if (!self) {
        PQfinish(native);
        weft_postgres__describe(options->error, weft_strerror(-ENOMEM));
        return -ENOMEM;
    }
    self->native = native;
    self->recovery_timeout =
        options->recovery_timeout ? options->recovery_timeout : DEFAULT_RECOVERY_TIMEOUT;
    self->tasks = tasks;
    weft_postgres__backlog_init(&self->backlog, options->notification_memory
                                                    ? options->notification_memory
                                                    : DEFAULT_NOTIFICATION_MEMORY);
    self->heard_at = weft_now();
    weft_event_set(&self->call_ended);
    weft_event_set(&self->recovery_ended);
    *out = self;
    return 0;
}

async int weft_postgres_connect(weft_postgres **out, const char *conninfo,
                                const weft_postgres_options *options) {
    static const weft_postgres_options defaults;
    if (weft_race_may_clear(out))
        *out = NULL;
    if (!options)
        options = &defaults;
    weft_postgres__describe(options->error, "");
    int error = weft_postgres__check_options(options);
    if (error < 0)
        return error;
    weft_group *tasks = weft_group_new();
    if (!tasks) {
        weft_postgres__describe(options->error, weft_strerror(-ENOMEM));
        return -ENOMEM;
    }
    error = await weft_postgres__open(out, conninfo, options, tasks);
    if (error < 0)
        await weft_group_free(tasks);
    return error;
}

async void weft_postgres__quiesce(weft_postgres *self) {
    WEFT_SHIELD(to_the_end, WEFT_FOREVER);
    self->is_closing = true;
    if (!weft_event_is_set(&self->call_ended))
        weft_scope_cancel(&self->call);
    await weft_event_wait(&self->call_ended);
    await weft_event_wait(&self->recovery_ended);
}

void weft_postgres__free(weft_postgres *self) {
    PQfinish(self->native);
    weft_postgres__backlog_clear(&self->backlog);
    free(self->way_back);
    free(self);
}

async void weft_postgres_close(weft_postgres *connection) {
    if (!connection)
        return;
    weft_postgres_pool *lender = connection->lender;
    weft_group *tasks = connection->tasks;
    await weft_postgres__quiesce(connection);
    weft_postgres__free(connection);
    if (lender)
        weft_postgres__pool_forget(lender);
    else
        await weft_group_free(tasks);
}

static async int call(weft_postgres *self, weft_postgres__operation *operation, void *argument,
                      bool keeps_report) {
    if (self->is_closing)
        return -EBADF;
    if (!weft_event_is_set(&self->call_ended))
        return -EBUSY;
    self->keeps_report = keeps_report;
    if (!keeps_report) {
        self->error[0] = '\0';
        self->sqlstate[0] = '\0';
    }

    weft_event_clear(&self->call_ended);
    weft_scope_begin(&self->call);
    int error = await weft_postgres__settle(self);
    if (error == 0)
        error = await operation(self, argument);
    weft_scope_end(&self->call);
    weft_event_set(&self->call_ended);

    if (error == -ECANCELED && self->is_closing)
        error = -EBADF;
    if (error < 0 && self->error[0] == '\0')
        weft_postgres__describe(self->error, weft_strerror(error));
    return error;
}

async int weft_postgres__call(weft_postgres *self, weft_postgres__operation *operation,
                              void *argument) {
    return await call(self, operation, argument, false);
}

async int weft_postgres__call_after_failure(weft_postgres *self,
                                            weft_postgres__operation *operation, void *argument) {
    return await call(self, operation, argument, self->error[0] != '\0');
}

const char *weft_postgres_error(const weft_postgres *connection) {
    return connection->error;
}

const char *weft_postgres_sqlstate(const weft_postgres *connection) {
    return connection->sqlstate;
}

PGconn *weft_postgres_native(const weft_postgres *connection) {
    return connection->native;
}
