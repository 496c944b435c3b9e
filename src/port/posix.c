/* The port for hosted systems. */
#include "core/port.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    NANOSECONDS_PER_SECOND = 1000000000,
    LONGEST_IDLE_SECONDS = 24 * 60 * 60
};

/* Present when any part of the program is built with AddressSanitizer. */
extern void __asan_init(void) __attribute__((weak, visibility("default")));

bool weft__port_checks_memory(void) {
    return __asan_init != NULL;
}

void *weft__port_alloc(size_t size, size_t alignment) {
    void *memory;
    if (alignment < sizeof(void *))
        alignment = sizeof(void *);
    return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}

void weft__port_free(void *memory) {
    free(memory);
}

static char *map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Slabs bypass malloc, which would keep their memory after a burst. */
void *weft__port_slab_alloc(void) {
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

void weft__port_slab_free(void *slab) {
    munmap(slab, WEFT__SLAB_SIZE);
}

int64_t weft__port_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

int weft__port_bell_open(weft__bell *bell) {
    if (bell->open)
        return 0;
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fd < 0)
        return -errno;
    *bell = (weft__bell){.open = true, .read_end = fd, .write_end = fd};
    return 0;
}

void weft__port_bell_close(weft__bell *bell) {
    if (bell->open)
        close(bell->read_end);
    bell->open = false;
}

void weft__port_bell_ring(const weft__bell *bell) {
    int saved = errno;
    eventfd_write(bell->write_end, 1);
    errno = saved;
}

void weft__port_bell_silence(const weft__bell *bell) {
    eventfd_t rings;
    eventfd_read(bell->read_end, &rings);
}

void weft__port_idle(const weft__bell *bell, int64_t timeout) {
    struct timespec wait = {.tv_sec = LONGEST_IDLE_SECONDS};
    if (timeout / NANOSECONDS_PER_SECOND < LONGEST_IDLE_SECONDS) {
        wait.tv_sec = (time_t)(timeout / NANOSECONDS_PER_SECOND);
        wait.tv_nsec = (long)(timeout % NANOSECONDS_PER_SECOND);
    }
    struct pollfd ring = {.fd = bell->read_end, .events = POLLIN};
    if (ppoll(&ring, bell->open ? 1 : 0, &wait, NULL) > 0)
        weft__port_bell_silence(bell);
}

void weft__port_fatal(const char *function, const char *problem, const char *detail) {
    fprintf(stderr, "weft: %s: %s%s\n", function, problem, detail);
    abort();
}

const char *weft_strerror(int error) {
    return strerror(error < 0 && error >= -__INT_MAX__ ? -error : error);
}
