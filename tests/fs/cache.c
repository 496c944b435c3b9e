/* Reads that the page cache answers, wholly or in part, on the loop's thread. */
#include "files.h"

#include <sys/mman.h>
#include <sys/uio.h>

static char found[LARGE];

/* Gives the result of a read that is cancelled as soon as it waits. */
static async long read_without_waiting(weft_stream *file, size_t size, int64_t offset) {
    long result;
    WEFT_GROUP(reader);
    if (offset < 0)
        weft_spawn_into(&reader, &result, weft_read(file, found, size));
    else
        weft_spawn_into(&reader, &result, weft_file_read_at(file, found, size, offset));
    await run_without_polling();
    weft_group_cancel(&reader);
    await weft_join(&reader);
    return result;
}

/* Not every file system can say what it has cached, and not every C library can ask. */
static bool cache_answers(int fd) {
#ifdef RWF_NOWAIT
    return preadv2(fd, &(struct iovec){found, 1}, 1, 0, RWF_NOWAIT) >= 0;
#else
    (void)fd;
    return false;
#endif
}

static async void a_cached_read_needs_no_thread(void) {
    put_file("file", "abcdef");
    weft_stream *file = await open_file("file", O_RDONLY);
    defer weft_close(file);
    if (!cache_answers(weft_stream_fd(file)))
        fake_cache(LARGE);
    long counts[2] = {PENDING, PENDING};
    WEFT_GROUP(readers);
    weft_spawn_into(&readers, &counts[0], weft_file_read_at(file, found, 2, 4));
    weft_spawn_into(&readers, &counts[1], weft_read(file, found + 2, 3));
    await run_without_polling();
    assert_int_equal(counts[0], 2);
    assert_int_equal(counts[1], 3);
    assert_memory_equal(found, "efabc", 5);
    await expect_read(file, "def");
}

static async void what_the_cache_lacks_comes_in_the_same_read(void) {
    /* A count of 0 is an end that the kernel reports too early. */
    static const int answers[] = {2, 0, -EAGAIN, -EOPNOTSUPP};
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++) {
        weft_stream *file = await file_with("abcdef", O_RDONLY);
        defer weft_close(file);
        fake_cache(answers[i]);
        memset(found, 0, 8);
        assert_int_equal(await weft_file_read_at(file, found, 8, 1), 5);
        assert_string_equal(found, "bcdef");
        await expect_read(file, "abcdef");
        await expect_read(file, "");
    }
}

static async void a_cancel_after_the_cached_part_loses_no_byte(void) {
    fake_cache(2);
    for (int round = 0; round < 100; round++) {
        weft_stream *file = await file_with("abcdef", O_RDONLY);
        defer weft_close(file);
        long count = await read_without_waiting(file, 6, 0);
        assert_true(count == 6 || count == -ECANCELED);
        count = await read_without_waiting(file, 6, -1);
        assert_true(count == 2 || count == 6);
        assert_memory_equal(found, "abcdef", (size_t)count);
        await expect_read(file, &"abcdef"[count]);
    }
}

static async void a_failure_after_the_cached_part_loses_no_byte(void) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages, page, PROT_READ | PROT_WRITE), 0);
    defer munmap(pages, 2 * page);
    char *last_two = pages + page - 2;
    weft_stream *file = await file_with("abcdef", O_RDONLY);
    defer weft_close(file);
    fake_cache(2);
    assert_int_equal(await weft_file_read_at(file, last_two, 6, 1), -EFAULT);
    assert_int_equal(await weft_read(file, last_two, 6), 2);
    assert_memory_equal(last_two, "ab", 2);
    await expect_read(file, "cdef");
}

static async void a_file_system_that_cannot_tell_is_asked_once(void) {
    weft_stream *file = await file_with("text", O_RDONLY);
    defer weft_close(file);
    fake_cache(-EOPNOTSUPP);
    await expect_read(file, "text");
    await expect_read(file, "");
    assert_int_equal(faults.cache_reads, 1);
}

static async void a_large_read_does_not_keep_the_loops_thread(void) {
    weft_stream *file = await file_with("text", O_RDONLY);
    defer weft_close(file);
    assert_int_equal(await weft_file_read_at(file, found, 64 * 1024 + 1, 0), 4);
    assert_int_equal(faults.cache_reads, 0);
    assert_int_equal(await weft_file_read_at(file, found, 64 * 1024, 0), 4);
    assert_int_equal(faults.cache_reads, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        REAL_ONLY(PAGE_CACHE, FILE_TEST(a_cached_read_needs_no_thread)),
        FILE_TEST(what_the_cache_lacks_comes_in_the_same_read),
        REAL_ONLY(PAGE_CACHE, FILE_TEST(a_cancel_after_the_cached_part_loses_no_byte)),
        REAL_ONLY(PAGE_CACHE, FILE_TEST(a_failure_after_the_cached_part_loses_no_byte)),
        REAL_ONLY(PAGE_CACHE, FILE_TEST(a_file_system_that_cannot_tell_is_asked_once)),
        REAL_ONLY(PAGE_CACHE, FILE_TEST(a_large_read_does_not_keep_the_loops_thread)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
