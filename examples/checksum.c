/*
 * Prints the CRC-32 of every file under a folder, in the order of their paths: `checksum FOLDER`.
 * It follows symbolic links only to files. Whatever it cannot read is reported, and makes it fail.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

enum {
    FILES_AT_ONCE = 16,
    BLOCK_SIZE = 64 * 1024,
    /* An error of our own, apart from Weft's negative ones. */
    NOT_A_FILE = 1,
};

typedef struct item {
    char *path;
    bool is_folder;
    int error;
    uint32_t crc;
} item;

typedef struct tree {
    item *items;
    size_t count;
    size_t capacity;
    /* How many the readers have taken. */
    size_t taken;
} tree;

static int add(tree *all, const char *folder, const char *name, bool is_folder) {
    if (all->count == all->capacity) {
        item *more = realloc(all->items, (2 * all->capacity + 64) * sizeof *more);
        if (!more)
            return -ENOMEM;
        all->items = more;
        all->capacity = 2 * all->capacity + 64;
    }
    size_t length = strlen(folder);
    size_t size = length + strlen(name) + 2;
    char *path = malloc(size);
    if (!path)
        return -ENOMEM;
    snprintf(path, size, "%s%s%s", folder, length && folder[length - 1] != '/' ? "/" : "", name);
    all->items[all->count++] = (item){.path = path, .is_folder = is_folder};
    return 0;
}

static async int list(tree *all, const char *path) {
    weft_folder *folder;
    int result = await weft_folder_open(&folder, path);
    defer weft_folder_close(folder);
    weft_folder_entry entry;
    while (result == 0 && (result = await weft_folder_next(folder, &entry)) == 0)
        result = add(all, path, entry.name, entry.type == WEFT_FILE_FOLDER);
    return folder && result == -EPIPE ? 0 : result;
}

typedef struct block {
    uint32_t crc;
    size_t size;
    unsigned char bytes[BLOCK_SIZE];
} block;

/* It runs on the pool, so the loop goes on reading other files. */
static long hash(void *argument) {
    block *next = argument;
    uint32_t crc = ~next->crc;
    for (size_t i = 0; i < next->size; i++) {
        crc ^= next->bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    next->crc = ~crc;
    return 0;
}

static async int checksum(const char *path, uint32_t *crc) {
    /* A FIFO or a device may never end, and even opening one has effects. */
    weft_file_status status;
    int error = await weft_path_stat(path, &status);
    if (error < 0 || status.type != WEFT_FILE_REGULAR)
        return error < 0 ? error : NOT_A_FILE;

    weft_stream *file;
    error = await weft_file_open(&file, path, O_RDONLY, 0);
    if (error < 0)
        return error;
    defer weft_close(file);

    block next = {0};
    ssize_t count;
    while ((count = await weft_read(file, next.bytes, sizeof next.bytes)) > 0) {
        next.size = (size_t)count;
        error = (int)await weft_blocking(hash, &next);
        if (error < 0)
            return error;
    }
    *crc = next.crc;
    return (int)count;
}

static async void read_files(tree *all) {
    while (all->taken < all->count) {
        item *next = &all->items[all->taken++];
        if (!next->is_folder)
            next->error = await checksum(next->path, &next->crc);
    }
}

static int by_path(const void *left, const void *right) {
    return strcmp(((const item *)left)->path, ((const item *)right)->path);
}

/* A name must not break its line, or speak to the terminal. */
static void print_path(FILE *output, const char *path) {
    for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++)
        fprintf(output, *byte < ' ' || *byte == 0x7f || *byte == '\\' ? "\\x%02x" : "%c", *byte);
}

static void report(const item *done) {
    if (done->error != 0) {
        print_path(stderr, done->path);
        fprintf(stderr, ": %s\n",
                done->error == NOT_A_FILE ? "Not a regular file" : weft_strerror(done->error));
    } else if (!done->is_folder) {
        printf("%08" PRIx32 "  ", done->crc);
        print_path(stdout, done->path);
        putchar('\n');
    }
}

async int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s FOLDER\n", argv[0]);
        return 2;
    }
    tree all = {0};
    if (add(&all, "", argv[1], true) < 0) {
        free(all.items);
        fprintf(stderr, "%s\n", weft_strerror(-ENOMEM));
        return 1;
    }
    /* The items are also the queue of folders to list, so one is open at a time. */
    for (size_t i = 0; i < all.count; i++) {
        int error = all.items[i].is_folder ? await list(&all, all.items[i].path) : 0;
        all.items[i].error = error;
    }
    qsort(all.items, all.count, sizeof *all.items, by_path);

    WEFT_GROUP(readers);
    for (int i = 0; i < FILES_AT_ONCE; i++)
        weft_spawn(&readers, read_files(&all));
    await weft_join(&readers);

    bool failed = false;
    for (size_t i = 0; i < all.count; i++) {
        report(&all.items[i]);
        failed |= all.items[i].error != 0;
        free(all.items[i].path);
    }
    free(all.items);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return failed;
    fprintf(stderr, "cannot write the output\n");
    return 1;
}
