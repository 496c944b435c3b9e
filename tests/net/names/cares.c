/* What only c-ares does, and how it sits on the loop. */
#include "fixture.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#define OTHER "[::1]:5353"

/* The library's waits for c-ares, and how many of the sockets in them would outlive an exec. */
static int waits;
static int inheritable;
/* The longest that it has asked to wait. */
static int64_t longest_wait;
/* If set, a write to the next socket that c-ares wants to write to fails with EPIPE. */
static bool breaks_pipe;

int __real_weft_select(size_t *chosen, weft_arm *arms, size_t count);
weft_arm __real_weft_on_deadline(int64_t duration);
weft_arm __real_weft_on_readable(int fd);
weft_arm __real_weft_on_writable(int fd);

int __wrap_weft_select(size_t *chosen, weft_arm *arms, size_t count) {
    waits++;
    return __real_weft_select(chosen, arms, count);
}

weft_arm __wrap_weft_on_deadline(int64_t duration) {
    longest_wait = duration > longest_wait ? duration : longest_wait;
    return __real_weft_on_deadline(duration);
}

weft_arm __wrap_weft_on_readable(int fd) {
    inheritable += fd >= 0 && fcntl(fd, F_GETFD) != FD_CLOEXEC;
    return __real_weft_on_readable(fd);
}

weft_arm __wrap_weft_on_writable(int fd) {
    if (breaks_pipe && fd >= 0) {
        block_until(fd, POLLOUT);
        assert_int_equal(shutdown(fd, SHUT_WR), 0);
        breaks_pipe = false;
    }
    return __real_weft_on_writable(fd);
}

static async void chosen_servers_alone_are_asked_for_the_name_as_it_is(void) {
    static mock other;
    await open_mock(&other, OTHER);
    configure("127.0.0.53", "search test");
    replace_file("/etc/hosts", "127.0.0.9 host.test\n");
    add_record(&other, "host.test", "127.0.0.4");
    add_record(&other, "9.0.0.127.in-addr.arpa", "other.test");
    resolver.servers = OTHER;
    await expect_addresses("host.test:80", "127.0.0.4:80");
    await expect_name("127.0.0.9:80", "other.test");
    assert_int_equal(await resolve("host:80"), -ENXIO);
    assert_int_equal(dns.asked, 0);
    await close_mock(&other);
}

static async void failing_server_passes_the_query_to_the_next(void) {
    static mock other;
    await open_mock(&other, OTHER);
    other.fails = ANY;
    add_record(&dns, "host.test", "127.0.0.4");
    resolver.servers = OTHER "," DNS;
    await expect_addresses("host.test:80", "127.0.0.4:80");
    assert_true(other.asked > 0);
    await close_mock(&other);
}

#define SEVEN_ABSENT                                                                               \
    "127.0.0.1:1,127.0.0.1:2,127.0.0.1:3,127.0.0.1:4,127.0.0.1:5,127.0.0.1:6,127.0.0.1:7,"

static async void eighth_server_is_heard(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    resolver.servers = SEVEN_ABSENT DNS;
    await expect_addresses("host.test:80", "127.0.0.4:80");
}

static async void malformed_servers_do_not_fall_back_on_the_system(void) {
    static const char *const lists[] = {
        "",
        "127.0.0.53",
        "127.0.0.53:0",
        ":53",
        "127.0.0.53:65589",
        DNS ",",
        "," DNS,
        DNS ", " DNS,
        "dns.test:53",
        "unix:socket",
        "[::1%1]:53",
        SEVEN_ABSENT OTHER "," DNS,
    };
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        resolver.servers = lists[i];
        if (await resolve("host.test:80") != -EINVAL || await reverse("192.0.2.7:80") != -EINVAL)
            fail_msg("'%s' was not refused", lists[i]);
    }
    await poll_once();
    assert_int_equal(dns.asked, 0);
}

static async void silent_server_is_tried_as_often_as_asked_with_no_spinning(void) {
    dns.holds = ANY;
    resolver.timeout = WEFT_MS(20);
    resolver.tries = 3;
    waits = 0;
    assert_int_equal(await reverse("192.0.2.7:80"), -EAGAIN);
    await wait_until_asked(&dns, 3);
    assert_int_equal(dns.asked, 3);
    assert_in_range(waits, 3, 6);
}

static async int64_t first_wait(int64_t timeout) {
    resolver.timeout = timeout;
    longest_wait = 0;
    assert_int_equal(await reverse("192.0.2.7:80"), -ENXIO);
    return longest_wait;
}

static async void first_wait_is_the_timeout_however_short_or_long(void) {
    resolver.tries = 6;
    assert_in_range(await first_wait(WEFT_SEC(80)), WEFT_SEC(60), WEFT_SEC(81));
    assert_in_range(await first_wait(WEFT_MS(20)), 0, WEFT_MS(22));
    assert_in_range(await first_wait(0), WEFT_SEC(20), WEFT_SEC(31));
}

static async void silent_domain_ends_the_search_but_for_the_name_as_it_is(void) {
    configure("127.0.0.53", "search silent.test corp.test");
    dns.silent_domain = "silent.test";
    resolver.timeout = WEFT_MS(100);
    add_record(&dns, "host.corp.test", "127.0.0.5");
    assert_int_equal(await resolve("host:80"), -EAGAIN);
    add_record(&dns, "host", "127.0.0.4");
    await expect_addresses("host:80", "127.0.0.4:80");
}

static async void environment_replaces_the_search_list(void) {
    configure("127.0.0.53", "search none.test");
    setenv("LOCALDOMAIN", "corp.test", true);
    add_record(&dns, "host.corp.test", "127.0.0.4");
    await expect_addresses("host:80", "127.0.0.4:80");
}

static async void lost_query_is_sent_again(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    dns.holds = ANY;
    resolver.timeout = 1;
    resolver.tries = 20;
    WEFT_GROUP(lookup);
    weft_spawn(&lookup, expect_addresses("host.test:80", "127.0.0.4:80"));
    await wait_until_asked(&dns, 2);
    dns.holds = 0;
    await weft_join(&lookup);
    assert_true(dns.asked >= 4);
}

static async void endless_timeout_does_not_overflow(void) {
    dns.holds = ANY;
    resolver.timeout = WEFT_FOREVER;
    resolver.tries = 1;
    assert_int_equal(await weft_timeout(WEFT_SEC(1), resolve("host.test:80")), -ETIMEDOUT);
}

static async void server_that_hangs_up_means_try_again(void) {
    dns.truncates = true;
    dns.hangs_up = true;
    assert_int_equal(await resolve("host.test:80"), -EAGAIN);
    assert_true(dns.asked_over_tcp > 0);
}

static async void broken_connection_raises_no_signal(void) {
    assert_true(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    add_record(&dns, "7.2.0.192.in-addr.arpa", "host.test");
    dns.truncates = true;
    breaks_pipe = true;
    await expect_name("192.0.2.7:80", "host.test");
    assert_false(breaks_pipe);
}

static async void sockets_are_closed_on_exec(void) {
    dns.truncates = true;
    assert_int_equal(await resolve("host.test:80"), -ENXIO);
    assert_true(dns.asked_over_tcp > 0);
    assert_int_equal(inheritable, 0);
}

static async void name_that_c_ares_refuses_itself_ends_the_lookup(void) {
    assert_int_equal(await resolve("hidden.onion:80"), -ENXIO);
    assert_int_equal(dns.asked, 0);
}

int main(void) {
    enter_sandbox();
    usual_resolver.cares = true;
    const struct CMUnitTest tests[] = {
        NAME_TEST(chosen_servers_alone_are_asked_for_the_name_as_it_is),
        NAME_TEST(failing_server_passes_the_query_to_the_next),
        NAME_TEST(eighth_server_is_heard),
        NAME_TEST(malformed_servers_do_not_fall_back_on_the_system),
        REAL_TIME_TEST(silent_server_is_tried_as_often_as_asked_with_no_spinning),
        NAME_TEST(first_wait_is_the_timeout_however_short_or_long),
        REAL_TIME_TEST(silent_domain_ends_the_search_but_for_the_name_as_it_is),
        NAME_TEST(environment_replaces_the_search_list),
        REAL_TIME_TEST(lost_query_is_sent_again),
        NAME_TEST(endless_timeout_does_not_overflow),
        NAME_TEST(server_that_hangs_up_means_try_again),
        NAME_TEST(broken_connection_raises_no_signal),
        NAME_TEST(sockets_are_closed_on_exec),
        NAME_TEST(name_that_c_ares_refuses_itself_ends_the_lookup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
