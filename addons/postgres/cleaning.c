#include "cleaning.h"

#include "recovery.h"
#include "wire.h"
#include <poll.h>

bool weft_postgres__is_clean(const weft_postgres *self) {
    return !self->is_lost && !self->has_listened && weft_event_is_set(&self->recovery_ended) &&
           PQtransactionStatus(self->native) == PQTRANS_IDLE &&
           PQpipelineStatus(self->native) == PQ_PIPELINE_OFF;
}

async void weft_postgres__clean(weft_postgres *self, const char *reset, char *error) {
    {
        WEFT_SHIELD(to_the_end, WEFT_FOREVER);
        await weft_postgres__settle(self);
    }
    if (weft_postgres__in_transaction(self))
        await weft_postgres__command(self, "ROLLBACK", NULL);
    if (self->has_listened)
        await weft_postgres__command(self, "UNLISTEN *", NULL);
    self->has_listened = false;
    if (reset)
        await weft_postgres__command(self, reset, error);
    if (!weft_postgres__is_clean(self))
        weft_postgres__lose(self);
}

void weft_postgres__wipe(weft_postgres *self) {
    self->error[0] = '\0';
    self->sqlstate[0] = '\0';
    for (PGnotify *each; (each = PQnotifies(self->native));)
        PQfreemem(each);
}

bool weft_postgres__has_input(const weft_postgres *self) {
    struct pollfd question = {.fd = PQsocket(self->native), .events = POLLIN};
    return poll(&question, 1, 0) != 0;
}
