/* File operations, which run on the loop's pool of threads for them. */
#ifndef WEFT_BACKEND_FILE_H
#define WEFT_BACKEND_FILE_H

#include <stdbool.h>
#include <sys/stat.h>
#include <weft/file.h>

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
        struct stat *status;
    };
    size_t size;
    int64_t offset;
    /* Set once a thread has made the system call, so that the result is not the pool's own. */
    bool was_called;
} weft__file_op;

/* An async call that does `op`, which must lie in a frame, and spends the task's budget. A close is
 * always done. Anything else may give -ECANCELED or a shortage, and has then done nothing. */
int weft__file_perform(weft__file_op *op);

/* The system call itself, which blocks. */
int weft__file_op_call(weft__file_op *op);

weft_file_type weft__file_type(mode_t mode);
weft_file_status weft__file_status(const struct stat *status);

#endif
