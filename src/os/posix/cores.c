#include "os/thread.h"

#include "os/posix/quota.h"
#include <errno.h>
#include <sched.h>
#include <unistd.h>

static size_t count_online(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (size_t)count : 1;
}

#ifdef __linux__
typedef cpu_set_t core_set[WEFT__MOST_CORES / 8 / sizeof(cpu_set_t)];

/* Gives how many cores, or an error. It asks about the main thread: the caller may be pinned. */
static int get_allowed(core_set cores) {
    if (sched_getaffinity(getpid(), sizeof(core_set), cores) < 0)
        return -errno;
    return CPU_COUNT_S(sizeof(core_set), cores);
}

size_t weft__os_core_count(void) {
    core_set cores;
    int count = get_allowed(cores);
    size_t allowed = count > 0 ? (size_t)count : count_online();
    size_t quota = weft__cpu_quota();
    return quota < allowed ? quota : allowed;
}

int weft__pin_thread(pthread_t thread, size_t index) {
    core_set cores;
    int count = get_allowed(cores);
    if (count <= 0)
        return count;
    size_t rank = 0;
    for (size_t core = 0; core < WEFT__MOST_CORES; core++) {
        if (CPU_ISSET_S(core, sizeof cores, cores) && rank++ != index % (size_t)count)
            CPU_CLR_S(core, sizeof cores, cores);
    }
    return -pthread_setaffinity_np(thread, sizeof cores, cores);
}
#else
size_t weft__os_core_count(void) {
    return count_online();
}

int weft__pin_thread(pthread_t thread, size_t index) {
    (void)thread;
    (void)index;
    return -ENOTSUP;
}
#endif
