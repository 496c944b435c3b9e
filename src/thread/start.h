#ifndef WEFT_THREAD_START_H
#define WEFT_THREAD_START_H

#include <pthread.h>

/* Starts a joinable thread that takes none of the process's signals. Returns 0, -EAGAIN or
 * -ENOMEM. */
int weft__thread_start(pthread_t *thread, void *(*function)(void *), void *argument);

#endif
