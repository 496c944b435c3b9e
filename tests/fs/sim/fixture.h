/* What the tests of the simulated disk share. */
#ifndef WEFT_TESTS_FS_SIM_FIXTURE_H
#define WEFT_TESTS_FS_SIM_FIXTURE_H

#include "support/test.h"

/* Runs CALL on `host` to its end. */
#define RUN(sim, host, call)                                                                       \
    do {                                                                                           \
        weft_sim_spawn(sim, host, call);                                                           \
        assert_int_equal(weft_sim_run(sim), 0);                                                    \
    } while (0)

/* For a result that must be in a variable before cmocka's macros see it. */
void expect_at(long actual, long expected, const char *file, int line);
#define EXPECT(actual, expected) expect_at(actual, expected, __FILE__, __LINE__)

weft_sim *seeded(uint64_t seed);

/* How many seeds a random test takes: `usual`, unless WEFT_DISK_SEEDS says. */
uint64_t seed_count(uint64_t usual);

/* Writes `text` to `path`, which is opened with O_WRONLY, O_CREAT and `flags`. */
async int put(const char *path, const char *text, int flags);

/* Stores what `path` holds, which must be less than `size` bytes, and a NUL. Gives its length. */
async ssize_t get(const char *path, char *text, size_t size);

/* Syncs a file or a folder. */
async int sync_path(const char *path);

int run_behaviour_tests(void);
int run_crash_tests(void);
int run_differential_tests(void);

#endif
