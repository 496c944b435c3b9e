/* File operations, on the back ends whose kernel does them without blocking the thread. */
#ifndef WEFT_REACTOR_FILE_H
#define WEFT_REACTOR_FILE_H

#include "reactor/reactor.h"
#include <sys/stat.h>

/* Each is named for the system call whose arguments and result it has. */
typedef enum weft__file_op_kind {
    WEFT__FILE_OPEN,
    WEFT__FILE_CLOSE,
    /* An offset of -1 means the descriptor's own position. */
    WEFT__FILE_READ,
    WEFT__FILE_WRITE,
    /* Of `size` pieces at `from`, and only at the descriptor's own position. */
    WEFT__FILE_WRITEV,
    WEFT__FILE_FSYNC,
    WEFT__FILE_FDATASYNC,
    /* Of `path`, with the flags of fstatat; or of `fd`, if `path` is NULL. */
    WEFT__FILE_STAT,
    WEFT__FILE_RENAME,
    /* With the flags of unlinkat. */
    WEFT__FILE_UNLINK,
    WEFT__FILE_MKDIR,

    /* No back end does these. */
    WEFT__FILE_CHMOD,
    /* The size is in `offset`. */
    WEFT__FILE_FTRUNCATE,
    /* From where `flags` says. The new position replaces `offset`. */
    WEFT__FILE_LSEEK,
    /* Of the template at `into`. */
    WEFT__FILE_MKSTEMP,
    /* These two store a string, and give its length or -ERANGE. */
    WEFT__FILE_READLINK,
    WEFT__FILE_REALPATH,
    WEFT__FILE_SYMLINK,
} weft__file_op_kind;

/* Where a stat puts its result. The rest is room for the kernel's own form of it. */
typedef union weft__stat_buffer {
    struct stat status;
    uint64_t room[32];
} weft__stat_buffer;

typedef struct weft__file_op {
    weft__file_op_kind kind;
    int fd;
    int flags;
    mode_t mode;
    const char *path;
    union {
        const char *new_path;
        void *into;
        const void *from;
        weft__stat_buffer *stat;
    };
    size_t size;
    int64_t offset;
    /* Keeps it from the back end. */
    bool needs_thread;
    /* Set once a thread has made the system call, so that the result is not the pool's own. */
    bool was_called;
    /* The reactor's. */
    weft__waiter *waiter;
    int64_t start;
    bool cancelling;
} weft__file_op;

/* Whether the running loop's reactor, which must be open, does `op`. */
bool weft__reactor_does(const weft__file_op *op);

/* Like `weft__op_run`, for such an operation. A close is done even if the task is cancelled. It
 * gives -EAGAIN if the back end has done nothing after all, and a thread may do better. */
int weft__file_op_run(weft__file_op *op);

#endif
