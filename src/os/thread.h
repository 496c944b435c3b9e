#ifndef WEFT_OS_THREAD_H
#define WEFT_OS_THREAD_H

#include <pthread.h>
#include <signal.h>

/* Starts a joinable thread that takes none of the process's signals. Returns 0, -EAGAIN or
 * -ENOMEM. */
int weft__thread_start(pthread_t *thread, void *(*function)(void *), void *argument);

/* The mask of a caller that runs the program's code. Such a thread must take it over before it runs
 * more of that code, since `system` and `popen` hand a thread's mask on to their child. */
void weft__thread_program_mask(sigset_t *mask);

#endif
