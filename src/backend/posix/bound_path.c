#include "backend/posix/bound_path.h"

#include "backend/posix/socket.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct weft__bound_path {
    atomic_uint users;
    atomic_bool exposed;
    unsigned forks_before;
    dev_t device;
    ino_t inode;
    /* The end of `path`: what the program gave. */
    const char *given;
    /* Absolute, unless `getcwd` failed. */
    char path[];
};

enum {
    /* Weft holds the lock for a few system calls. Another program may hold it for good. */
    LONGEST_WAIT_MILLISECONDS = 100
};

/* Without the lock, two servers could both find a path dead, and the slower remove the other's. */
static int lock_folder(const char *path) {
    char folder[PATH_MAX];
    const char *slash = strrchr(path, '/');
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; lock >= 0 && i < LONGEST_WAIT_MILLISECONDS; i++) {
        if (flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            break;
        poll(NULL, 0, 1);
    }
    return lock;
}

static void unlock_folder(int lock) {
    if (lock < 0)
        return;
    /* A close would not do if another thread has forked meanwhile. */
    flock(lock, LOCK_UN);
    close(lock);
}

static bool refuses(int probe, const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) <= sizeof address.sun_path) {
        memcpy(address.sun_path, path, strlen(path));
        return connect(probe, (struct sockaddr *)&address, sizeof address) < 0 &&
               errno == ECONNREFUSED;
    }
    bool refused = false;
#ifdef __linux__
    int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0) {
        char shorter[32];
        snprintf(shorter, sizeof shorter, "/proc/self/fd/%d", fd);
        refused = refuses(probe, shorter);
        close(fd);
    }
#endif
    return refused;
}

/* Removes `path` if it belongs to a socket that no process has open. A live socket's owner notices
 * nothing. Returns 0 once the path is gone; -EADDRINUSE if it stays; or the error of making a
 * socket. */
static int remove_if_dead(const char *path) {
    struct stat status;
    if (lstat(path, &status) < 0)
        return errno == ENOENT ? 0 : -EADDRINUSE;
    if (!S_ISSOCK(status.st_mode))
        return -EADDRINUSE;
    /* A datagram probe gets ECONNREFUSED only if the path has no socket. A listener rejects it as
     * the wrong type, with no connection made, even if its backlog is full or it does not listen
     * yet. A datagram socket is sent nothing. */
    int probe = weft__open_socket(AF_UNIX, SOCK_DGRAM);
    if (probe < 0)
        return probe;
    bool is_dead = refuses(probe, path);
    close(probe);
    return is_dead && (unlink(path) == 0 || errno == ENOENT) ? 0 : -EADDRINUSE;
}

/* Counted on both sides of a fork. */
static atomic_uint forks;

static void count_fork(void) {
    forks++;
}

static void begin_counting_forks(void) {
    pthread_atfork(count_fork, NULL, NULL);
}

static weft__bound_path *new_bound_path(const char *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, begin_counting_forks);
    char folder[PATH_MAX];
    if (*path == '/' || !getcwd(folder, sizeof folder))
        *folder = '\0';
    size_t size = strlen(folder) + sizeof "/" + strlen(path);
    weft__bound_path *self = malloc(sizeof *self + size);
    if (!self)
        return NULL;
    snprintf(self->path, size, "%s%s%s", folder, *folder ? "/" : "", path);
    self->given = self->path + strlen(self->path) - strlen(path);
    self->forks_before = forks;
    atomic_init(&self->users, 1);
    atomic_init(&self->exposed, false);
    return self;
}

static int bind_and_identify(weft__bound_path *self, int fd, const weft__address *address) {
    int error = weft__socket_bind_plainly(fd, address);
    if (error == -EADDRINUSE && (error = remove_if_dead(self->given)) == 0)
        error = weft__socket_bind_plainly(fd, address);
    if (error < 0)
        return error;
    struct stat status;
    if (lstat(self->given, &status) < 0) {
        error = -errno;
        unlink(self->given);
        return error;
    }
    self->device = status.st_dev;
    self->inode = status.st_ino;
    return 0;
}

int weft__socket_bind(weft__bound_path **out, int fd, const weft__address *address) {
    const char *path = address->local.sun_path;
    *out = NULL;
    if (address->any.sa_family != AF_UNIX || *path == '\0')
        return weft__socket_bind_plainly(fd, address);
    weft__bound_path *self = new_bound_path(path);
    if (!self)
        return -ENOMEM;
    /* Even a first bind needs the lock: the path exists a moment before it leads to the socket. */
    int lock = lock_folder(path);
    int error = bind_and_identify(self, fd, address);
    unlock_folder(lock);
    if (error == 0)
        *out = self;
    else
        free(self);
    return error;
}

weft__bound_path *weft__bound_path_retain(weft__bound_path *bound) {
    if (bound)
        atomic_fetch_add(&bound->users, 1);
    return bound;
}

void weft__bound_path_expose(weft__bound_path *bound) {
    if (bound)
        bound->exposed = true;
}

static bool leads_to(const char *path, const weft__bound_path *bound) {
    struct stat status;
    return lstat(path, &status) == 0 && status.st_dev == bound->device &&
           status.st_ino == bound->inode;
}

/* The working folder may have changed or moved, and a successor's socket may have the name. The
 * inode number identifies the path only while the socket is open. */
static const char *find(const weft__bound_path *bound) {
    if (leads_to(bound->given, bound))
        return bound->given;
    return leads_to(bound->path, bound) ? bound->path : NULL;
}

void weft__bound_path_close(weft__bound_path *bound, int fd) {
    if (!bound || atomic_fetch_sub(&bound->users, 1) > 1) {
        close(fd);
        return;
    }
    const char *path = find(bound);
    /* Probing the path would not do in every case: a child that is just being spawned has the
     * socket until its exec is complete. */
    bool may_be_shared = bound->exposed || bound->forks_before != forks;
    if (path && !may_be_shared)
        unlink(path);
    close(fd);
    if (path && may_be_shared) {
        int lock = lock_folder(path);
        remove_if_dead(path);
        unlock_folder(lock);
    }
    free(bound);
}
