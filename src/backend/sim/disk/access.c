#include "backend/sim/disk/access.h"

#include "backend/sim/disk/journal.h"
#include <inttypes.h>
#include <string.h>

enum {
    /* As on Linux. */
    LARGEST_TRANSFER = 0x7ffff000,
    /* One read or write in this many does less than it could. */
    SHORT_ODDS = 4
};

#define LABEL(self) weft__sim_inode_label((self)->inode, NULL).text

static bool allows(const weft__sim_file *self, int access) {
    return (self->flags & O_ACCMODE) == access || (self->flags & O_ACCMODE) == O_RDWR;
}

static bool fails(const weft__sim_file *self, const char *verb) {
    const weft__sim_drive *drive = self->inode->drive;
    bool has_failed = weft__sim_chance(drive->sim, drive->settings.error);
    if (has_failed)
        WEFT__DRIVE_EVENT(drive, "fails to %s %s: I/O error", verb, LABEL(self));
    return has_failed;
}

static bool is_cut_short(weft_sim *sim) {
    return !sim->options.orderly && weft_sim_random(sim, SHORT_ODDS) == 0;
}

static int read_file(weft__sim_file *self, const weft__file_op *op) {
    weft__sim_inode *inode = self->inode;
    weft_sim *sim = inode->drive->sim;
    int64_t offset = op->offset < 0 ? self->position : op->offset;
    int64_t size = op->size < LARGEST_TRANSFER ? (int64_t)op->size : LARGEST_TRANSFER;
    if (!allows(self, O_RDONLY))
        return -EBADF;
    if (size > INT64_MAX - offset)
        return -EINVAL;
    if (inode->type == WEFT_FILE_FOLDER)
        return -EISDIR;
    if (fails(self, "read"))
        return -EIO;
    int64_t left = inode->contents.size > offset ? inode->contents.size - offset : 0;
    int64_t count = size < left ? size : left;
    if (count > 1 && is_cut_short(sim))
        count = weft__sim_between(sim, 1, count - 1);
    WEFT__DRIVE_EVENT(inode->drive, "reads %" PRId64 " of %" PRId64 " bytes from %s at %" PRId64,
                      count, size, LABEL(self), offset);
    weft__sim_contents_read(&inode->contents, op->into, (size_t)count, offset);
    inode->accessed = sim->now;
    self->position += op->offset < 0 ? count : 0;
    return (int)count;
}

static int sync_file(const weft__sim_file *self) {
    weft__sim_inode *inode = self->inode;
    if (fails(self, "sync")) {
        weft__sim_contents_strand(&inode->contents);
        return -EIO;
    }
    WEFT__DRIVE_EVENT(inode->drive, "syncs %s", LABEL(self));
    weft__sim_inode_sync(inode);
    weft__sim_journal_sync(inode);
    return 0;
}

/* Programs may count on an append, and on a write to one sector, not being split. */
static int64_t size_to_write(const weft__sim_file *self, int64_t size, int64_t offset) {
    weft_sim *sim = self->inode->drive->sim;
    int64_t least = offset / WEFT__SIM_SECTOR + 1;
    int64_t most = (offset + size - 1) / WEFT__SIM_SECTOR;
    if ((self->flags & O_APPEND) || least > most || !is_cut_short(sim))
        return size;
    return weft__sim_between(sim, least, most) * WEFT__SIM_SECTOR - offset;
}

/* Gives how many bytes there was room for, even once removed files have given theirs back. */
static size_t store(weft__sim_inode *inode, const char *from, size_t size, int64_t offset) {
    size_t done = 0;
    do
        done += weft__sim_contents_write(inode->drive, &inode->contents, from + done, size - done,
                                         offset + (int64_t)done);
    while (done < size && weft__sim_journal_sync_all(inode->drive));
    return done;
}

/* The same for the first `size` bytes of the pieces. */
static int64_t store_pieces(weft__sim_inode *inode, const struct iovec *pieces, size_t count,
                            int64_t size, int64_t offset) {
    int64_t done = 0;
    for (size_t i = 0; i < count; i++) {
        size_t left = (size_t)(size - done);
        size_t wanted = pieces[i].iov_len < left ? pieces[i].iov_len : left;
        size_t stored = wanted > 0 ? store(inode, pieces[i].iov_base, wanted, offset + done) : 0;
        done += (int64_t)stored;
        if (stored < wanted)
            break;
    }
    return done;
}

static int write_file(weft__sim_file *self, const struct iovec *pieces, size_t count,
                      int64_t wanted_offset) {
    weft__sim_inode *inode = self->inode;
    if (!allows(self, O_WRONLY))
        return -EBADF;
    int64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size_t room = (size_t)(LARGEST_TRANSFER - size);
        size += (int64_t)(pieces[i].iov_len < room ? pieces[i].iov_len : room);
    }
    int64_t offset = wanted_offset < 0 ? self->position : wanted_offset;
    if (size == 0 || size > INT64_MAX - offset)
        return size == 0 ? 0 : -EINVAL;
    offset = self->flags & O_APPEND ? inode->contents.size : offset;
    if (size > INT64_MAX - offset)
        return -EFBIG;
    if (fails(self, "write"))
        return -EIO;
    int64_t done = store_pieces(inode, pieces, count, size_to_write(self, size, offset), offset);
    if (done == 0) {
        WEFT__DRIVE_EVENT(inode->drive, "fails to write %s: the disk is full", LABEL(self));
        return -ENOSPC;
    }
    WEFT__DRIVE_EVENT(inode->drive, "writes %" PRId64 " bytes to %s at %" PRId64, done, LABEL(self),
                      offset);
    weft__sim_inode_touch(inode);
    if ((self->flags & (O_SYNC | O_DSYNC)) && sync_file(self) < 0)
        return -EIO;
    self->position = wanted_offset < 0 ? offset + done : self->position;
    return (int)done;
}

static int truncate_file(const weft__sim_file *self, int64_t size) {
    if (size < 0 || !allows(self, O_WRONLY))
        return -EINVAL;
    weft__sim_drive *drive = self->inode->drive;
    WEFT__DRIVE_EVENT(drive, "truncates %s to %" PRId64 " bytes", LABEL(self), size);
    weft__sim_contents_resize(drive, &self->inode->contents, size);
    weft__sim_inode_touch(self->inode);
    return 0;
}

static int seek(weft__sim_file *self, weft__file_op *op) {
    int64_t base = 0;
    if (op->flags == SEEK_CUR)
        base = self->position;
    else if (op->flags == SEEK_END)
        base = self->inode->contents.size;
    else if (op->flags != SEEK_SET)
        return -EINVAL;
    if (op->offset < -base || op->offset > INT64_MAX - base)
        return -EINVAL;
    op->offset = self->position = base + op->offset;
    return 0;
}

static int read_entry(weft__sim_file *self, weft_folder_entry *out) {
    const weft__sim_inode *next = weft__sim_inode_after(self->inode, self->listed);
    if (!next)
        return 0;
    memcpy(self->listed, next->item.key.name, strlen(next->item.key.name) + 1);
    *out = (weft_folder_entry){.name = self->listed, .type = next->type};
    return 1;
}

int weft__sim_access_call(weft__sim_file *self, weft__file_op *op) {
    switch (op->kind) {
    case WEFT__FILE_READ:
        return read_file(self, op);
    case WEFT__FILE_WRITE:
        return write_file(self, &(struct iovec){(void *)op->from, op->size}, 1, op->offset);
    case WEFT__FILE_WRITEV:
        return write_file(self, op->from, op->size, -1);
    case WEFT__FILE_FSYNC:
    case WEFT__FILE_FDATASYNC:
        return sync_file(self);
    case WEFT__FILE_FSTAT:
        *op->status = weft__sim_inode_status(self->inode);
        return 0;
    case WEFT__FILE_FTRUNCATE:
        return truncate_file(self, op->offset);
    case WEFT__FILE_LSEEK:
        return seek(self, op);
    case WEFT__FILE_READDIR:
        return read_entry(self, op->entry);
    default:
        return -ENOTSUP;
    }
}
