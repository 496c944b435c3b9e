/* A drive from its making to its end, its settings, and whose calls may reach it. */
#include "backend/sim/disk.h"

#include "backend/sim/disk/access.h"
#include "backend/sim/disk/journal.h"
#include "backend/sim/disk/paths.h"
#include <stdlib.h>
#include <weft/time.h>

#define DEFAULT_SIZE (INT64_C(1) << 30)
#define DEFAULT_LATENCY WEFT_MS(1)

static void check_settings(const weft_sim_disk *settings, const char *caller) {
    if (settings->size < 0)
        weft__fatal(caller, "the size of a disk is negative", "");
    if (!(settings->error >= 0 && settings->error <= 1))
        weft__fatal(caller, "the error rate of a disk is not from 0 to 1", "");
}

void weft__sim_disks_begin(const weft_sim *sim) {
    check_settings(&sim->options.disk, "weft_sim_new");
}

static weft_sim_disk with_defaults(weft_sim_disk settings) {
    settings.size = settings.size != 0 ? settings.size : DEFAULT_SIZE;
    settings.most_latency = settings.most_latency != 0 ? settings.most_latency : DEFAULT_LATENCY;
    return settings;
}

weft__sim_drive *weft__sim_drive_of(weft__sim_host *host) {
    if (host->drive)
        return host->drive;
    weft__sim_drive *drive = host->drive = weft__sim_alloc(sizeof *drive);
    *drive = (weft__sim_drive){.sim = host->sim,
                               .host = host,
                               .settings = with_defaults(host->sim->options.disk),
                               .salt = weft_sim_random(host->sim, UINT32_MAX)};
    drive->root = weft__sim_inode_new(drive, WEFT_FILE_FOLDER, 0755, "");
    weft__sim_inode *tmp = weft__sim_inode_new(drive, WEFT_FILE_FOLDER, 01777, "");
    weft__sim_inode_place(tmp, drive->root, "tmp");
    weft__sim_inode_release(tmp);
    return drive;
}

void weft_sim_set_disk(weft_sim *sim, const char *host, const weft_sim_disk *disk) {
    disk = disk ? disk : &sim->options.disk;
    check_settings(disk, "weft_sim_set_disk");
    weft__sim_drive_of(weft__sim_host_for(sim, host, "weft_sim_set_disk"))->settings =
        with_defaults(*disk);
}

int64_t weft__sim_disk_latency(void) {
    weft__sim_host *host = weft__sim_caller();
    int64_t most = host ? weft__sim_drive_of(host)->settings.most_latency : 0;
    return most > 0 ? weft__sim_between(host->sim, 1, most) : 0;
}

static int call_on_file(const weft__sim_host *host, weft__file_op *op) {
    weft__sim_file *file = op->handle->object;
    if (!op->handle->is_open)
        return -EBADF;
    int error = 0;
    if (!host || !file->inode)
        error = -EIO;
    else if (file->inode->drive != host->drive)
        error = -ENOTSUP;
    if (op->kind == WEFT__FILE_CLOSE)
        weft__sim_file_close(op->handle);
    else if (op->kind == WEFT__FILE_ABANDON)
        weft__sim_file_let_go(file);
    else if (error == 0)
        return weft__sim_access_call(file, op);
    return error;
}

static int describe_endpoint(const weft__file_op *op) {
    if (op->kind != WEFT__FILE_FSTAT)
        return -ENOTSUP;
    bool is_pipe = weft__handle_is(op->handle, WEFT__PIPE);
    *op->status = (weft_file_status){.type = is_pipe ? WEFT_FILE_FIFO : WEFT_FILE_SOCKET,
                                     .permissions = is_pipe ? 0600 : 0777,
                                     .links = 1};
    return 0;
}

int weft__sim_file_call(weft__file_op *op) {
    weft__sim_host *host = weft__sim_caller();
    bool takes_handle = op->kind >= WEFT__FILE_CLOSE;
    if (takes_handle &&
        (weft__handle_is(op->handle, WEFT__DISK_FILE) || weft__handle_is(op->handle, WEFT__FOLDER)))
        return call_on_file(host, op);
    if (!host)
        return -EIO;
    if (takes_handle)
        return describe_endpoint(op);
    return op->kind <= WEFT__FILE_OPENDIR ? weft__sim_open_call(weft__sim_drive_of(host), op)
                                          : weft__sim_path_call(weft__sim_drive_of(host), op);
}

void weft__sim_disk_crash(weft__sim_host *host) {
    weft__sim_drive *drive = host->drive;
    if (!drive)
        return;
    for (weft__node *node; (node = weft__list_first(&drive->open_files));)
        weft__sim_file_let_go(WEFT__CONTAINER(node, weft__sim_file, node));
    weft__sim_journal_crash(drive);
    weft__sim_inodes_crash(drive);
}

void weft__sim_disk_free(weft__sim_host *host) {
    if (host->drive)
        weft__sim_inode_release(host->drive->root);
    free(host->drive);
    host->drive = NULL;
}
