#include "backend/posix/peer.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_own_socket(int fd) {
#ifdef __linux__
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || peer.pid == getpid();
#else
    (void)fd;
    return true;
#endif
}

/* A pipe's reading end has the inode of its writing end. For a terminal, any master counts. */
static bool reads_from(int fd, const struct stat *written) {
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    if (S_ISFIFO(written->st_mode))
        return status.st_dev == written->st_dev && status.st_ino == written->st_ino &&
               (fcntl(fd, F_GETFL) & O_ACCMODE) != O_WRONLY;
#ifdef TIOCGPTN
    unsigned number;
    return S_ISCHR(status.st_mode) && ioctl(fd, TIOCGPTN, &number) == 0;
#else
    return false;
#endif
}

bool weft__may_read_itself(int fd) {
    struct stat written;
    if (fstat(fd, &written) < 0 || S_ISSOCK(written.st_mode))
        return is_own_socket(fd);
    DIR *listing = opendir("/dev/fd");
    if (!listing)
        return true;
    bool is_found = false;
    for (const struct dirent *entry; !is_found && (entry = readdir(listing));)
        is_found =
            entry->d_name[0] != '.' && reads_from((int)strtol(entry->d_name, NULL, 10), &written);
    closedir(listing);
    return is_found;
}
