/*
 * Threads for libpq's calls that block on the network. A worker pool would not do: a silent server
 * would hold its threads, and `weft_blocking` would wait for them.
 */
#ifndef WEFT_POSTGRES_THREAD_H
#define WEFT_POSTGRES_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* The thread takes none of the program's signals, and its writes raise no SIGPIPE. */
bool weft_postgres__start_thread(pthread_t *out, void *(*run)(void *), void *argument);

#endif
