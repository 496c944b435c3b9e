/* Reading blocks of a cached file, each of which starts with its own number. */
#include "workloads.h"
#include <endian.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK = 4096
};

typedef struct reader {
    uv_fs_t request;
    uint64_t random;
    uint64_t left;
    uint64_t number;
    uint64_t words[BLOCK / sizeof(uint64_t)];
} reader;

static uv_file file;
static uint64_t blocks;
static uint64_t reads;

static void on_read(uv_fs_t *request);

static void start_read(reader *self) {
    self->number = bench_random(&self->random) % blocks;
    self->request.data = self;
    uv_buf_t buffer = uv_buf_init((char *)self->words, BLOCK);
    check_result(uv_fs_read(uv_default_loop(), &self->request, file, &buffer, 1,
                            (int64_t)(self->number * BLOCK), on_read));
}

static void on_read(uv_fs_t *request) {
    reader *self = request->data;
    check_result(request->result);
    bench_check(request->result == BLOCK && le64toh(self->words[0]) == self->number,
                "a block is wrong");
    uv_fs_req_cleanup(request);
    reads++;
    if (--self->left > 0)
        start_read(self);
}

double time_files(uint64_t count, uint64_t size, const char *path) {
    file = open(path, O_RDONLY);
    struct stat status;
    if (file < 0 || fstat(file, &status) < 0)
        bench_fail(strerror(errno));
    blocks = (uint64_t)status.st_size / BLOCK;
    bench_check(blocks > 0, "the file has no whole block");

    uint64_t rounds = rounds_of(count, size);
    reader *readers = allocate(size, sizeof *readers);
    int64_t start = bench_now();
    for (uint64_t i = 0; i < size; i++) {
        readers[i].random = i + 1;
        readers[i].left = rounds;
        start_read(&readers[i]);
    }
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    int64_t spent = bench_now() - start;
    free(readers);
    close(file);
    bench_check(reads == rounds * size, "a read is missing");
    return (double)spent / (double)reads;
}
