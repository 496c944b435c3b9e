/* Statements and transactions. */
#include "call.h"
#include "recovery.h"
#include "wire.h"
#include <stdio.h>
#include <string.h>

typedef struct statement {
    weft_postgres_sender *send;
    void *argument;
    /* The first failure, or else the last result. */
    PGresult *result;
} statement;

static bool has_failed(const statement *running) {
    return running->result && weft_postgres__is_failure(running->result);
}

static async int collect(weft_postgres *self, statement *running) {
    for (;;) {
        PGresult *result;
        int error = await weft_postgres__next_result(self, &result);
        if (!result)
            return error;
        if (weft_postgres__is_copy(result)) {
            PQclear(result);
            return weft_postgres__fail(self, -ENOTSUP,
                                       "COPY from or to the client is not supported");
        }
        if (has_failed(running)) {
            PQclear(result);
        } else {
            PQclear(running->result);
            running->result = result;
        }
    }
}

static int report(weft_postgres *self, int error, const PGresult *failure) {
    const char *sqlstate = PQresultErrorField(failure, PG_DIAG_SQLSTATE);
    if (sqlstate && !self->keeps_error)
        snprintf(self->sqlstate, sizeof self->sqlstate, "%s", sqlstate);
    return weft_postgres__fail(self, error, PQresultErrorMessage(failure));
}

static int report_loss(weft_postgres *self) {
    return weft_postgres__fail(self, weft_postgres__lose(self), "the connection is lost");
}

static bool send_statement(weft_postgres *self, const statement *running) {
    if (!self->transcript)
        return running->send(self->native, running->argument);
    PQtrace(self->native, self->transcript);
    defer PQuntrace(self->native);
    return running->send(self->native, running->argument);
}

static async int exchange(weft_postgres *self, void *argument) {
    statement *running = argument;
    if (self->is_lost)
        return report_loss(self);
    if (weft_cancelled())
        return -ECANCELED;
    bool was_in_transaction = weft_postgres__in_transaction(self);
    if (!send_statement(self, running))
        return PQstatus(self->native) == CONNECTION_OK
                   ? weft_postgres__fail(self, -EINVAL, PQerrorMessage(self->native))
                   : report_loss(self);

    int error = await collect(self, running);
    if (self->is_lost)
        return has_failed(running) ? report(self, error, running->result) : report_loss(self);
    if (error < 0) {
        /* The caller would not know to end a transaction that this statement opens. */
        weft_postgres__abandon(self, !was_in_transaction);
        return error;
    }
    return has_failed(running) ? report(self, -EIO, running->result) : 0;
}

async int weft_postgres_run(weft_postgres *connection, PGresult **result,
                            weft_postgres_sender *send, void *argument) {
    statement running = {.send = send, .argument = argument};
    int error = await weft_postgres__call(connection, exchange, &running, false);
    bool is_wanted = result && (error == 0 || error == -EIO);
    if (result)
        *result = is_wanted ? running.result : NULL;
    if (!is_wanted)
        PQclear(running.result);
    return error;
}

typedef struct query {
    const char *sql;
    size_t count;
    const char *const *values;
} query;

static int send_query(PGconn *native, void *argument) {
    const query *self = argument;
    /* libpq refuses a negative count, with a message that gives the limit. */
    int count = self->count > UINT16_MAX ? -1 : (int)self->count;
    return PQsendQueryParams(native, self->sql, count, NULL, self->values, NULL, NULL, 0);
}

async int weft_postgres_query(weft_postgres *connection, PGresult **result, const char *sql,
                              size_t count, const char *const *values) {
    query argument = {.sql = sql, .count = count, .values = values};
    return await weft_postgres_run(connection, result, send_query, &argument);
}

static int send_text(PGconn *native, void *sql) {
    return PQsendQuery(native, sql);
}

async int weft_postgres_execute(weft_postgres *connection, const char *sql) {
    return await weft_postgres_run(connection, NULL, send_text, (void *)sql);
}

static async int exchange_text(weft_postgres *self, const char *sql) {
    statement running = {.send = send_text, .argument = (void *)sql};
    defer PQclear(running.result);
    return await exchange(self, &running);
}

static async int begin(weft_postgres *self, void *unused) {
    (void)unused;
    if (!self->is_lost && weft_postgres__in_transaction(self))
        return weft_postgres__fail(self, -EALREADY, "a transaction is open already");
    return await exchange_text(self, "BEGIN");
}

static async int commit(weft_postgres *self, void *unused) {
    (void)unused;
    if (!self->is_lost && !weft_postgres__in_transaction(self))
        return weft_postgres__fail(self, -EINVAL, "no transaction is open");
    /* The server answers such a commit with a rollback, and calls that success. */
    bool is_doomed = PQtransactionStatus(self->native) == PQTRANS_INERROR;
    int error = await exchange_text(self, "COMMIT");
    if (error < 0 || !is_doomed)
        return error;
    memcpy(self->sqlstate, "25P02", sizeof self->sqlstate);
    return weft_postgres__fail(self, -EIO,
                               "a statement had failed: the transaction is rolled back");
}

static async int roll_back(weft_postgres *self, void *unused) {
    (void)unused;
    if (!self->is_lost && !weft_postgres__in_transaction(self))
        return 0;
    return await exchange_text(self, "ROLLBACK");
}

async int weft_postgres_begin(weft_postgres *connection) {
    return await weft_postgres__call(connection, begin, NULL, false);
}

async int weft_postgres_commit(weft_postgres *connection) {
    return await weft_postgres__call(connection, commit, NULL, false);
}

async int weft_postgres_rollback(weft_postgres *connection) {
    /* A deferred rollback runs before the caller has read the error that caused it. */
    return await weft_postgres__call(connection, roll_back, NULL, connection->error[0] != '\0');
}
