/* From libpq 17 on, a cancel request does not block, and is encrypted like its session. */
#include "cancel.h"

#include "plain_cancel.h"
#include <weft/descriptor.h>

#ifndef LIBPQ_HAS_ASYNC_CANCEL
/* Weak, since a program may run with a newer libpq than it was built with. */
typedef struct pg_cancel_conn PGcancelConn;
extern PGcancelConn *PQcancelCreate(PGconn *native) __attribute__((__weak__));
extern int PQcancelStart(PGcancelConn *request) __attribute__((__weak__));
extern PostgresPollingStatusType PQcancelPoll(PGcancelConn *request) __attribute__((__weak__));
extern int PQcancelSocket(const PGcancelConn *request) __attribute__((__weak__));
extern void PQcancelFinish(PGcancelConn *request) __attribute__((__weak__));
#endif

async int weft_postgres__request_cancel(PGconn *native) {
#ifndef LIBPQ_HAS_ASYNC_CANCEL
    if (!PQcancelCreate)
        return await weft_postgres__request_plain_cancel(native);
#endif
    PGcancelConn *request = PQcancelCreate(native);
    if (!request)
        return 0;
    defer PQcancelFinish(request);
    PostgresPollingStatusType status =
        PQcancelStart(request) ? PGRES_POLLING_WRITING : PGRES_POLLING_FAILED;
    while (status != PGRES_POLLING_OK && status != PGRES_POLLING_FAILED) {
        int fd = PQcancelSocket(request);
        int error = status == PGRES_POLLING_READING ? await weft_wait_readable(fd)
                                                    : await weft_wait_writable(fd);
        if (error < 0)
            return error;
        status = PQcancelPoll(request);
    }
    return 0;
}
