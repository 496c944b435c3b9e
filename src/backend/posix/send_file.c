/* `sendfile` waits for the disk whatever its flags, so it is given only pages that are in memory.
 * Only Linux can tell which those are. */
#include "backend/send_file.h"

#ifdef __linux__
#include "backend/file.h"
#include "backend/posix/calls.h"
#include "backend/posix/pipe.h"
#include "os/posix/valgrind.h"
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux 6.5 added it. Since 5.1, new calls are numbered in the same order on every architecture. */
#ifndef SYS_cachestat
#define SYS_cachestat (SYS_pidfd_open + 17)
#endif

typedef struct cache_range {
    uint64_t offset;
    uint64_t size;
} cache_range;

typedef struct cache_counts {
    uint64_t cached;
    uint64_t others[4];
} cache_counts;

static bool is_in_memory(weft__handle *file, cache_range range) {
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t last = range.offset + range.size - 1;
    cache_counts counts;
    if (syscall(SYS_cachestat, file->fd, &range, &counts, 0) < 0 ||
        counts.cached <= last / page - range.offset / page)
        return false;
    /* Pages that the disk is still filling count as cached. It reads ahead in order. */
    char byte;
    return weft__native_file_call(&(weft__file_op){.kind = WEFT__FILE_READ_CACHED,
                                                   .handle = file,
                                                   .into = &byte,
                                                   .size = 1,
                                                   .offset = (int64_t)last}) == 1;
}

/* How many of the next `size` bytes may be sent. The socket only borrows the pages, so a file that
 * is open for writing is left out: a later write could change bytes that count as sent. */
static size_t sendable(weft__handle *file, size_t size) {
    struct stat status;
    off_t position;
    if ((fcntl(file->fd, F_GETFL) & O_ACCMODE) != O_RDONLY || fstat(file->fd, &status) < 0 ||
        (position = lseek(file->fd, 0, SEEK_CUR)) < 0 || position >= status.st_size)
        return 0;
    if ((uint64_t)(status.st_size - position) < size)
        size = (size_t)(status.st_size - position);
    return is_in_memory(file, (cache_range){(uint64_t)position, size}) ? size : 0;
}

/* A call that has sent some bytes drops the error that stopped it, which the kernel reports only
 * once. The socket is then hung up with no error pending. */
static bool has_lost_its_error(const weft__handle *socket) {
    return (weft__poll_now(socket->fd, WEFT__OUTPUT) & (POLLHUP | POLLERR)) == POLLHUP;
}

int weft__send_file(weft__handle *file, weft__handle *to, size_t size) {
    /* Of all connections, only those that Weft has made for TCP are sure not to block. */
    bool suits = !weft__simulated && !weft__is_under_valgrind && file->system == &weft__native &&
                 to->system == &weft__native && to->kind == WEFT__CONNECTION &&
                 (to->traits & WEFT__BYTES_ONLY);
    size = suits ? sendable(file, size < WEFT__LARGEST_SEND ? size : WEFT__LARGEST_SEND) : 0;
    if (size == 0)
        return 0;

    weft__sigpipe_hold hold = weft__hold_sigpipe();
    ssize_t count = sendfile(to->fd, file->fd, NULL, size);
    int error = count < 0 ? -errno : 0;
    bool is_short = count > 0 && (size_t)count < size;
    bool was_raised = weft__release_sigpipe(hold, error == -EPIPE || is_short);
    if (error == -EAGAIN)
        return error;
    /* EPIPE, after the peer's own end, comes with a signal. A reset comes without. */
    if (is_short && !was_raised && to->failure == 0 && has_lost_its_error(to))
        error = -ECONNRESET;
    if (error < 0)
        weft__op_note(&(weft__op){.kind = WEFT__WRITE, .handle = to}, error);
    return count < 0 ? 0 : (int)count;
}
#else
int weft__send_file(weft__handle *file, weft__handle *to, size_t size) {
    (void)file, (void)to, (void)size;
    return 0;
}
#endif
