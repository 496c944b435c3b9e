/* The calls that take a path. */
#include "backend/file.h"
#include "fs/adopt.h"
#include "stream/handle_stream.h"
#include <unistd.h>

WEFT_FRAME(int, weft_file_open) {
    weft_stream **out;
    weft__file_op op;
    int64_t pause;
};

/* Without O_NONBLOCK, a FIFO or a serial line would keep a thread until its other side came. */
int weft_file_open(weft_stream **out, const char *path, int flags, unsigned permissions) {
    return WEFT_START(weft_file_open, out,
                      {.kind = WEFT__FILE_OPEN,
                       .flags = flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
                       .mode = (mode_t)permissions,
                       .path = path});
}

WEFT_BEGIN(weft_file_open, f)
    WEFT__CLEAR(f->out);
    int fd;
    WEFT_AWAIT_TO(fd, weft__file_perform(&f->op));
    /* The holder of a lease has been asked to give it up, and no event tells when it has. */
    while (fd == -EAGAIN && f->op.was_called) {
        f->pause = weft__next_pause(f->pause);
        WEFT_AWAIT_TO(fd, weft_sleep(f->pause));
        if (fd == 0)
            WEFT_AWAIT_TO(fd, weft__file_perform(&f->op));
    }
    /* An open that has changed nothing can be taken back. */
    if (fd >= 0 && !(f->op.flags & (O_CREAT | O_TRUNC)) && weft__has_lost(weft__running())) {
        close(fd);
        fd = -ECANCELED;
    }
    WEFT_RETURN(fd < 0 ? fd : weft__stream_from_opened(f->out, fd));
WEFT_END

WEFT_FRAME(int, weft_file_open_temporary) {
    weft_stream **out;
    weft__file_op op;
};

int weft_file_open_temporary(weft_stream **out, char *path) {
    return WEFT_START(weft_file_open_temporary, out, {.kind = WEFT__FILE_MKSTEMP, .into = path});
}

WEFT_BEGIN(weft_file_open_temporary, f)
    WEFT__CLEAR(f->out);
    int fd;
    WEFT_AWAIT_TO(fd, weft__file_perform(&f->op));
    if (fd < 0)
        WEFT_RETURN(fd);
    int error = weft__stream_from_opened(f->out, fd);
    if (error < 0)
        unlink(f->op.into);
    WEFT_RETURN(error);
WEFT_END

WEFT_FRAME(int, path_stat) {
    weft_file_status *status;
    weft__file_op op;
    struct stat buffer;
};

WEFT_BEGIN(path_stat, f)
    /* Without a path, the operation would be on descriptor 0. */
    if (!f->op.path)
        WEFT_RETURN(-EFAULT);
    f->op.kind = WEFT__FILE_STAT;
    f->op.status = &f->buffer;
    int error;
    WEFT_AWAIT_TO(error, weft__file_perform(&f->op));
    if (error == 0)
        *f->status = weft__file_status(&f->buffer);
    WEFT_RETURN(error);
WEFT_END

int weft_path_stat(const char *path, weft_file_status *status) {
    return WEFT_START(path_stat, status, {.path = path});
}

int weft_path_lstat(const char *path, weft_file_status *status) {
    return WEFT_START(path_stat, status, {.flags = AT_SYMLINK_NOFOLLOW, .path = path});
}

WEFT_FRAME(int, weft_path_remove) {
    weft__file_op op;
    int refusal;
};

int weft_path_remove(const char *path) {
    return WEFT_START(weft_path_remove, {.kind = WEFT__FILE_UNLINK, .path = path});
}

WEFT_BEGIN(weft_path_remove, f)
    WEFT_AWAIT_TO(f->refusal, weft__file_perform(&f->op));
    /* Linux gives the first for a folder, and the others the second. */
    if (f->refusal != -EISDIR && f->refusal != -EPERM)
        WEFT_RETURN(f->refusal);
    f->op.flags = AT_REMOVEDIR;
    int error;
    WEFT_AWAIT_TO(error, weft__file_perform(&f->op));
    WEFT_RETURN(error == -ENOTDIR ? f->refusal : error);
WEFT_END

WEFT_FRAME(int, path_call) {
    weft__file_op op;
};

WEFT__RETRY(path_call, weft__file_perform(&f->op))

int weft_path_rename(const char *path, const char *new_path) {
    return WEFT_START(path_call, {.kind = WEFT__FILE_RENAME, .path = path, .new_path = new_path});
}

int weft_path_chmod(const char *path, unsigned permissions) {
    return WEFT_START(path_call,
                      {.kind = WEFT__FILE_CHMOD, .mode = (mode_t)permissions, .path = path});
}

int weft_path_symlink(const char *target, const char *path) {
    return WEFT_START(path_call, {.kind = WEFT__FILE_SYMLINK, .path = target, .new_path = path});
}

int weft_path_readlink(const char *path, char *buffer, size_t size) {
    return WEFT_START(path_call,
                      {.kind = WEFT__FILE_READLINK, .path = path, .into = buffer, .size = size});
}

int weft_path_resolve(const char *path, char *buffer, size_t size) {
    return WEFT_START(path_call,
                      {.kind = WEFT__FILE_REALPATH, .path = path, .into = buffer, .size = size});
}

int weft_folder_make(const char *path, unsigned permissions) {
    return WEFT_START(path_call,
                      {.kind = WEFT__FILE_MKDIR, .mode = (mode_t)permissions, .path = path});
}
