#ifndef WEFT_THREAD_START_H
#define WEFT_THREAD_START_H

#include <pthread.h>
#include <signal.h>

/* Starts a joinable thread that takes none of the process's signals. Returns 0, -EAGAIN or
 * -ENOMEM. */
int weft__thread_start(pthread_t *thread, void *(*function)(void *), void *argument);

/* The calling thread's signal mask without what `weft__thread_start` added, for a child process. */
void weft__thread_program_mask(sigset_t *mask);

#endif
