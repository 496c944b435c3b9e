/* Notifications that came during statements. libpq's own list of them has no limit. */
#ifndef WEFT_POSTGRES_BACKLOG_H
#define WEFT_POSTGRES_BACKLOG_H

#include <sys/queue.h>
#include <weft/postgres.h>

typedef struct weft_postgres__backlog {
    STAILQ_HEAD(, weft_postgres__unread) entries;
    /* The memory that the entries take, and the most that they may, in bytes. */
    size_t size;
    size_t limit;
    /* Whether notifications were dropped after the last entry. If so, new ones are dropped too. */
    bool has_gap;
} weft_postgres__backlog;

void weft_postgres__backlog_init(weft_postgres__backlog *self, size_t limit);

/* Takes over all the notifications that libpq holds. */
void weft_postgres__backlog_fill(weft_postgres__backlog *self, PGconn *native);

/* Takes the oldest entry, or NULL if there is none. Returns 0; -ENOBUFS, once, at a gap. */
int weft_postgres__backlog_take(weft_postgres__backlog *self, PGnotify **out);

void weft_postgres__backlog_clear(weft_postgres__backlog *self);

#endif
