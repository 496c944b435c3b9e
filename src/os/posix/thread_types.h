#ifndef WEFT_OS_POSIX_THREAD_TYPES_H
#define WEFT_OS_POSIX_THREAD_TYPES_H

#include <pthread.h>
#include <signal.h>

typedef pthread_t weft__thread_id;
typedef pthread_mutex_t weft__os_lock;
typedef pthread_cond_t weft__condition;
typedef sigset_t weft__signal_mask;

#define WEFT__LOCK_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#define WEFT__CONDITION_INITIALIZER PTHREAD_COND_INITIALIZER

#endif
