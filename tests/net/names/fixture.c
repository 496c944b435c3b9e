#include "fixture.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_ADDRESSES = 8,
    MOST_DESCRIPTORS = 128
};

typedef async void async_test(void);

mock dns;
uint64_t loop_seed;
weft_resolve_options usual_resolver;
weft_resolve_options resolver;

void configure(const char *name_server, const char *more_lines) {
    char text[256];
    snprintf(text, sizeof text, "nameserver %s\noptions timeout:30 attempts:2\n%s\n", name_server,
             more_lines);
    replace_file("/etc/resolv.conf", text);
}

static async void serve_during(async_test *test) {
    await open_mock(&dns, DNS);
    assert_int_equal(await weft_timeout(WEFT_SEC(25), test()), 0);
    await close_mock(&dns);
}

/* io_uring's workers are listed too, and come and go by themselves. */
static bool is_own_thread(const char *id) {
    char path[PATH_MAX];
    char name[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", id);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool is_own = fgets(name, sizeof name, file) && strncmp(name, "iou-", 4) != 0;
    fclose(file);
    return is_own;
}

static int count_threads(void) {
    DIR *folder = opendir("/proc/self/task");
    assert_non_null(folder);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.' && is_own_thread(entry->d_name);
    closedir(folder);
    return count;
}

static void *count_others(void *count) {
    *(int *)count = count_threads() - 1;
    return NULL;
}

/* ThreadSanitizer starts a thread of its own along with the first. */
static int count_lasting_threads(void) {
    static int count;
    pthread_t thread;
    if (count == 0) {
        assert_int_equal(pthread_create(&thread, NULL, count_others, &count), 0);
        assert_int_equal(pthread_join(thread, NULL), 0);
    }
    return count;
}

void wait_for_abandoned_lookups(void) {
    while (count_threads() > count_lasting_threads())
        usleep(1000);
}

static void run(async_test *test, bool virtual_clock) {
    count_lasting_threads();
    configure("127.0.0.53", "");
    replace_file("/etc/hosts", "");
    unsetenv("RES_OPTIONS");
    unsetenv("LOCALDOMAIN");
    resolver = usual_resolver;
    weft_loop_options options = {
        .seed = loop_seed, .virtual_clock = virtual_clock, .lookup_threads = LOOKUP_THREADS};
    assert_int_equal(weft_run_with(&options, serve_during(test)), 0);
    wait_for_abandoned_lookups();
}

void run_name_test(void **state) {
    run((async_test *)*state, true);
}

void run_in_real_time(void **state) {
    run((async_test *)*state, false);
}

async void expect_addresses(const char *text, const char *expected) {
    weft_address found[MOST_ADDRESSES];
    int count = await weft_resolve(found, MOST_ADDRESSES, text, &resolver);
    if (count <= 0)
        fail_msg("resolving '%s' gave %d", text, count);
    char all[MOST_ADDRESSES * WEFT_ADDRESS_TEXT_SIZE];
    char *end = all;
    for (int i = 0; i < count; i++) {
        char one[WEFT_ADDRESS_TEXT_SIZE];
        end += sprintf(end, "%s%s", i ? " " : "", weft_address_format(&found[i], one));
    }
    assert_string_equal(all, expected);
}

async int resolve(const char *text) {
    weft_address found[MOST_ADDRESSES];
    return await weft_resolve(found, MOST_ADDRESSES, text, &resolver);
}

static async int find_name(char name[WEFT_HOST_NAME_SIZE], const char *address) {
    weft_address parsed;
    assert_int_equal(weft_address_parse(&parsed, address), 0);
    stpcpy(name, "stale");
    int error = await weft_resolve_reverse(name, &parsed, &resolver);
    if (error < 0)
        assert_string_equal(name, "");
    return error;
}

async void expect_name(const char *address, const char *expected) {
    char name[WEFT_HOST_NAME_SIZE];
    assert_int_equal(await find_name(name, address), 0);
    assert_string_equal(name, expected);
}

async int reverse(const char *address) {
    char name[WEFT_HOST_NAME_SIZE];
    return await find_name(name, address);
}

int open_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}
