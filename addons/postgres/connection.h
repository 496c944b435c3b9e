/* A connection, as the parts of the add-on see it. */
#ifndef WEFT_POSTGRES_CONNECTION_H
#define WEFT_POSTGRES_CONNECTION_H

#include "backlog.h"
#include "flusher.h"
#include <stdio.h>
#include <sys/queue.h>
#include <weft.h>
#include <weft/postgres.h>

struct weft_postgres {
    PGconn *native;
    int64_t recovery_timeout;
    /* Runs its recovery. One from a pool borrows the pool's. */
    weft_group *tasks;

    /* Spans the call in progress, so that closing can cancel it. */
    weft_scope call;
    /* Set unless a call, or the recovery from an abandoned statement, is in progress. */
    weft_event call_ended;
    weft_event recovery_ended;
    bool is_closing;

    bool is_lost;
    /* Whether the session may be listening on a channel. */
    bool has_listened;
    /* When a statement last came to its end. */
    int64_t heard_at;

    /* How often the socket has filled up with the statement that is being sent. */
    int stalls;
    /* Is sending it, unless this is NULL. It outlasts a cancel, but not the recovery. */
    weft_postgres__flusher *flusher;

    weft_postgres__backlog backlog;

    char error[WEFT_POSTGRES_ERROR_SIZE];
    char sqlstate[6];
    /* Whether the call in progress leaves those two alone. */
    bool keeps_error;

    /* Only the pool uses the rest. `lender` is NULL unless the connection is acquired. */
    weft_postgres_pool *lender;
    TAILQ_ENTRY(weft_postgres) idle_link;
    int64_t idle_since;
    /* Whether a statement has run since it was lent. Never set with `keeps_session`. */
    bool is_used;
    /* Gets all that is sent, unless it is NULL. */
    FILE *transcript;
    /* The statements that restore what `setup` left, or NULL. */
    char *way_back;
    bool is_baseline_unknown;
};

/* Returns 0, or -EINVAL with the reason in `error`. */
int weft_postgres__check_options(const weft_postgres_options *options);

/* `weft_postgres_connect`, with options that are checked already. */
async int weft_postgres__open(weft_postgres **out, const char *conninfo,
                              const weft_postgres_options *options, weft_group *tasks);

/* Frees a connection that no task uses. */
void weft_postgres__free(weft_postgres *self);

/* Records why the call fails, and returns `error`. */
int weft_postgres__fail(weft_postgres *self, int error, const char *text);

#endif
