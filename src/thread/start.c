#include "thread/start.h"

#include <errno.h>
#include <stdlib.h>

enum {
    /* musl's default is 128 KiB and that of macOS 512 KiB, too little for other people's code. */
    SMALLEST_STACK = 2 * 1024 * 1024
};

/* A thread raises these itself, and if they were blocked no crash handler would get to run. */
static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

typedef struct origin {
    void *(*function)(void *);
    void *argument;
    sigset_t program_mask;
} origin;

/* Zero in the program's own threads. */
static _Thread_local origin own_origin;

void weft__thread_program_mask(sigset_t *mask) {
    if (own_origin.function)
        *mask = own_origin.program_mask;
    else
        pthread_sigmask(SIG_BLOCK, NULL, mask);
}

static void *begin(void *given) {
    own_origin = *(origin *)given;
    free(given);
    return own_origin.function(own_origin.argument);
}

static int create(pthread_t *thread, origin *given) {
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error != 0)
        return -error;
    size_t stack = 0;
    pthread_attr_getstacksize(&attributes, &stack);
    if (stack < SMALLEST_STACK)
        pthread_attr_setstacksize(&attributes, SMALLEST_STACK);

    /* The thread inherits the mask, so there is no moment at which a signal could reach it. */
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    error = pthread_create(thread, &attributes, begin, given);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return -error;
}

int weft__thread_start(pthread_t *thread, void *(*function)(void *), void *argument) {
    origin *given = malloc(sizeof *given);
    if (!given)
        return -ENOMEM;
    *given = (origin){.function = function, .argument = argument};
    weft__thread_program_mask(&given->program_mask);
    int error = create(thread, given);
    if (error != 0)
        free(given);
    return error; /* NOLINT(clang-analyzer-unix.Malloc): the thread frees it */
}
