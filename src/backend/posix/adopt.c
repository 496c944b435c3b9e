/* Choosing the kind of stream for a descriptor. */
#include <weft/pipe.h>

#include "fs/adopt.h"
#include "fs/file.h"
#include "process/pipe.h"
#include "stream/handle_stream.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#ifdef O_DIRECT
#define DIRECT O_DIRECT
#else
#define DIRECT 0
#endif

/* A descriptor that only names a file. */
#ifdef O_PATH
#define ONLY_NAMES O_PATH
#else
#define ONLY_NAMES 0
#endif

typedef enum origin {
    OPENED,
    REOPENED,
    SHARED
} origin;

typedef struct description {
    int fd;
    int flags;
    /* As in `st_mode`. */
    mode_t type;
    origin origin;
} description;

static int describe(description *file, int fd, origin origin) {
    struct stat status;
    *file = (description){.fd = fd, .flags = fcntl(fd, F_GETFL), .origin = origin};
    if (file->flags < 0 || fstat(fd, &status) < 0)
        return -errno;
    file->type = status.st_mode;
    return 0;
}

static int wrap_pollable(weft_stream **out, const description *file) {
    int access = file->flags & O_ACCMODE;
    *out = weft__pipe_new(file->fd, access == O_WRONLY ? WEFT__OUTPUT : WEFT__INPUT);
    if (!*out)
        return -ENOMEM;
    weft__pipe *self = weft__pipe_of(*out);
    self->goes[WEFT__OUTPUT] = access != O_RDONLY;
    self->shared = file->origin == SHARED;
    self->is_terminal = isatty(file->fd);
    /* A read gives 0 on a FIFO that has had no writer yet, and on a terminal that is set not to
     * wait. Neither is the end, and `poll` knows that. */
    self->polls_first =
        self->shared || self->is_terminal || (S_ISFIFO(file->type) && file->origin == OPENED);
    return 0;
}

static int wrap(weft_stream **out, const description *file) {
    if (!S_ISREG(file->type) && !S_ISDIR(file->type) && !S_ISBLK(file->type) &&
        !(file->flags & ONLY_NAMES))
        return S_ISSOCK(file->type) ? weft__socket_adopt(out, file->fd) : wrap_pollable(out, file);
    /* It was set only for the open. */
    if (file->origin == OPENED && (file->flags & O_NONBLOCK) &&
        fcntl(file->fd, F_SETFL, file->flags & ~O_NONBLOCK) < 0)
        return -errno;
    /* A read could block: on others' use of the position, or past the cache. */
    *out = weft__file_new(file->fd, file->origin != SHARED && !(file->flags & DIRECT));
    return *out ? 0 : -ENOMEM;
}

int weft__stream_from_opened(weft_stream **out, int fd) {
    description file;
    int error = describe(&file, fd, OPENED);
    if (error == 0)
        error = wrap(out, &file);
    if (error < 0)
        close(fd);
    return error;
}

#ifdef __linux__
/* Opening a master's path makes a new terminal, and /dev/tty may have come to mean another. */
static bool is_same_terminal(int fd, int other) {
    unsigned devices[2];
    return ioctl(fd, TIOCGDEV, &devices[0]) == 0 && ioctl(other, TIOCGDEV, &devices[1]) == 0 &&
           devices[0] == devices[1];
}

/* Returns a non-blocking descriptor for the same pipe or terminal that shares no flags, or -1. */
static int reopen(const description *file) {
    bool is_pipe = S_ISFIFO(file->type);
    if ((file->flags & O_PATH) || (!is_pipe && !isatty(file->fd)))
        return -1;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file->fd);
    int fd = open(path, (file->flags & O_ACCMODE) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    /* O_DIRECT is a pipe's packet mode, which `open` refuses. */
    if (is_pipe ? fcntl(fd, F_SETFL, O_NONBLOCK | (file->flags & O_DIRECT)) == 0
                : is_same_terminal(file->fd, fd))
        return fd;
    close(fd);
    return -1;
}
#else
/* Opening /dev/fd/N only duplicates the descriptor. */
static int reopen(const description *file) {
    (void)file;
    return -1;
}
#endif

int weft_stream_from_fd(weft_stream **out, int fd) {
    *out = NULL;
    description file;
    int error = describe(&file, fd, SHARED);
    if (error < 0)
        return error;
    bool is_standard = fd <= STDERR_FILENO;
    int own = reopen(&file);
    if (own >= 0) {
        file.fd = own;
        file.origin = REOPENED;
    } else if (is_standard) {
        file.fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (file.fd < 0)
            return -errno;
    }

    error = wrap(out, &file);
    if (error == 0 && is_standard) {
        (*out)->is_standard = true;
        (*out)->standard_fd = (unsigned)fd;
    }
    if (error < 0 && file.fd != fd)
        close(file.fd);
    else if (error == 0 && file.fd == fd)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    else if (error == 0 && !is_standard)
        close(fd);
    return error;
}

/* A missing descriptor's number may have gone to anything, even to the loop's own. */
static int open_standard(weft_stream **out, int fd) {
    if (fcntl(fd, F_GETFD) == 0)
        return weft_stream_from_fd(out, fd);
    *out = NULL;
    int null = open("/dev/null", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return null < 0 ? -errno : weft__stream_from_opened(out, null);
}

int weft_stdin(weft_stream **out) {
    return open_standard(out, STDIN_FILENO);
}

int weft_stdout(weft_stream **out) {
    return open_standard(out, STDOUT_FILENO);
}

int weft_stderr(weft_stream **out) {
    return open_standard(out, STDERR_FILENO);
}
