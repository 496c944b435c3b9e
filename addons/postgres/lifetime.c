/* Opening a connection outside a pool, and closing one of either kind. */
#include "call.h"
#include "message.h"
#include "pool.h"

async int weft_postgres_connect(weft_postgres **out, const char *conninfo,
                                const weft_postgres_options *options) {
    static const weft_postgres_options defaults;
    if (weft_race_may_clear(out))
        *out = NULL;
    if (!options)
        options = &defaults;
    weft_postgres__explain(options->error, 0, "");
    int error = weft_postgres__check_options(options);
    if (error < 0)
        return error;
    weft_group *tasks = weft_group_new();
    if (!tasks)
        return weft_postgres__explain(options->error, -ENOMEM, NULL);
    error = await weft_postgres__open(out, conninfo, options, tasks);
    if (error < 0)
        await weft_group_free(tasks);
    return error;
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
