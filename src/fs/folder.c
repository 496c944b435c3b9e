/* Listing a folder. A job reads entries in batches. */
#include "backend/file.h"
#include "sync/call_lock.h"
#include "thread/pool.h"
#include <stdlib.h>
#include <string.h>

enum {
    BATCH_SIZE = 32 * 1024,
    LARGEST_RECORD = 1 + WEFT__ENTRY_NAME_SIZE,
    READING = 1,
};

struct weft_folder {
    weft__lifetime lifetime;
    weft__call_lock lock;
    weft__handle handle;
    /* READING, or the result that follows the batch: -EPIPE for the end, or an error. */
    int outcome;
    size_t taken;
    size_t filled;
    /* Each record is a byte for the type, then the name and its zero. */
    char batch[BATCH_SIZE];
};

/* A file system's own EPIPE must not pass for the end. */
static int end_of_listing(int error) {
    if (error == 0)
        return -EPIPE;
    return error == -EPIPE ? -EIO : error;
}

static long read_batch(void *argument) {
    weft_folder *self = argument;
    self->taken = self->filled = 0;
    while (self->filled + LARGEST_RECORD <= BATCH_SIZE) {
        weft_folder_entry entry = {.name = ""};
        int result = weft__file_op_call(
            &(weft__file_op){.kind = WEFT__FILE_READDIR, .handle = &self->handle, .entry = &entry});
        if (result <= 0) {
            self->outcome = end_of_listing(result);
            break;
        }
        size_t size = strlen(entry.name) + 1;
        self->batch[self->filled] = (char)entry.type;
        memcpy(self->batch + self->filled + 1, entry.name, size);
        self->filled += 1 + size;
    }
    return 0;
}

static int take_entry(weft_folder *self, weft_folder_entry *entry) {
    if (self->taken == self->filled)
        return self->outcome;
    const char *record = self->batch + self->taken;
    *entry = (weft_folder_entry){.name = record + 1, .type = (weft_file_type)record[0]};
    self->taken += 1 + strlen(entry->name) + 1;
    return 0;
}

static void free_folder(weft_folder *self) {
    weft__handle_close(&self->handle);
    free(self);
}

static int end_call(weft_folder *self, int result) {
    if (self->lifetime.closed)
        result = -EBADF;
    if (weft__call_end(&self->lifetime))
        free_folder(self);
    return result;
}

WEFT_FRAME(int, weft_folder_next) {
    weft_folder *folder;
    weft_folder_entry *entry;
};

int weft_folder_next(weft_folder *folder, weft_folder_entry *entry) {
    return WEFT_START(weft_folder_next, folder, entry);
}

WEFT_BEGIN(weft_folder_next, f)
    static const weft__wait_kind listing = {.name = "weft_folder_next",
                                            .cancel = weft__wake_cancelled};
    long result;
    weft__call_begin(&f->folder->lifetime);
    WEFT_AWAIT_TO(result, weft__lock_take(&f->folder->lock, &listing));
    if (result < 0 || f->folder->lifetime.closed)
        WEFT_RETURN(end_call(f->folder, (int)result));
    if (f->folder->taken == f->folder->filled && f->folder->outcome == READING)
        WEFT_AWAIT_TO(result, weft__offload(WEFT__FILE_JOBS, read_batch, f->folder));
    if (result == 0)
        result = weft__has_lost(weft__running()) ? -ECANCELED : take_entry(f->folder, f->entry);
    weft__lock_pass(&f->folder->lock);
    WEFT_RETURN(end_call(f->folder, (int)result));
WEFT_END

typedef struct opening {
    const char *path;
    weft_folder *folder;
} opening;

static long open_folder(void *argument) {
    opening *request = argument;
    weft_folder *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    int error = weft__file_op_call(&(weft__file_op){
        .kind = WEFT__FILE_OPENDIR, .handle = &self->handle, .path = request->path});
    if (error < 0) {
        free(self);
        return error;
    }
    self->outcome = READING;
    request->folder = self;
    return 0;
}

WEFT_FRAME(int, weft_folder_open) {
    weft_folder **out;
    opening request;
};

int weft_folder_open(weft_folder **out, const char *path) {
    return WEFT_START(weft_folder_open, out, {.path = path});
}

WEFT_BEGIN(weft_folder_open, f)
    long error;
    WEFT__CLEAR(f->out);
    WEFT_AWAIT_TO(error, weft__offload(WEFT__FILE_JOBS, open_folder, &f->request));
    if (error == 0 && weft__has_lost(weft__running())) {
        weft_folder_close(f->request.folder);
        WEFT_RETURN(-ECANCELED);
    }
    if (error == 0)
        *f->out = f->request.folder;
    WEFT_RETURN((int)error);
WEFT_END

void weft_folder_close(weft_folder *folder) {
    if (!folder)
        return;
    weft__wake_all(&folder->lock.waiters, -EBADF);
    if (weft__lifetime_close(&folder->lifetime))
        free_folder(folder);
}
