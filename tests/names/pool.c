/* The system's resolver, whose calls block threads. */
#include "fixture.h"

#include <fcntl.h>
#include <netdb.h>
#include <stdatomic.h>

static atomic_int calls;

int __real_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                       struct addrinfo **answers);

int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                       struct addrinfo **answers) {
    calls++;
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

static async void choice_of_servers_is_refused(void) {
    resolver.servers = DNS;
    assert_int_equal(await resolve("host.test:80"), -ENOTSUP);
    assert_int_equal(await reverse("192.0.2.7:80"), -ENOTSUP);
}

int main(void) {
    enter_sandbox();
#ifdef WEFT_HAVE_CARES
    usual_resolver.system_resolver = true;
#endif
    const struct CMUnitTest tests[] = {
        REAL_TIME_TEST(stuck_lookups_hold_up_no_file_and_no_job),
        REAL_TIME_TEST(cancel_waits_for_no_thread_and_drops_what_is_queued),
        REAL_TIME_TEST(stuck_lookups_hold_up_no_connect_to_localhost),
        REAL_TIME_TEST(choice_of_servers_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
