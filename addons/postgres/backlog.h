/* Notifications that came during statements. libpq's own list of them has no limit. */
#ifndef WEFT_POSTGRES_BACKLOG_H
#define WEFT_POSTGRES_BACKLOG_H

#include <sys/queue.h>
#include <weft/postgres.h>

typedef struct weft_postgres__backlog {
    STAILQ_HEAD(, weft_postgres__unread) entries;
    /* Both in bytes. */
    size_t size;
    size_t limit;
    /* Whether some were dropped after the last entry. None is added until that is reported. */
    bool has_gap;
} weft_postgres__backlog;

void weft_postgres__backlog_init(weft_postgres__backlog *self, size_t limit);

/* Takes over all the notifications that libpq holds. */
void weft_postgres__backlog_fill(weft_postgres__backlog *self, PGconn *native);

/* Takes the oldest. Returns 0, with `*out` NULL if there is none; -ENOBUFS, once, at a gap. */
int weft_postgres__backlog_take(weft_postgres__backlog *self, PGnotify **out);

void weft_postgres__backlog_clear(weft_postgres__backlog *self);

#endif
