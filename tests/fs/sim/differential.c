/* The same random calls on a simulated disk and in a real folder must give the same results. */
#include "fixture.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STEPS = 400,
    FILES = 3,
    PATH_SIZE = 1024,
    MOST_BYTES = 1500
};

struct game {
    uint64_t seed;
    const char *base;
    FILE *transcript;
    weft_stream *files[FILES];
    bool is_folder[FILES];
};

static unsigned draw(struct game *game, unsigned limit) {
    return (unsigned)random_below(&game->seed, limit);
}

/* A `..` comes only right after a name, and a link's target ends in a name. So whatever a name
 * leads to is below the base, and no path leads out of that. */
static void draw_path(struct game *game, char *path, bool is_target) {
    static const char *const joints[] = {"/", "/", "/", "/", "//", "/./", "/../"};
    static const char *const endings[] = {"/", "/", "/.", "/.."};
    bool is_absolute = !is_target || draw(game, 4) == 0;
    path += sprintf(path, "%s%s", is_absolute ? game->base : "", is_absolute ? "/" : "");
    path += sprintf(path, "%c", 'a' + draw(game, 4));
    for (int depth = 0; depth < 3 && draw(game, 5) < 2; depth++) {
        path += sprintf(path, "%s", joints[draw(game, 7)]);
        path += sprintf(path, "%c", 'a' + draw(game, 3));
    }
    if (draw(game, 8) == 0)
        sprintf(path, "%s", endings[draw(game, is_target ? 2 : 4)]);
}

/* File systems differ in the size and the links of a folder. */
static void note_status(struct game *game, int error, const weft_file_status *status) {
    if (error == 0)
        fprintf(game->transcript, " type %d, %o", status->type, status->permissions);
    if (error == 0 && status->type != WEFT_FILE_FOLDER)
        fprintf(game->transcript, ", %" PRId64 " bytes, %" PRIu64, status->size, status->links);
}

static async int open_file(struct game *game, const char *path) {
    static const int modes[] = {O_RDONLY, O_WRONLY, O_RDWR, O_RDWR};
    static const int extras[] = {O_EXCL, O_TRUNC, O_APPEND, O_NOFOLLOW, O_DIRECTORY};
    int flags = modes[draw(game, 4)];
    for (size_t i = 0; i < sizeof extras / sizeof *extras; i++)
        flags |= draw(game, 7) == 0 ? extras[i] : 0;
    /* Kernels differ on the two together. */
    flags |= draw(game, 2) && !(flags & O_DIRECTORY) ? O_CREAT : 0;
    unsigned slot = draw(game, FILES);
    fprintf(game->transcript, " open %u %o", slot, flags);
    weft_stream *file;
    int error = await weft_file_open(&file, path, flags, 0700 | draw(game, 0100));
    if (error < 0)
        return error;
    EXPECT(await weft_file_close(game->files[slot]), 0);
    weft_file_status status;
    EXPECT(await weft_file_stat(file, &status), 0);
    game->files[slot] = file;
    game->is_folder[slot] = status.type == WEFT_FILE_FOLDER;
    return 0;
}

static async int list(struct game *game, const char *path) {
    weft_folder *folder;
    int error = await weft_folder_open(&folder, path);
    defer weft_folder_close(folder);
    int types[4] = {0};
    weft_folder_entry entry;
    while (error == 0 && (error = await weft_folder_next(folder, &entry)) == 0)
        types[entry.name[0] - 'a'] += (int)entry.type;
    fprintf(game->transcript, " list %d %d %d %d", types[0], types[1], types[2], types[3]);
    return error;
}

static async int use_path(struct game *game) {
    char path[PATH_SIZE];
    char other[PATH_SIZE] = "";
    draw_path(game, path, false);
    unsigned choice = draw(game, 20);
    fprintf(game->transcript, "path %u %s", choice, path);
    defer fprintf(game->transcript, " %s", other);
    if (choice < 5)
        return await open_file(game, path);
    if (choice < 8)
        return await weft_folder_make(path, 0700 | draw(game, 0100));
    if (choice < 11)
        return await weft_path_remove(path);
    if (choice < 15) {
        draw_path(game, other, choice == 11);
        if (choice == 11)
            return await weft_path_symlink(other, path);
        int error = await weft_path_rename(path, other);
        /* Kernels differ on which comes first for a file with a slash, renamed to its folder. */
        bool has_slash = path[strlen(path) - 1] == '/' || other[strlen(other) - 1] == '/';
        return has_slash && error == -ENOTEMPTY ? -ENOTDIR : error;
    }
    if (choice == 15)
        return await list(game, path);
    if (choice == 16)
        return await weft_path_chmod(path, 0700 | draw(game, 0100));
    if (choice == 17) {
        size_t size = draw(game, 4) ? sizeof other : draw(game, 4);
        return draw(game, 2) ? await weft_path_readlink(path, other, size)
                             : await weft_path_resolve(path, other, size);
    }
    weft_file_status status;
    int error =
        choice == 18 ? await weft_path_stat(path, &status) : await weft_path_lstat(path, &status);
    note_status(game, error, &status);
    return error;
}

/* Reads on after a short result, which only the simulator gives. */
static async long read_file(struct game *game, weft_stream *file, size_t size, int64_t offset) {
    unsigned char bytes[MOST_BYTES];
    size_t done = 0;
    ssize_t count = 1;
    for (; done < size && count > 0; done += count > 0 ? (size_t)count : 0)
        count = offset < 0 ? await weft_read(file, bytes + done, size - done)
                           : await weft_file_read_at(file, bytes + done, size - done,
                                                     offset + (int64_t)done);
    unsigned hash = 0;
    for (size_t i = 0; i < done; i++)
        hash = hash * 31 + bytes[i];
    fprintf(game->transcript, " read %zu, %x", done, hash);
    return count < 0 ? count : 0;
}

static async long use_file(struct game *game) {
    unsigned slot = draw(game, FILES);
    unsigned choice = draw(game, 10);
    weft_stream *file = game->files[slot];
    size_t size = 1 + draw(game, MOST_BYTES);
    int64_t offset = draw(game, 3) ? draw(game, 3000) : draw(game, 6) * 512;
    fprintf(game->transcript, "file %u %u %zu %" PRId64, choice, slot, size, offset);
    char bytes[MOST_BYTES];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(i + game->seed % 251);
    if (!file)
        return 0;
    if (choice < 3)
        return await read_file(game, file, size, choice == 0 ? -1 : offset);
    if (choice == 3)
        return await weft_write(file, bytes, size);
    if (choice == 4)
        return await weft_file_write_at(file, bytes, size, offset);
    struct iovec pieces[] = {{bytes + size / 2, size / 3}, {bytes, 0}, {bytes, size}};
    if (choice == 5)
        return await weft_writev(file, pieces, 3);
    if (choice == 6)
        return await weft_file_truncate(file, offset - 100);
    if (choice < 9 && !game->is_folder[slot]) {
        int error = await weft_file_seek(file, offset - 1000, (int)draw(game, 3), &offset);
        return error < 0 ? error : offset;
    }
    weft_file_status status;
    int error = await weft_file_stat(file, &status);
    note_status(game, error, &status);
    return error;
}

static async void play(struct game *game) {
    for (int step = 0; step < STEPS; step++) {
        long result = draw(game, 3) ? await use_path(game) : await use_file(game);
        fprintf(game->transcript, " = %ld\n", result);
    }
    for (int slot = 0; slot < FILES; slot++)
        weft_close(game->files[slot]);
}

static async void make_base(char *base) {
    for (char *slash = base; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        int error = await weft_folder_make(base, 0700);
        assert_true(error == 0 || error == -EEXIST);
        *slash = '/';
    }
    EXPECT(await weft_folder_make(base, 0700), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static char *transcript_of(uint64_t seed, char *base, bool is_simulated) {
    char *text;
    size_t size;
    struct game game = {.seed = seed, .base = base, .transcript = open_memstream(&text, &size)};
    if (is_simulated) {
        weft_sim *sim = seeded(seed);
        RUN(sim, "a", make_base(base));
        RUN(sim, "a", play(&game));
        weft_sim_free(sim);
    } else {
        assert_int_equal(mkdir(base, 0700), 0);
        assert_int_equal(weft_run(play(&game)), 0);
        assert_int_equal(nftw(base, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
    }
    fclose(game.transcript);
    return text;
}

static void compare(uint64_t seed, const char *real, const char *simulated) {
    for (size_t length; *real || *simulated; real += length, simulated += length) {
        length = strcspn(real, "\n") + 1;
        if (strncmp(real, simulated, length) != 0)
            fail_msg("seed %" PRIu64 "\nreal:      %.*ssimulated: %.*s", seed, (int)length, real,
                     (int)strcspn(simulated, "\n"), simulated);
    }
}

static void random_calls_match_a_real_file_system(void **state) {
    (void)state;
    static const int errors[] = {ENOENT, EEXIST, ENOTDIR,   EISDIR, ELOOP,
                                 EBUSY,  EINVAL, ENOTEMPTY, ERANGE, ENOTSUP};
    enum {
        ERRORS = sizeof errors / sizeof *errors
    };
    bool was_seen[ERRORS] = {0};
    umask(022);
    char name[] = "disk-XXXXXX";
    assert_non_null(mkdtemp(name));
    char *folder = realpath(name, NULL);
    char base[PATH_SIZE / 2];
    assert_in_range(snprintf(base, sizeof base, "%s/base", folder), 0, sizeof base - 1);
    for (uint64_t seed = 0; seed < seed_count(15); seed++) {
        char *real = transcript_of(seed, base, false);
        char *simulated = transcript_of(seed, base, true);
        compare(seed, real, simulated);
        for (int i = 0; i < ERRORS; i++) {
            char ending[16];
            snprintf(ending, sizeof ending, "= %d\n", -errors[i]);
            was_seen[i] |= strstr(real, ending) != NULL;
        }
        free(real);
        free(simulated);
    }
    for (int i = 0; i < ERRORS; i++)
        assert_true(was_seen[i]);
    assert_int_equal(rmdir(folder), 0);
    free(folder);
}

int run_differential_tests(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_calls_match_a_real_file_system)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
