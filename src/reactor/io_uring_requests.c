#include "reactor/file.h"

#ifdef WEFT_HAVE_IO_URING
#include "reactor/io_uring_requests.h"
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/sysmacros.h>

_Static_assert(sizeof(struct statx) <= sizeof(weft__stat_buffer), "the kernel's form must fit");

/* Left to wait by itself, a send to a peer that has half-closed would take a kernel thread. */
#define SEND_FLAGS (MSG_NOSIGNAL | MSG_DONTWAIT)

/* A completion has room for an int. */
static unsigned bounded(size_t size) {
    return size < INT_MAX ? (unsigned)size : INT_MAX;
}

void weft__io_uring_prepare(struct io_uring_sqe *request, const weft__op *op) {
    int fd = op->handle->fd;
    switch (op->kind) {
    case WEFT__RECEIVE:
        io_uring_prep_recv(request, fd, op->into, bounded(op->size), 0);
        break;
    case WEFT__SEND:
        io_uring_prep_send(request, fd, op->from, bounded(op->size), SEND_FLAGS);
        break;
    case WEFT__RECEIVE_MESSAGE:
        io_uring_prep_recvmsg(request, fd, op->message, 0);
        break;
    case WEFT__SEND_MESSAGE:
        io_uring_prep_sendmsg(request, fd, op->message, SEND_FLAGS);
        break;
    case WEFT__CONNECT:
        io_uring_prep_connect(request, fd, op->from, (socklen_t)op->size);
        break;
    }
}

void weft__io_uring_prepare_file(struct io_uring_sqe *request, const weft__file_op *op) {
    switch (op->kind) {
    case WEFT__FILE_OPEN:
        io_uring_prep_openat(request, AT_FDCWD, op->path, op->flags, op->mode);
        break;
    case WEFT__FILE_CLOSE:
        io_uring_prep_close(request, op->fd);
        break;
    case WEFT__FILE_READ:
        io_uring_prep_read(request, op->fd, op->into, bounded(op->size), (uint64_t)op->offset);
        break;
    case WEFT__FILE_WRITE:
        io_uring_prep_write(request, op->fd, op->from, bounded(op->size), (uint64_t)op->offset);
        break;
    case WEFT__FILE_WRITEV:
        io_uring_prep_writev(request, op->fd, op->from, (unsigned)op->size, (uint64_t)op->offset);
        break;
    case WEFT__FILE_FSYNC:
    case WEFT__FILE_FDATASYNC:
        io_uring_prep_fsync(request, op->fd,
                            op->kind == WEFT__FILE_FDATASYNC ? IORING_FSYNC_DATASYNC : 0);
        break;
    case WEFT__FILE_STAT:
        io_uring_prep_statx(request, op->path ? AT_FDCWD : op->fd, op->path ? op->path : "",
                            op->path ? op->flags | AT_NO_AUTOMOUNT : AT_EMPTY_PATH,
                            STATX_BASIC_STATS, (struct statx *)op->stat);
        break;
    case WEFT__FILE_RENAME:
        io_uring_prep_renameat(request, AT_FDCWD, op->path, AT_FDCWD, op->new_path, 0);
        break;
    case WEFT__FILE_UNLINK:
        io_uring_prep_unlinkat(request, AT_FDCWD, op->path, op->flags);
        break;
    case WEFT__FILE_MKDIR:
        io_uring_prep_mkdirat(request, AT_FDCWD, op->path, op->mode);
        break;
    default:
        weft__port_fatal("io_uring", "it was given a file operation that it cannot do", "");
    }
}

static struct timespec time_of(struct statx_timestamp time) {
    return (struct timespec){.tv_sec = time.tv_sec, .tv_nsec = time.tv_nsec};
}

/* The kernel's own numbers for an interrupted call, which not every request translates. */
enum {
    FIRST_RESTART_ERROR = 512,
    LAST_RESTART_ERROR = 514
};

int weft__io_uring_finish_file(weft__file_op *op, int result) {
    if (result <= -FIRST_RESTART_ERROR && result >= -LAST_RESTART_ERROR)
        return -EINTR;
    if (op->kind != WEFT__FILE_STAT || result < 0)
        return result;
    struct statx status;
    memcpy(&status, op->stat, sizeof status);
    op->stat->status = (struct stat){
        .st_dev = makedev(status.stx_dev_major, status.stx_dev_minor),
        .st_ino = status.stx_ino,
        .st_mode = status.stx_mode,
        .st_nlink = status.stx_nlink,
        .st_uid = status.stx_uid,
        .st_gid = status.stx_gid,
        .st_rdev = makedev(status.stx_rdev_major, status.stx_rdev_minor),
        .st_size = (off_t)status.stx_size,
        .st_blksize = status.stx_blksize,
        .st_blocks = (blkcnt_t)status.stx_blocks,
        .st_atim = time_of(status.stx_atime),
        .st_mtim = time_of(status.stx_mtime),
        .st_ctim = time_of(status.stx_ctime),
    };
    return result;
}
#endif
