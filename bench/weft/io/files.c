/* Reading blocks of a cached file, each of which starts with its own number. */
#include "io.h"

enum {
    BLOCK = 4096
};

static async void read_blocks(weft_stream *file, uint64_t blocks, uint64_t seed, uint64_t count) {
    uint64_t words[BLOCK / sizeof(uint64_t)];
    for (; count > 0; count--) {
        uint64_t number = bench_random(&seed) % blocks;
        ssize_t size = await weft_file_read_at(file, words, BLOCK, (int64_t)(number * BLOCK));
        check_result(size);
        bench_check(size == BLOCK && words[0] == number, "a block is wrong");
    }
}

async double time_files(const job *job) {
    weft_stream *file;
    check_result(await weft_file_open(&file, job->path, O_RDONLY, 0));
    defer weft_close(file);
    weft_file_status status;
    check_result(await weft_file_stat(file, &status));
    bench_check(status.size >= BLOCK, "the file has no whole block");

    uint64_t rounds = rounds_of(job);
    WEFT_GROUP(readers);
    int64_t start = bench_now();
    for (uint64_t reader = 1; reader <= job->size; reader++)
        weft_spawn(&readers, read_blocks(file, (uint64_t)status.size / BLOCK, reader, rounds));
    check_result(await weft_join(&readers));
    return time_each(start, rounds * job->size);
}
