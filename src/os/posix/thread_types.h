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

#define weft__os_lock_take pthread_mutex_lock
#define weft__os_lock_drop pthread_mutex_unlock
#define weft__os_lock_destroy pthread_mutex_destroy
#define weft__condition_wait pthread_cond_wait
#define weft__condition_signal pthread_cond_signal
#define weft__condition_broadcast pthread_cond_broadcast
#define weft__condition_destroy pthread_cond_destroy
#define weft__thread_self pthread_self
#define weft__thread_detach pthread_detach
#define weft__thread_join(thread) pthread_join(thread, NULL)

#endif
