/* The CPU quota of cgroups, versions 1 and 2. The quota of every ancestor applies too. */
#include "os/posix/quota.h"

#ifdef __linux__
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum version {
    VERSION_1,
    VERSION_2,
    VERSIONS
} version;

/* The fields of a line of mountinfo, counted from its start and from its separator. */
enum {
    ROOT_FIELD = 3,
    OPTIONS_FIELD = 2,
};

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Reads up to two numbers. One that is missing, or is a word such as `max`, gives 0. */
static void read_numbers(long long numbers[2], const char *folder, const char *name) {
    char path[PATH_MAX];
    char text[64] = "";
    bool fits = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path;
    FILE *file = fits ? fopen(path, "re") : NULL;
    if (file) {
        if (!fgets(text, sizeof text, file))
            text[0] = '\0';
        fclose(file);
    }
    char *rest;
    numbers[0] = strtoll(text, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static size_t quota_in(const char *folder, version kind) {
    long long numbers[2];
    read_numbers(numbers, folder, kind == VERSION_2 ? "cpu.max" : "cpu.cfs_quota_us");
    long long time = numbers[0];
    long long period = numbers[1];
    if (kind == VERSION_1 && time > 0) {
        read_numbers(numbers, folder, "cpu.cfs_period_us");
        period = numbers[0];
    }
    if (time <= 0 || period <= 0)
        return SIZE_MAX;
    long long cores = (time - 1) / period + 1;
    return cores < INT_MAX ? (size_t)cores : SIZE_MAX;
}

/* What follows `root` in `path`, or NULL if that is not at or under it. */
static const char *part_under(const char *root, const char *path) {
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(path, root, length) != 0 || (path[length] != '/' && path[length] != '\0'))
        return NULL;
    return path + length;
}

/* The least quota from `group` up, in a mount at `point` that shows the groups from `root` down. */
static size_t quota_under(const char *point, const char *root, const char *group, version kind) {
    const char *rest = part_under(root, group);
    char folder[PATH_MAX];
    /* A group outside the process's cgroup namespace starts with two dots. */
    if (!rest || part_under("/..", rest) ||
        snprintf(folder, sizeof folder, "%s%s", point, rest) >= (int)sizeof folder)
        return SIZE_MAX;
    size_t least = quota_in(folder, kind);
    for (char *slash; (slash = strrchr(folder + strlen(point), '/'));) {
        *slash = '\0';
        least = smaller(least, quota_in(folder, kind));
    }
    return least;
}

static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ",\n"));) {
        if (strcmp(name, "cpu") == 0)
            return true;
    }
    return false;
}

static void find_groups(char groups[VERSIONS][PATH_MAX]) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) >= 0;) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group && *controllers == '\0')
            snprintf(groups[VERSION_2], PATH_MAX, "%s", group);
        else if (group && lists_cpu(controllers))
            snprintf(groups[VERSION_1], PATH_MAX, "%s", group);
    }
    free(line);
    fclose(file);
}

static char *take_field(char **rest, int skipped) {
    for (int i = 0; i < skipped; i++)
        strsep(rest, " ");
    return strsep(rest, " ");
}

/* mountinfo writes a space or a backslash in a path as a backslash and three octal digits. */
static char *unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; from++) {
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to++ = (char)strtol((char[]){from[1], from[2], from[3], '\0'}, NULL, 8);
            from += 3;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return path;
}

static size_t quota_of_mount(char *line, char groups[VERSIONS][PATH_MAX]) {
    char *system = strstr(line, " - cgroup");
    if (!system)
        return SIZE_MAX;
    *system = '\0';
    system += strlen(" - ");
    version kind = strncmp(system, "cgroup2", strlen("cgroup2")) == 0 ? VERSION_2 : VERSION_1;
    char *root = take_field(&line, ROOT_FIELD);
    char *point = take_field(&line, 0);
    if (!point || (kind == VERSION_1 && !lists_cpu(take_field(&system, OPTIONS_FIELD))))
        return SIZE_MAX;
    return quota_under(unescape(point), unescape(root), groups[kind], kind);
}

static size_t quota_of_mounts(char groups[VERSIONS][PATH_MAX]) {
    size_t least = SIZE_MAX;
    FILE *file = fopen("/proc/self/mountinfo", "re");
    if (!file)
        return least;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) >= 0;)
        least = smaller(least, quota_of_mount(line, groups));
    free(line);
    fclose(file);
    return least;
}

size_t weft__cpu_quota(void) {
    char groups[VERSIONS][PATH_MAX] = {"", ""};
    find_groups(groups);
    size_t least = quota_of_mounts(groups);
    if (least != SIZE_MAX)
        return least;
    /* A sandbox may hide /proc, or imitate these files on another kind of file system. */
    return smaller(quota_under("/sys/fs/cgroup/cpu", "/", groups[VERSION_1], VERSION_1),
                   quota_under("/sys/fs/cgroup", "/", groups[VERSION_2], VERSION_2));
}
#endif
