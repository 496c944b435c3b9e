#include "backend/file.h"

#include "core/wait.h"
#include "thread/pool.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static int sync_file(int fd, bool only_data) {
#ifdef __APPLE__
    /* Its fsync stops at the drive's cache. Not every file system can do better. */
    (void)only_data;
    if (fcntl(fd, F_FULLFSYNC) == 0)
        return 0;
    return errno == EIO ? -1 : fsync(fd);
#else
    return only_data ? fdatasync(fd) : fsync(fd);
#endif
}

static ssize_t store_path(const weft__file_op *op) {
    char path[PATH_MAX];
    ssize_t length;
    if (op->kind == WEFT__FILE_READLINK)
        length = readlink(op->path, path, sizeof path);
    else
        length = realpath(op->path, path) ? (ssize_t)strlen(path) : -1;
    if (length < 0)
        return -1;
    if ((size_t)length >= op->size || (size_t)length == sizeof path) {
        errno = ERANGE;
        return -1;
    }
    path[length] = '\0';
    memcpy(op->into, path, (size_t)length + 1);
    return length;
}

static int seek(weft__file_op *op) {
    off_t position = lseek(op->fd, op->offset, op->flags);
    if (position < 0)
        return -1;
    op->offset = position;
    return 0;
}

/* Returns -1 and sets errno if it fails. */
static ssize_t call(weft__file_op *op) {
    size_t size = op->size < INT_MAX ? op->size : INT_MAX;
    switch (op->kind) {
    case WEFT__FILE_OPEN:
        return open(op->path, op->flags, op->mode);
    case WEFT__FILE_CLOSE:
        /* The descriptor has gone all the same, so another try could close a stranger's. */
        return close(op->fd) < 0 && errno != EINTR ? -1 : 0;
    case WEFT__FILE_READ:
        return op->offset < 0 ? read(op->fd, op->into, size)
                              : pread(op->fd, op->into, size, op->offset);
    case WEFT__FILE_WRITE:
        return op->offset < 0 ? write(op->fd, op->from, size)
                              : pwrite(op->fd, op->from, size, op->offset);
    case WEFT__FILE_WRITEV:
        return writev(op->fd, op->from, (int)op->size);
    case WEFT__FILE_FSYNC:
    case WEFT__FILE_FDATASYNC:
        return sync_file(op->fd, op->kind == WEFT__FILE_FDATASYNC);
    case WEFT__FILE_STAT:
        return op->path ? fstatat(AT_FDCWD, op->path, op->status, op->flags)
                        : fstat(op->fd, op->status);
    case WEFT__FILE_RENAME:
        return rename(op->path, op->new_path);
    case WEFT__FILE_UNLINK:
        return unlinkat(AT_FDCWD, op->path, op->flags);
    case WEFT__FILE_MKDIR:
        return mkdir(op->path, op->mode);
    case WEFT__FILE_CHMOD:
        return chmod(op->path, op->mode);
    case WEFT__FILE_FTRUNCATE:
        return ftruncate(op->fd, op->offset);
    case WEFT__FILE_LSEEK:
        return seek(op);
    case WEFT__FILE_MKSTEMP:
        return mkostemp(op->into, O_CLOEXEC);
    case WEFT__FILE_READLINK:
    case WEFT__FILE_REALPATH:
        return store_path(op);
    case WEFT__FILE_SYMLINK:
        return symlink(op->path, op->new_path);
    }
    errno = EINVAL;
    return -1;
}

int weft__file_op_call(weft__file_op *op) {
    ssize_t result;
    op->was_called = true;
    do
        result = call(op);
    while (result < 0 && errno == EINTR);
    return result < 0 ? -errno : (int)result;
}

static long job(void *op) {
    return weft__file_op_call(op);
}

static long run_on_pool(weft__file_op *op) {
    op->was_called = false;
    return op->kind == WEFT__FILE_CLOSE ? weft__offload_uncancellable(WEFT__FILE_JOBS, job, op)
                                        : weft__offload(WEFT__FILE_JOBS, job, op);
}

WEFT_FRAME(int, weft__file_perform) {
    weft__file_op *op;
};

int weft__file_perform(weft__file_op *op) {
    return WEFT_START(weft__file_perform, op);
}

WEFT_BEGIN(weft__file_perform, f)
    long result;
    WEFT_AWAIT_TO(result, run_on_pool(f->op));
    WEFT_RETURN((int)result);
WEFT_END
