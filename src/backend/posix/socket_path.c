#include "backend/posix/socket_path.h"

#include "os/posix/address.h"
#include "os/posix/descriptors.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Weft holds the lock for a few system calls. Another program may hold it for good. */
    LONGEST_WAIT_MILLISECONDS = 100
};

/* Without the lock, two servers could both find a path dead, and the slower remove the other's. */
int weft__socket_path_lock(const char *path) {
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

void weft__socket_path_unlock(int lock) {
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

int weft__socket_path_clear(const char *path) {
    struct stat status;
    if (lstat(path, &status) < 0)
        return errno == ENOENT ? 0 : -EADDRINUSE;
    if (!S_ISSOCK(status.st_mode))
        return -EADDRINUSE;
    /* A datagram probe gets ECONNREFUSED only if the path has no socket. A listener rejects it as
     * the wrong type, with no connection made, even if its backlog is full or it does not listen
     * yet. */
    int probe = weft__system_socket(AF_UNIX, SOCK_DGRAM);
    if (probe < 0)
        return probe;
    bool is_dead = refuses(probe, path);
    close(probe);
    return is_dead && (unlink(path) == 0 || errno == ENOENT) ? 0 : -EADDRINUSE;
}
