#ifndef WEFT_OS_CORES_H
#define WEFT_OS_CORES_H

#include <pthread.h>
#include <stddef.h>

enum {
    /* The most that Linux can be built for. */
    WEFT__MOST_CORES = 8192
};

/* Ties `thread` to the core at `index` among the process's, counting round. Returns 0, -ENOTSUP or
 * the system's error. */
int weft__pin_thread(pthread_t thread, size_t index);

#endif
