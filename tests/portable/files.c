/* Files, folders and pipes. */
#include "fixture.h"

#include <time.h>

enum {
    /* More than a pipe holds. */
    LARGE = 1024 * 1024,
    SECONDS_PER_DAY = 24 * 60 * 60
};

static const char zeros[LARGE];

WEFT_FRAME(void, synced_file_has_its_bytes_its_size_and_its_time) {
    weft_stream *file;
    weft_file_status status;
    char bytes[8];
};

WITHOUT_PARAMETERS(synced_file_has_its_bytes_its_size_and_its_time)

WEFT_BEGIN(synced_file_has_its_bytes_its_size_and_its_time, f)
    EXPECT(0, weft_file_open(&f->file, "file", O_RDWR | O_CREAT, 0600));
    EXPECT(0, weft_write(f->file, "warp", 4));
    EXPECT(0, weft_file_write_at(f->file, "weft", 4, 2));
    EXPECT(0, weft_file_sync(f->file));
    EXPECT(0, weft_file_sync_data(f->file));
    EXPECT(6, weft_file_read_at(f->file, f->bytes, sizeof f->bytes, 0));
    assert_string_equal(f->bytes, "waweft");
    EXPECT(0, weft_file_close(f->file));

    EXPECT(0, weft_path_stat("file", &f->status));
    assert_int_equal(f->status.type, WEFT_FILE_REGULAR);
    assert_int_equal(f->status.size, 6);
    int64_t age = time(NULL) - f->status.modified / WEFT_SEC(1);
    assert_true(age > -SECONDS_PER_DAY && age < SECONDS_PER_DAY);
    EXPECT(0, weft_path_remove("file"));
WEFT_END

WEFT_FRAME(void, folder_is_listed_and_removed_once_it_is_empty) {
    weft_folder *folder;
    weft_folder_entry entry;
};

WITHOUT_PARAMETERS(folder_is_listed_and_removed_once_it_is_empty)

WEFT_BEGIN(folder_is_listed_and_removed_once_it_is_empty, f)
    EXPECT(0, weft_folder_make("outer", 0700));
    EXPECT(0, weft_folder_make("outer/inner", 0700));
    EXPECT(0, weft_folder_open(&f->folder, "outer"));
    EXPECT(0, weft_folder_next(f->folder, &f->entry));
    assert_string_equal(f->entry.name, "inner");
    assert_int_equal(f->entry.type, WEFT_FILE_FOLDER);
    EXPECT(-EPIPE, weft_folder_next(f->folder, &f->entry));
    weft_folder_close(f->folder);

    EXPECT(-ENOTEMPTY, weft_path_remove("outer"));
    EXPECT(0, weft_path_remove("outer/inner"));
    EXPECT(0, weft_path_remove("outer"));
WEFT_END

WEFT_FRAME(void, pipe_carries_more_than_it_holds_and_then_ends) {
    weft_stream *reader;
    weft_stream *writer;
    weft_group tasks;
    ssize_t count;
    ssize_t total;
    char chunk[4096];
};

WITHOUT_PARAMETERS(pipe_carries_more_than_it_holds_and_then_ends)

WEFT_BEGIN(pipe_carries_more_than_it_holds_and_then_ends, f)
    assert_int_equal(weft_pipe(&f->reader, &f->writer), 0);
    weft_group_begin(&f->tasks);
    weft_spawn(&f->tasks, weft_write(f->writer, zeros, LARGE));
    weft_spawn(&f->tasks, weft_shutdown(f->writer));
    do {
        WEFT_AWAIT_TO(f->count, weft_read(f->reader, f->chunk, sizeof f->chunk));
        assert_true(f->count >= 0);
        f->total += f->count;
    } while (f->count > 0);
    assert_int_equal(f->total, LARGE);
    EXPECT(0, weft_join(&f->tasks));
    WEFT_AWAIT(weft_group_end(&f->tasks));
    weft_close(f->reader);
    weft_close(f->writer);
WEFT_END

WEFT_FRAME(void, writer_that_loses_its_reader_raises_no_signal) {
    weft_stream *reader;
    weft_stream *writer;
    weft_group tasks;
};

WITHOUT_PARAMETERS(writer_that_loses_its_reader_raises_no_signal)

WEFT_BEGIN(writer_that_loses_its_reader_raises_no_signal, f)
    assert_int_equal(weft_pipe(&f->reader, &f->writer), 0);
    weft_group_begin(&f->tasks);
    weft_spawn(&f->tasks, weft_write(f->writer, zeros, LARGE));
    EXPECT(0, settle());
    weft_close(f->reader);
    EXPECT(-EPIPE, weft_join(&f->tasks));
    WEFT_AWAIT(weft_group_end(&f->tasks));
    weft_close(f->writer);
WEFT_END

int main(void) {
    const struct CMUnitTest tests[] = {
        PORTABLE_TEST(synced_file_has_its_bytes_its_size_and_its_time),
        PORTABLE_TEST(folder_is_listed_and_removed_once_it_is_empty),
        PORTABLE_TEST(pipe_carries_more_than_it_holds_and_then_ends),
        PORTABLE_TEST(writer_that_loses_its_reader_raises_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
