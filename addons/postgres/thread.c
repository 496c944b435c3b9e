#include "thread.h"

#include <signal.h>

bool weft_postgres__start_thread(pthread_t *out, void *(*run)(void *), void *argument) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(out, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error == 0;
}
