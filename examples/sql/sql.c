/*
 * SQLite with a function that awaits: `sql ADDRESS MILLISECONDS STATEMENTS`. In the statements,
 * `ask(text)` sends a line to the server at ADDRESS and gives the line that comes back:
 *
 *     ./echo 127.0.0.1:7000 &
 *     ./sql/sql 127.0.0.1:7000 500 "SELECT upper(ask('hello'))"
 *
 * SQLite runs unchanged, as a blocking job. The timeout ends it, whether it waits or computes.
 */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

enum {
    STEPS_BETWEEN_CHECKS = 1000
};

typedef struct query {
    const char *statements;
    weft_stream *server;
    const char *question;
    char answer[1024];
    /* Why `ask` failed, which SQLite's own error codes cannot carry. */
    long error;
} query;

/* Runs in the task, on its loop. */
static async long ask_server(void *argument) {
    query *self = argument;
    int error = await weft_write(self->server, self->question, strlen(self->question));
    if (error == 0)
        error = await weft_write(self->server, "\n", 1);
    if (error < 0)
        return error;
    return await weft_read_line(self->server, self->answer, sizeof self->answer);
}

/* SQLite calls this on the job's thread, from deep inside `sqlite3_exec`. */
static void ask(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    query *self = sqlite3_user_data(context);
    self->question = (const char *)sqlite3_value_text(values[0]);
    if (!self->question)
        return;
    long length = strchr(self->question, '\n') ? -EINVAL : weft_blocking_await(ask_server, self);
    if (length < 0) {
        self->error = length;
        sqlite3_result_error_code(context, SQLITE_ABORT);
        return;
    }
    sqlite3_result_text(context, self->answer, (int)length, SQLITE_TRANSIENT);
}

static int should_stop(void *unused) {
    (void)unused;
    return weft_blocking_cancelled();
}

static int print_row(void *unused, int count, char **values, char **names) {
    (void)unused, (void)names;
    for (int i = 0; i < count; i++)
        printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
    return 0;
}

static long run_statements(void *argument) {
    query *self = argument;
    sqlite3 *database;
    int status = sqlite3_open(":memory:", &database);
    if (status == SQLITE_OK)
        status = sqlite3_create_function(database, "ask", 1, SQLITE_UTF8, self, ask, NULL, NULL);
    if (status == SQLITE_OK) {
        sqlite3_progress_handler(database, STEPS_BETWEEN_CHECKS, should_stop, NULL);
        status = sqlite3_exec(database, self->statements, print_row, NULL, NULL);
    }
    if (status != SQLITE_OK && status != SQLITE_INTERRUPT && self->error == 0) {
        fprintf(stderr, "%s\n", sqlite3_errmsg(database));
        self->error = -EINVAL;
    }
    sqlite3_close(database);
    return status == SQLITE_INTERRUPT ? -ECANCELED : self->error;
}

static async long run_query(const char *address, const char *statements) {
    query self = {.statements = statements};
    int error = await weft_connect(&self.server, address, NULL);
    if (error < 0)
        return error;
    defer weft_close(self.server);
    return await weft_blocking(run_statements, &self);
}

async int main(int argc, char **argv) {
    char *end = NULL;
    long limit = argc == 4 ? strtol(argv[2], &end, 10) : 0;
    if (limit <= 0 || *end) {
        fprintf(stderr, "usage: %s ADDRESS MILLISECONDS STATEMENTS\n", argv[0]);
        return 2;
    }
    long error = await weft_timeout(WEFT_MS(limit), run_query(argv[1], argv[3]));
    if (error < 0)
        fprintf(stderr, "stopped: %s\n", weft_strerror((int)error));
    return error < 0;
}
