#include "log.h"

#include <stdio.h>

/* FNV-1a. */
static uint64_t checksum_of(const struct record *record) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < offsetof(struct record, checksum); i++)
        hash = (hash ^ ((const unsigned char *)record)[i]) * 0x100000001b3;
    return hash;
}

/* What a failure or a crash has left after `end` is simply overwritten. */
async int log_append(struct log *log, struct record record) {
    int error = await weft_mutex_lock(&log->lock);
    if (error < 0)
        return error;
    defer weft_mutex_unlock(&log->lock);
    record.checksum = checksum_of(&record);
    error = await weft_file_write_at(log->file, &record, sizeof record, log->end);
    if (error == 0)
        error = await weft_file_sync_data(log->file);
    if (error == 0)
        log->end += sizeof record;
    return error;
}

static async int recover(struct log *log, log_reader *reader, void *context) {
    weft_file_status status;
    int error = await weft_file_stat(log->file, &status);
    struct record record, last;
    while (error == 0 && status.size - log->end >= (int64_t)sizeof record) {
        if ((error = await weft_read_exact(log->file, &record, sizeof record)) < 0)
            return error;
        if (record.checksum != checksum_of(&record))
            break;
        error = reader(context, &record);
        last = record;
        log->end += sizeof record;
    }
    if (error < 0)
        return error;
    /* A crash can tear only the last record. */
    if (status.size - log->end > (int64_t)sizeof record)
        return -EBADMSG;
    if (log->end == 0)
        return 0;
    /* If the last one's sync failed, it may be only in the system's cache, and another sync would
     * leave it there. */
    log->end -= sizeof last;
    return await log_append(log, last);
}

/* A new file has a name on the disk only once its folder has been synced. */
static async int sync_folder(const char *path) {
    weft_stream *folder;
    int error = await weft_file_open(&folder, path, O_RDONLY, 0);
    defer weft_close(folder);
    return error < 0 ? error : await weft_file_sync(folder);
}

async int log_open(struct log *log, const char *folder, log_reader *reader, void *context) {
    char path[4096];
    if (snprintf(path, sizeof path, "%s/log", folder) >= (int)sizeof path)
        return -ENAMETOOLONG;
    int error = await weft_file_open(&log->file, path, O_RDWR | O_CREAT, 0600);
    if (error == 0)
        error = await sync_folder(folder);
    return error < 0 ? error : await recover(log, reader, context);
}
