/* os.h for POSIX systems. */
#include "os/os.h"

#include "os/copies.h"
#include "os/posix/valgrind.h"
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/eventfd.h>
#else
#include "os/posix/descriptors.h"
#endif
#ifdef __APPLE__
#include <dlfcn.h>
#endif

enum {
    NANOSECONDS_PER_SECOND = 1000000000,
    LONGEST_IDLE_SECONDS = 24 * 60 * 60
};

#ifdef __APPLE__
/* Apple's linker refuses a weak symbol that no library defines. */
bool weft__os_checks_memory(void) {
    return dlsym(RTLD_DEFAULT, "__asan_init") != NULL;
}
#else
/* Present when any part of the program is built with AddressSanitizer. */
extern void __asan_init(void) __attribute__((weak, visibility("default")));

bool weft__os_checks_memory(void) {
    return __asan_init != NULL || weft__is_under_memcheck;
}
#endif

void *weft__os_alloc(size_t size, size_t alignment) {
    void *memory;
    if (alignment < sizeof(void *))
        alignment = sizeof(void *);
    return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}

void weft__os_free(void *memory) {
    free(memory);
}

static char *map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Slabs bypass malloc, which would keep their memory after a burst. */
void *weft__os_slab_alloc(void) {
    /* Mappings tend to be placed side by side, so after one aligned slab the next is aligned. */
    char *memory = map(WEFT__SLAB_SIZE);
    if ((uintptr_t)memory % WEFT__SLAB_SIZE == 0)
        return memory;
    munmap(memory, WEFT__SLAB_SIZE);

    memory = map(2 * (size_t)WEFT__SLAB_SIZE);
    if (!memory)
        return NULL;
    size_t before = WEFT__SLAB_SIZE - (uintptr_t)memory % WEFT__SLAB_SIZE;
    munmap(memory, before);
    if (before < WEFT__SLAB_SIZE)
        munmap(memory + before + WEFT__SLAB_SIZE, WEFT__SLAB_SIZE - before);
    return memory + before;
}

void weft__os_slab_free(void *slab) {
    munmap(slab, WEFT__SLAB_SIZE);
}

/* A task may have switched to a stack of its own making, which says nothing about `place`. */
bool weft__os_has_left(uintptr_t place) {
    uintptr_t here = (uintptr_t)__builtin_dwarf_cfa();
    if (here < place)
        return false;
#ifdef __linux__
    pthread_attr_t attributes;
    void *lowest = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return false;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return here - (uintptr_t)lowest < size && place - (uintptr_t)lowest < size;
#else
    return false;
#endif
}

int64_t weft__os_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

int64_t weft__os_rough_now(void) {
#ifdef __x86_64__
    /* The counter ticks at 1 to 5 GHz, and reading it costs a third of what the clock does. */
    return (int64_t)(__builtin_ia32_rdtsc() / 2);
#else
    return weft__os_now();
#endif
}

long weft__os_preemptions(void) {
    struct rusage usage = {0};
#ifdef RUSAGE_THREAD
    getrusage(RUSAGE_THREAD, &usage);
#endif
    return usage.ru_nivcsw;
}

int weft__os_process_id(void) {
    return getpid();
}

int weft__os_on_fork(void (*in_child)(void)) {
    return -pthread_atfork(NULL, NULL, in_child);
}

static int open_wakeup_ends(int ends[2]) {
#ifdef __linux__
    ends[0] = ends[1] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return ends[0] < 0 ? -errno : 0;
#else
    return weft__open_pipe(ends, true, true);
#endif
}

int weft__wakeup_open(weft__wakeup *wakeup) {
    if (wakeup->open)
        return 0;
    int ends[2];
    int error = open_wakeup_ends(ends);
    if (error == 0)
        *wakeup = (weft__wakeup){.open = true, .read_end = ends[0], .write_end = ends[1]};
    return error;
}

void weft__wakeup_close(weft__wakeup *wakeup) {
    if (!wakeup->open)
        return;
    if (wakeup->write_end != wakeup->read_end)
        close(wakeup->write_end);
    close(wakeup->read_end);
    wakeup->open = false;
}

void weft__wakeup_signal(const weft__wakeup *wakeup) {
    int saved = errno;
    uint64_t one = 1;
    /* A descriptor that is too full for this write is signalled already. */
    (void)!write(wakeup->write_end, &one, sizeof one);
    errno = saved;
}

void weft__wakeup_clear(const weft__wakeup *wakeup) {
    uint64_t counts[32];
    while (read(wakeup->read_end, counts, sizeof counts) == sizeof counts) {
    }
}

static int wait_for_wakeup(struct pollfd *watched, nfds_t count, const struct timespec *wait) {
#ifdef __APPLE__
    /* There is no ppoll, and select cannot take a high descriptor. So the wait ends early, and the
     * next one sleeps through what is left of the last millisecond. */
    int milliseconds = (int)(wait->tv_sec * 1000 + wait->tv_nsec / 1000000);
    if (milliseconds == 0)
        nanosleep(wait, NULL);
    return poll(watched, count, milliseconds);
#else
    return ppoll(watched, count, wait, NULL);
#endif
}

void weft__os_idle(const weft__wakeup *wakeup, int64_t timeout) {
    struct timespec wait = {.tv_sec = LONGEST_IDLE_SECONDS};
    if (timeout / NANOSECONDS_PER_SECOND < LONGEST_IDLE_SECONDS) {
        wait.tv_sec = (time_t)(timeout / NANOSECONDS_PER_SECOND);
        wait.tv_nsec = (long)(timeout % NANOSECONDS_PER_SECOND);
    }
    struct pollfd watched = {.fd = wakeup->read_end, .events = POLLIN};
    if (wait_for_wakeup(&watched, wakeup->open ? 1 : 0, &wait) > 0)
        weft__wakeup_clear(wakeup);
}

void weft__fatal(const char *function, const char *problem, const char *detail) {
    fprintf(stderr, "weft: %s: %s%s\n", function, problem, detail);
    if (weft__has_company())
        fputs("weft: this process has several copies of libweft, and no task or handle may pass "
              "between them\n",
              stderr);
    abort();
}

const char *weft_strerror(int error) {
    return strerror(error < 0 && error >= -__INT_MAX__ ? -error : error);
}
