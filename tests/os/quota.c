/* `weft_core_count` on a made-up machine, whose files are a table. */
#include "support/test.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>

#define GROUPS "/proc/self/cgroup"
#define MOUNTS "/proc/self/mountinfo"
#define MOUNT_2 "30 1 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

enum {
    CORES = 16
};

/* Paths and contents in turn, and then NULL. */
static const char *const *files;

#define COUNT_WITH(...) count_with((const char *const[]){__VA_ARGS__, NULL})

FILE *__wrap_fopen(const char *path, const char *mode) {
    (void)mode;
    for (const char *const *file = files; *file; file += 2) {
        if (strcmp(file[0], path) == 0)
            return fmemopen((char *)file[1], strlen(file[1]), "r");
    }
    errno = ENOENT;
    return NULL;
}

FILE *__wrap_fopen64(const char *path, const char *mode) {
    return __wrap_fopen(path, mode);
}

int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *cores) {
    (void)process;
    CPU_ZERO_S(size, cores);
    for (int i = 0; i < CORES; i++)
        CPU_SET_S(i, size, cores);
    return 0;
}

static size_t count_with(const char *const *table) {
    files = table;
    return weft_core_count();
}

static size_t count_for(const char *limit) {
    return COUNT_WITH(GROUPS, "0::/\n", MOUNTS, MOUNT_2, "/cg/cpu.max", limit);
}

static void quota_is_rounded_up_and_never_adds_cores(void **state) {
    (void)state;
    assert_int_equal(count_for("200000 100000\n"), 2);
    assert_int_equal(count_for("250000 100000\n"), 3);
    assert_int_equal(count_for("1000 100000\n"), 1);
    assert_int_equal(count_for("6400000 100000\n"), CORES);
    assert_int_equal(count_for("max 100000\n"), CORES);
}

static void malformed_files_set_no_limit(void **state) {
    (void)state;
    assert_int_equal(count_for("100000 0\n"), CORES);
    assert_int_equal(count_for("\n"), CORES);
    assert_int_equal(count_for("99999999999999999999999 1\n"), CORES);
    assert_int_equal(COUNT_WITH(GROUPS, "\n0\n0:\n", MOUNTS, " - cgroup\n1 2 3 4 5 - cgroup\n"),
                     CORES);
}

static void tightest_of_nested_groups_binds(void **state) {
    (void)state;
    assert_int_equal(COUNT_WITH(GROUPS, "0::/a/b/c\n", MOUNTS, MOUNT_2, "/cg/a/b/c/cpu.max",
                                "max 100\n", "/cg/a/b/cpu.max", "500 100\n", "/cg/a/cpu.max",
                                "300 100\n", "/cg/other/cpu.max", "100 100\n"),
                     3);
}

static void version_1_is_found_among_other_controllers(void **state) {
    (void)state;
    const char *mounts = "31 1 0:27 / /set rw - cgroup cgroup rw,cpuset\n"
                         "32 1 0:28 /box /my\\040cpu rw - cgroup cgroup rw,cpu,cpuacct\n" MOUNT_2;
    assert_int_equal(COUNT_WITH(GROUPS, "4:cpu,cpuacct:/box/in\n3:cpuset:/\n0::/\n", MOUNTS, mounts,
                                "/my cpu/in/cpu.cfs_quota_us", "-1\n", "/my cpu/cpu.cfs_quota_us",
                                "200000\n", "/my cpu/cpu.cfs_period_us", "50000\n"),
                     4);
}

static void mount_of_another_group_does_not_count(void **state) {
    (void)state;
    assert_int_equal(COUNT_WITH(GROUPS, "0::/boxes\n", MOUNTS,
                                "30 1 0:26 /box /cg rw - cgroup2 none rw\n", "/cg/cpu.max",
                                "1 1\n"),
                     CORES);
    assert_int_equal(COUNT_WITH(GROUPS, "0::/../out\n", MOUNTS, MOUNT_2, "/cg/cpu.max", "1 1\n"),
                     CORES);
}

static void usual_place_serves_without_proc(void **state) {
    (void)state;
    assert_int_equal(COUNT_WITH("/sys/fs/cgroup/cpu.max", "200 100\n"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quota_is_rounded_up_and_never_adds_cores),
        cmocka_unit_test(malformed_files_set_no_limit),
        cmocka_unit_test(tightest_of_nested_groups_binds),
        cmocka_unit_test(version_1_is_found_among_other_controllers),
        cmocka_unit_test(mount_of_another_group_does_not_count),
        cmocka_unit_test(usual_place_serves_without_proc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
