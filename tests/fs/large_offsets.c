/* Files past 4 GiB. They are sparse, and take no room. */
#include "backend/fixture.h"

#include <unistd.h>

#define FAR (INT64_C(1) << 32)

static async void expect_at(weft_stream *file, int64_t offset, const char *text) {
    char found[5] = "";
    assert_int_equal(await weft_file_read_at(file, found, 4, offset), 4);
    assert_string_equal(found, text);
}

static async void write_past_4_gib_lands_there(void) {
    weft_stream *file;
    char path[] = "largeXXXXXX";
    assert_int_equal(await weft_file_open_temporary(&file, path), 0);
    defer weft_close(file);
    assert_int_equal(sys.unlink(path), 0);
    assert_int_equal(await weft_file_write_at(file, "head", 4, 0), 0);
    assert_int_equal(await weft_file_write_at(file, "tail", 4, FAR), 0);
    await expect_at(file, 0, "head");
    await expect_at(file, FAR, "tail");
}

static async void sizes_and_positions_go_past_4_gib(void) {
    weft_stream *file;
    assert_int_equal(await weft_file_open(&file, "large", O_RDWR | O_CREAT, 0600), 0);
    defer sys.unlink("large");
    assert_int_equal(await weft_file_truncate(file, FAR + 1), 0);
    weft_close(file);

    assert_int_equal(await weft_file_open(&file, "large", O_RDWR, 0), 0);
    defer weft_close(file);
    int64_t position;
    assert_int_equal(await weft_file_seek(file, FAR, SEEK_SET, &position), 0);
    assert_int_equal(position, FAR);
    assert_int_equal(await weft_write(file, "tail", 4), 0);
    await expect_at(file, FAR, "tail");
    weft_file_status status;
    assert_int_equal(await weft_path_stat("large", &status), 0);
    assert_int_equal(status.size, FAR + 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(write_past_4_gib_lands_there),
        ASYNC_TEST(sizes_and_positions_go_past_4_gib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
