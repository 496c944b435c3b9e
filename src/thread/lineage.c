/* Nothing is locked before a fork, so a fork never waits for one of Weft's threads. */
#include "thread/lineage.h"

#include <pthread.h>
#include <stdatomic.h>

/* These change only while the child has a single thread. */
static unsigned forks;
static pthread_mutex_t adoption = PTHREAD_MUTEX_INITIALIZER;

static void enter_child(void) {
    forks++;
    adoption = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

/* Threads that race here each add the handler, which does no harm. */
bool weft__lineage_track(void) {
    static atomic_bool is_tracking;
    if (!is_tracking && pthread_atfork(NULL, NULL, enter_child) == 0)
        is_tracking = true;
    return is_tracking;
}

unsigned weft__lineage(void) {
    return forks;
}

void weft__lineage_adopt(_Atomic unsigned *lineage, void (*renew)(void *object), void *object) {
    if (*lineage == forks)
        return;
    pthread_mutex_lock(&adoption);
    if (*lineage != forks) {
        renew(object);
        *lineage = forks;
    }
    pthread_mutex_unlock(&adoption);
}
