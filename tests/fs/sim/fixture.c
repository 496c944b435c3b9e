#include "fixture.h"

#include <stdlib.h>
#include <string.h>

void expect_at(long actual, long expected, const char *file, int line) {
    if (actual != expected)
        fail_msg("%s:%d: got %ld, not %ld", file, line, actual, expected);
}

weft_sim *seeded(uint64_t seed) {
    return weft_sim_new(&(weft_sim_options){.seed = seed});
}

uint64_t seed_count(uint64_t usual) {
    const char *count = getenv("WEFT_DISK_SEEDS");
    return count ? strtoull(count, NULL, 10) : usual;
}

async int put(const char *path, const char *text, int flags) {
    weft_stream *file;
    int error = await weft_file_open(&file, path, O_WRONLY | O_CREAT | flags, 0666);
    defer weft_close(file);
    return error < 0 ? error : await weft_write(file, text, strlen(text));
}

async ssize_t get(const char *path, char *text, size_t size) {
    *text = '\0';
    weft_stream *file;
    int error = await weft_file_open(&file, path, O_RDONLY, 0);
    if (error < 0)
        return error;
    defer weft_close(file);
    char *bytes;
    ssize_t length = await weft_read_all(file, &bytes, size - 1);
    if (length >= 0)
        memcpy(text, bytes, (size_t)length + 1);
    free(bytes);
    return length;
}

async int sync_path(const char *path) {
    weft_stream *file;
    int error = await weft_file_open(&file, path, O_RDONLY, 0);
    defer weft_close(file);
    return error < 0 ? error : await weft_file_sync(file);
}

int main(void) {
    return run_behaviour_tests() + run_crash_tests() + run_differential_tests() != 0;
}
