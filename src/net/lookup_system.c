/* Lookups through the C library, which blocks. A job owns its memory, so a cancel can leave it. */
#include "net/lookup.h"

#include "thread/pool.h"
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <weft/macros.h>

typedef struct job {
    char name[WEFT_HOST_NAME_SIZE];
    weft__address address;
    struct addrinfo *answers;
} job;

static int error_of(int status) {
    switch (status) {
    case 0:
        return 0;
    case EAI_AGAIN:
    case EAI_FAIL:
        return -EAGAIN;
    case EAI_MEMORY:
        return -ENOMEM;
    case EAI_SYSTEM:
        return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? -errno : -EAGAIN;
    default:
        /* Besides EAI_NONAME, each system has its own codes for a name without addresses. */
        return -ENXIO;
    }
}

/* One call for both families: asked for one alone, the resolver would go past a line of the hosts
 * file that has only the other. */
static long find_addresses(void *argument) {
    static const struct addrinfo hints = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    job *self = argument;
    return error_of(getaddrinfo(self->name, NULL, &hints, &self->answers));
}

static long find_name(void *argument) {
    job *self = argument;
    return error_of(getnameinfo(&self->address.any, self->address.size, self->name,
                                sizeof self->name, NULL, 0, NI_NAMEREQD));
}

static void free_job(void *argument) {
    job *self = argument;
    if (self->answers)
        freeaddrinfo(self->answers);
    free(self);
}

WEFT_FRAME(int, weft__system_lookup) {
    weft__lookup *lookup;
    job *job;
};

int weft__system_lookup(weft__lookup *lookup) {
    return WEFT_START(weft__system_lookup, lookup);
}

WEFT_BEGIN(weft__system_lookup, f)
    f->job = malloc(sizeof *f->job);
    if (!f->job)
        WEFT_RETURN(-ENOMEM);
    f->job->answers = NULL;
    memcpy(f->job->name, f->lookup->name, sizeof f->lookup->name);
    long error;
    WEFT_AWAIT_TO(error,
                  weft__offload_abandonable(WEFT__LOOKUP_JOBS, find_addresses, f->job, free_job));
    if (error == -ECANCELED)
        WEFT_RETURN(-ECANCELED);
    for (const struct addrinfo *answer = f->job->answers; answer; answer = answer->ai_next)
        weft__lookup_report(f->lookup, answer->ai_addr, answer->ai_addrlen);
    free_job(f->job);
    WEFT_RETURN((int)error);
WEFT_END

WEFT_FRAME(int, weft__system_reverse) {
    char *name;
    const weft__address *address;
    job *job;
};

int weft__system_reverse(char name[WEFT_HOST_NAME_SIZE], const weft__address *address) {
    return WEFT_START(weft__system_reverse, name, address);
}

WEFT_BEGIN(weft__system_reverse, f)
    f->job = malloc(sizeof *f->job);
    if (!f->job)
        WEFT_RETURN(-ENOMEM);
    *f->job = (job){.address = *f->address};
    long error;
    WEFT_AWAIT_TO(error, weft__offload_abandonable(WEFT__LOOKUP_JOBS, find_name, f->job, free_job));
    if (error == -ECANCELED)
        WEFT_RETURN(-ECANCELED);
    memcpy(f->name, f->job->name, sizeof f->job->name);
    free_job(f->job);
    WEFT_RETURN((int)error);
WEFT_END
