/* Plain calls on the simulated disk. They take none of its time. */
#include "on_sim.h"

#include "backend/file.h"
#include "backend/sim/disk/journal.h"
#include <limits.h>
#include <unistd.h>

static int call(weft__file_op op) {
    return with_errno(weft__file_op_call(&op));
}

/* Only Weft's own reads and writes are to be cut short, so this goes on for as long as it can. */
static ssize_t transfer(weft__file_op op) {
    ssize_t total = 0;
    int count = 0;
    for (op.offset = -1; op.size > 0 && (count = call(op)) > 0; total += count) {
        op.into = (char *)op.into + count;
        op.size -= (size_t)count;
    }
    return total > 0 ? total : count;
}

ssize_t read_file(descriptor *file, void *buffer, size_t size) {
    return transfer((weft__file_op){
        .kind = WEFT__FILE_READ, .handle = &file->handle, .into = buffer, .size = size});
}

ssize_t write_file(descriptor *file, const void *bytes, size_t size) {
    return transfer((weft__file_op){
        .kind = WEFT__FILE_WRITE, .handle = &file->handle, .from = bytes, .size = size});
}

static int open_private(const char *path, int flags) {
    weft__handle handle;
    weft__file_op op = {.kind = WEFT__FILE_OPEN,
                        .handle = &handle,
                        .path = path,
                        .flags = flags,
                        .permissions = 0600};
    return call(op) < 0 ? -1 : add_descriptor(handle, near_host, true);
}

static int64_t seek(int fd, int whence) {
    descriptor *file = find_descriptor(fd);
    if (!file)
        return -1;
    weft__file_op op = {.kind = WEFT__FILE_LSEEK, .handle = &file->handle, .flags = whence};
    return with_errno(weft__file_op_call(&op)) < 0 ? -1 : op.offset;
}

static int find(const char *path, int mode) {
    weft_file_status status;
    if (mode != F_OK)
        return with_errno(-ENOTSUP);
    return call((weft__file_op){.kind = WEFT__FILE_STAT, .path = path, .status = &status});
}

static int remove_path(const char *path) {
    return call((weft__file_op){.kind = WEFT__FILE_REMOVE, .path = path});
}

static int make_folder(const char *path, mode_t mode) {
    return call((weft__file_op){.kind = WEFT__FILE_MKDIR, .path = path, .permissions = mode});
}

static int make_link(const char *target, const char *path) {
    return call((weft__file_op){.kind = WEFT__FILE_SYMLINK, .path = target, .new_path = path});
}

static char *resolve(const char *path, char *out) {
    weft__file_op op = {.kind = WEFT__FILE_REALPATH, .path = path, .into = out, .size = PATH_MAX};
    return call(op) < 0 ? NULL : out;
}

static weft__sim_inode *root(void) {
    /* A host gets its drive at the first call. */
    find("/", F_OK);
    return near_host->drive->root;
}

static size_t count_files(void) {
    size_t count = 0;
    for (weft__sim_inode *each = weft__sim_inode_after(root(), ""); each; count++)
        each = weft__sim_inode_after(root(), each->item.key.name);
    return count;
}

static void empty(weft__sim_inode *folder) {
    for (weft__sim_inode *each; (each = weft__sim_inode_after(folder, ""));) {
        empty(each);
        weft__sim_journal_move(each, NULL, NULL);
    }
}

static void remove_files(void) {
    empty(root());
}

void simulate_files(plain_calls *calls, simulator_calls *others) {
    calls->open = open_private;
    calls->lseek = seek;
    calls->access = find;
    calls->unlink = remove_path;
    calls->mkdir = make_folder;
    calls->symlink = make_link;
    calls->realpath = resolve;
    others->count_files = count_files;
    others->remove_files = remove_files;
}
