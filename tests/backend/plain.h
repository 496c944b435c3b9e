/*
 * How the I/O tests go round Weft: at the far end of a connection, and to prepare or check a file.
 * With WEFT_BACKEND=sim, a program that links on_sim/ gets these from a simulated host instead.
 */
#ifndef WEFT_TESTS_IO_PLAIN_H
#define WEFT_TESTS_IO_PLAIN_H

#include <sys/types.h>
#include <weft.h>

/* Each returns what the system call of its name does, and sets errno. */
typedef struct plain_calls {
    ssize_t (*read)(int fd, void *buffer, size_t size);
    ssize_t (*write)(int fd, const void *bytes, size_t size);
    ssize_t (*recv)(int fd, void *buffer, size_t size, int flags);
    ssize_t (*send)(int fd, const void *bytes, size_t size, int flags);
    ssize_t (*sendto)(int fd, const void *bytes, size_t size, const weft_address *to);
    int (*accept)(int fd);
    int (*shutdown)(int fd, int how);
    int (*setsockopt)(int fd, int level, int option, const void *value, unsigned size);
    int (*poll)(int fd, short events, int milliseconds);
    int (*close)(int fd);

    /* A new file is its owner's alone. */
    int (*open)(const char *path, int flags);
    int64_t (*lseek)(int fd, int whence);
    int (*access)(const char *path, int mode);
    int (*unlink)(const char *path);
    int (*mkdir)(const char *path, mode_t mode);
    int (*symlink)(const char *target, const char *path);
    char *(*realpath)(const char *path, char *resolved);
} plain_calls;

extern plain_calls sys;

struct CMUnitTest;

/* What a fixture has to do in another way on the simulator. Descriptors are those of `sys`. */
typedef struct simulator_calls {
    /* Between these two, the thread is a host with an empty disk. Each loop that it makes or runs
     * is that host's, one at a time; a seeded one also has its reads and writes cut. */
    void (*begin)(uint64_t seed);
    void (*end)(void);
    size_t (*count_handles)(void);
    size_t (*count_files)(void);
    void (*remove_files)(void);

    /* These give a descriptor, or -1. One that listens fills in the port, and never blocks. */
    int (*connect)(const weft_address *to);
    int (*listen)(weft_address *at);
    /* The far end of `*near`. It never blocks. */
    int (*open_pair)(bool is_pipe, bool near_reads, weft_stream **near);

    /* Both block the thread: the network goes on, and no task runs. */
    void (*pass_time)(int64_t duration);
    void (*wait_for_packets)(int fd);

    void (*leave_out)(struct CMUnitTest *test, const char *reason);
} simulator_calls;

/* NULL on a real back end. */
extern const simulator_calls *simulator;

/* The host that runs the test. Its peers use another, unless they have a loopback address. */
#define SIMULATED_HOST "10.0.0.1"
#define OTHER_SIMULATED_HOST "10.0.0.2"

#endif
