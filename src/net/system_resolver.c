/* Asking the system's resolver, on a thread. */
#include "net/lookup.h"

#include "core/wait.h"
#include "thread/pool.h"
#include <stdlib.h>
#include <string.h>
#include <weft/macros.h>

static long call_resolver(void *query) {
    return weft__name_call(query);
}

static void free_query(void *query) {
    free(((weft__name_query *)query)->found);
    free(query);
}

WEFT_FRAME(int, weft__ask_system) {
    weft__name_question asked;
    /* The job owns the query, so a cancel need not wait for the resolver. */
    weft__name_query *query;
};

int weft__ask_system(weft__name_question asked) {
    return WEFT_START(weft__ask_system, asked);
}

WEFT_BEGIN(weft__ask_system, f)
    f->query = malloc(sizeof *f->query);
    if (!f->query)
        WEFT_RETURN(-ENOMEM);
    *f->query = (weft__name_query){.is_reverse = !f->asked.lookup};
    if (f->asked.lookup)
        memcpy(f->query->name, f->asked.lookup->name, sizeof f->asked.lookup->name);
    else
        f->query->address = *f->asked.address;
    long error;
    WEFT_AWAIT_TO(
        error, weft__offload_abandonable(WEFT__LOOKUP_JOBS, call_resolver, f->query, free_query));
    if (error == -ECANCELED)
        WEFT_RETURN(-ECANCELED);
    if (!f->asked.lookup)
        memcpy(f->asked.name, f->query->name, sizeof f->query->name);
    for (size_t i = 0; f->asked.lookup && i < f->query->count; i++)
        weft__lookup_report(f->asked.lookup, f->query->found[i]);
    free_query(f->query);
    WEFT_RETURN((int)error);
WEFT_END
