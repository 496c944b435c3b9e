/* From the system's description of a file to Weft's. */
#include "backend/file.h"

#include <weft/time.h>

#ifdef __APPLE__
#define st_atim st_atimespec
#define st_ctim st_ctimespec
#define st_mtim st_mtimespec
#endif

_Static_assert(sizeof(off_t) == sizeof(int64_t), "build with -D_FILE_OFFSET_BITS=64");

enum {
    /* The unit of `st_blocks`, whatever the file system's own. */
    BLOCK_SIZE = 512
};

weft_file_type weft__file_type(mode_t mode) {
    switch (mode & S_IFMT) {
    case S_IFREG:
        return WEFT_FILE_REGULAR;
    case S_IFDIR:
        return WEFT_FILE_FOLDER;
    case S_IFLNK:
        return WEFT_FILE_SYMLINK;
    case S_IFIFO:
        return WEFT_FILE_FIFO;
    case S_IFSOCK:
        return WEFT_FILE_SOCKET;
    case S_IFCHR:
        return WEFT_FILE_CHARACTER_DEVICE;
    case S_IFBLK:
        return WEFT_FILE_BLOCK_DEVICE;
    default:
        return WEFT_FILE_UNKNOWN;
    }
}

static int64_t nanoseconds(struct timespec time) {
    int64_t total;
    if (__builtin_mul_overflow(time.tv_sec, WEFT_SEC(1), &total) ||
        __builtin_add_overflow(total, time.tv_nsec, &total))
        return time.tv_sec < 0 ? INT64_MIN : INT64_MAX;
    return total;
}

weft_file_status weft__file_status(const struct stat *status) {
    return (weft_file_status){
        .type = weft__file_type(status->st_mode),
        .permissions = status->st_mode & ~(unsigned)S_IFMT,
        .user = status->st_uid,
        .group = status->st_gid,
        .size = status->st_size,
        .allocated = (int64_t)((uint64_t)status->st_blocks * BLOCK_SIZE),
        .accessed = nanoseconds(status->st_atim),
        .modified = nanoseconds(status->st_mtim),
        .changed = nanoseconds(status->st_ctim),
        .device = (uint64_t)status->st_dev,
        .inode = status->st_ino,
        .links = status->st_nlink,
    };
}
