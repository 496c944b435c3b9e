#include "backlog.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct weft_postgres__unread {
    STAILQ_ENTRY(weft_postgres__unread) link;
    PGnotify *notification;
} unread;

static size_t size_of(const PGnotify *notification) {
    return sizeof(unread) + sizeof *notification + strlen(notification->relname) + 1 +
           strlen(notification->extra) + 1;
}

void weft_postgres__backlog_init(weft_postgres__backlog *self, size_t limit) {
    *self = (weft_postgres__backlog){.limit = limit};
    STAILQ_INIT(&self->entries);
}

static bool add(weft_postgres__backlog *self, PGnotify *notification) {
    size_t size = size_of(notification);
    unread *entry = size <= self->limit - self->size ? malloc(sizeof *entry) : NULL;
    if (!entry)
        return false;
    entry->notification = notification;
    STAILQ_INSERT_TAIL(&self->entries, entry, link);
    self->size += size;
    return true;
}

void weft_postgres__backlog_fill(weft_postgres__backlog *self, PGconn *native) {
    for (PGnotify *each; (each = PQnotifies(native));) {
        self->has_gap = self->has_gap || !add(self, each);
        if (self->has_gap)
            PQfreemem(each);
    }
}

int weft_postgres__backlog_take(weft_postgres__backlog *self, PGnotify **out) {
    unread *oldest = STAILQ_FIRST(&self->entries);
    if (!oldest) {
        int error = self->has_gap ? -ENOBUFS : 0;
        self->has_gap = false;
        *out = NULL;
        return error;
    }
    STAILQ_REMOVE_HEAD(&self->entries, link);
    *out = oldest->notification;
    self->size -= size_of(*out);
    free(oldest);
    return 0;
}

void weft_postgres__backlog_clear(weft_postgres__backlog *self) {
    PGnotify *each;
    while (weft_postgres__backlog_take(self, &each) == 0 && each)
        PQfreemem(each);
}
