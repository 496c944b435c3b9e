/* The system's resolver, whose calls block threads. */
#include "fixture.h"

#include <fcntl.h>
#include <netdb.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    CROWD = 100
};

static atomic_int calls;
/* While this is set, a lookup of `stuck.test` does not return. */
static atomic_bool is_stuck;

int __real_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                       struct addrinfo **answers);

int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                       struct addrinfo **answers) {
    calls++;
    while (is_stuck && strcmp(name, "stuck.test") == 0)
        usleep(10000);
    return __real_getaddrinfo(name, service, hints, answers);
}

/* One lookup more than there are threads for them, and a query for each family from the others. */
static async void jam(weft_group *lookups) {
    calls = 0;
    add_record(&dns, "host.test", "127.0.0.4");
    dns.holds = ANY;
    for (int i = 0; i <= LOOKUP_THREADS; i++)
        weft_spawn(lookups, resolve("host.test:80"));
    await wait_until_asked(&dns, 2 * LOOKUP_THREADS);
}

static long answer_at_once(void *unused) {
    (void)unused;
    return 42;
}

static async void stuck_lookups_hold_up_no_file_and_no_job(void) {
    WEFT_GROUP(lookups);
    await jam(&lookups);

    weft_stream *file;
    char bytes[5];
    assert_int_equal(await weft_file_open(&file, "/etc/nsswitch.conf", O_RDONLY, 0), 0);
    assert_int_equal(await weft_read(file, bytes, sizeof bytes), sizeof bytes);
    assert_memory_equal(bytes, "hosts", sizeof bytes);
    weft_close(file);
    assert_int_equal(await weft_blocking(answer_at_once, NULL), 42);

    assert_int_equal(calls, LOOKUP_THREADS);
    release(&dns);
    assert_int_equal(await weft_join(&lookups), 0);
    assert_int_equal(calls, LOOKUP_THREADS + 1);
}

static async void cancel_waits_for_no_thread_and_drops_what_is_queued(void) {
    WEFT_GROUP(lookups);
    await jam(&lookups);
    weft_group_cancel(&lookups);
    assert_int_equal(await weft_join(&lookups), -ECANCELED);

    /* Jobs start in order, so the dropped one would have run before this. */
    release(&dns);
    assert_int_equal(await resolve("host.test:80"), 1);
    assert_int_equal(calls, LOOKUP_THREADS + 1);
}

static async void stuck_lookups_hold_up_no_connect_to_localhost(void) {
    WEFT_GROUP(lookups);
    await jam(&lookups);
    weft_connect_options options = {.resolve = &resolver};
    weft_stream *stream;
    assert_int_equal(await weft_connect(&stream, "localhost:7000", &options), -ECONNREFUSED);
}

static async void abandoned_lookups_make_room_for_a_queued_one(void) {
    replace_file("/etc/hosts", "127.0.0.4 quick.test\n");
    WEFT_GROUP(slow);
    await jam(&slow);
    WEFT_GROUP(quick);
    weft_spawn(&quick, expect_addresses("quick.test:80", "127.0.0.4:80"));
    await weft_yield();
    weft_group_cancel(&slow);
    assert_int_equal(await weft_join(&quick), 0);
}

static async void get_stuck(weft_group *lookups, int count, int running) {
    calls = 0;
    for (int i = 0; i < count; i++)
        weft_spawn(lookups, resolve("stuck.test:80"));
    while (calls < running)
        assert_int_equal(await weft_sleep(WEFT_MS(1)), 0);
}

static async int look_up_amid_a_crowd(void) {
    WEFT_GROUP(lookups);
    await get_stuck(&lookups, CROWD, CROWD);
    return await resolve("quick.test:80");
}

static async int look_up_beyond_the_descriptors(void) {
    WEFT_GROUP(lookups);
    await get_stuck(&lookups, CROWD, CROWD / 2);
    weft_group_cancel(&lookups);
    await weft_join(&lookups);
    assert_int_equal(await weft_timeout(WEFT_MS(20), resolve("quick.test:80")), -ETIMEDOUT);
    assert_int_equal(calls, CROWD / 2);
    is_stuck = false;
    return await resolve("quick.test:80");
}

static void run_while_stuck(async int (*test)(void)) {
    replace_file("/etc/hosts", "127.0.0.4 quick.test stuck.test\n");
    is_stuck = true;
    int result = weft_run(weft_timeout(WEFT_SEC(25), test()));
    is_stuck = false;
    wait_for_abandoned_lookups();
    assert_int_equal(result, 1);
}

static void crowd_holds_up_neither_a_quick_lookup_nor_the_end_of_the_loop(void **state) {
    (void)state;
    resolver = usual_resolver;
    run_while_stuck(look_up_amid_a_crowd);
}

static void lookups_leave_half_of_the_descriptors(void **state) {
    (void)state;
    resolver = usual_resolver;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){CROWD, usual.rlim_max}), 0);
    run_while_stuck(look_up_beyond_the_descriptors);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
}

static async bool asks_system(weft_resolve_options options) {
    calls = 0;
    resolver = options;
    assert_int_equal(await resolve("host.test:80"), -ENXIO);
    return calls > 0;
}

static async void system_is_asked_unless_an_option_needs_c_ares(void) {
    assert_true(await asks_system((weft_resolve_options){0}));
    assert_true(await asks_system((weft_resolve_options){.tries = 1, .system_resolver = true}));
#ifdef WEFT_HAVE_CARES
    assert_false(await asks_system((weft_resolve_options){.servers = DNS}));
    assert_false(await asks_system((weft_resolve_options){.timeout = WEFT_SEC(30)}));
    assert_false(await asks_system((weft_resolve_options){.tries = 1}));
    assert_false(await asks_system((weft_resolve_options){.cares = true}));
#else
    assert_true(await asks_system((weft_resolve_options){.tries = 1}));
#endif
}

static async void what_only_c_ares_can_do_is_refused(void) {
#ifdef WEFT_HAVE_CARES
    resolver.system_resolver = true;
#endif
    resolver.servers = DNS;
    assert_int_equal(await resolve("host.test:80"), -ENOTSUP);
    assert_int_equal(await reverse("192.0.2.7:80"), -ENOTSUP);
    resolver.servers = NULL;
    resolver.cares = true;
    assert_int_equal(await resolve("host.test:80"), -ENOTSUP);
}

int main(void) {
    enter_sandbox();
    const struct CMUnitTest tests[] = {
        REAL_TIME_TEST(stuck_lookups_hold_up_no_file_and_no_job),
        REAL_TIME_TEST(cancel_waits_for_no_thread_and_drops_what_is_queued),
        REAL_TIME_TEST(stuck_lookups_hold_up_no_connect_to_localhost),
        REAL_TIME_TEST(abandoned_lookups_make_room_for_a_queued_one),
        PLAIN_TEST(crowd_holds_up_neither_a_quick_lookup_nor_the_end_of_the_loop),
        PLAIN_TEST(lookups_leave_half_of_the_descriptors),
        REAL_TIME_TEST(system_is_asked_unless_an_option_needs_c_ares),
        REAL_TIME_TEST(what_only_c_ares_can_do_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
