/* Listening on a host name, and on a port alone. */
#include "fixture.h"

static bool lacks_ipv6;

int __real_socket(int family, int type, int protocol);

int __wrap_socket(int family, int type, int protocol) {
    if (!lacks_ipv6 || family != AF_INET6)
        return __real_socket(family, type, protocol);
    errno = EAFNOSUPPORT;
    return -1;
}

static void expect_text(const weft_address *address, const char *expected) {
    char text[WEFT_ADDRESS_TEXT_SIZE];
    assert_string_equal(weft_address_format(address, text), expected);
}

static async void expect_listener(const char *text, const weft_listen_options *options,
                                  const char *expected) {
    weft_listener *listener;
    assert_int_equal(await weft_listen(&listener, text, options), 0);
    defer weft_listener_close(listener);
    weft_address address;
    assert_int_equal(weft_listener_address(listener, &address), 0);
    expect_text(&address, expected);
}

static async int try_to_listen(const char *text, const weft_listen_options *options) {
    weft_listener *listener = (weft_listener *)&dns;
    int error = await weft_listen(&listener, text, options);
    assert_int_equal(listener == NULL, error < 0);
    weft_listener_close(listener);
    return error;
}

static const weft_listen_options ipv6_only = {.ipv6_only = true};

static async void listener_gets_the_first_own_address_with_ipv4_first(void) {
    add_record(&dns, "both.test", "::1");
    add_record(&dns, "both.test", "192.0.2.1");
    add_record(&dns, "both.test", "127.0.0.4");
    await expect_listener("both.test:7000", NULL, "127.0.0.4:7000");
    await expect_listener("both.test:7000", &ipv6_only, "[::1]:7000");
    add_record(&dns, "new.test", "192.0.2.1");
    add_record(&dns, "new.test", "::1");
    await expect_listener("new.test:7000", NULL, "[::1]:7000");
}

static async void second_server_does_not_move_to_another_address(void) {
    add_record(&dns, "host.test", "::1");
    add_record(&dns, "host.test", "127.0.0.4");
    weft_listener *first;
    assert_int_equal(await weft_listen(&first, "host.test:7000", NULL), 0);
    defer weft_listener_close(first);
    assert_int_equal(await try_to_listen("host.test:7000", NULL), -EADDRINUSE);
}

static async void unusable_name_says_why(void) {
    add_record(&dns, "other.test", "192.0.2.1");
    assert_int_equal(await try_to_listen("other.test:7000", NULL), -EADDRNOTAVAIL);
    assert_int_equal(await try_to_listen("nobody.test:7000", NULL), -ENXIO);
    dns.fails = ANY;
    assert_int_equal(await try_to_listen("other.test:7000", NULL), -EAGAIN);
}

static async void localhost_a_port_alone_and_a_malformed_name_cause_no_query(void) {
    await expect_listener("app.localhost:7000", NULL, "127.0.0.1:7000");
    await expect_listener(":7000", NULL, "[::]:7000");
    await expect_addresses(":7000", "127.0.0.1:7000 [::1]:7000");
    assert_int_equal(await try_to_listen("host..test:7000", NULL), -EINVAL);
    assert_int_equal(dns.asked, 0);
}

static async void port_alone_falls_back_on_ipv4(void) {
    lacks_ipv6 = true;
    defer lacks_ipv6 = false;
    await expect_listener(":7000", NULL, "0.0.0.0:7000");
    assert_int_equal(await try_to_listen(":7000", &ipv6_only), -EAFNOSUPPORT);
    assert_int_equal(await try_to_listen("[::]:7000", NULL), -EAFNOSUPPORT);
    weft_udp *udp;
    assert_int_equal(weft_udp_open(&udp, ":7000", NULL), 0);
    defer weft_udp_close(udp);
    weft_address address;
    assert_int_equal(weft_udp_local_address(udp, &address), 0);
    expect_text(&address, "0.0.0.0:7000");
}

static async void listen_that_is_cancelled_or_loses_opens_nothing(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    dns.holds = ANY;
    size_t winner;
    long results[2];
    await weft_race_into(&winner, results, try_to_listen("host.test:7000", NULL),
                         wait_until_asked(&dns, 1));
    assert_int_equal(winner, 1);
    assert_int_equal(results[0], -ECANCELED);
    release(&dns);
    await expect_listener("host.test:7000", NULL, "127.0.0.4:7000");
}

int main(void) {
    enter_sandbox();
    const struct CMUnitTest tests[] = {
        NAME_TEST(listener_gets_the_first_own_address_with_ipv4_first),
        NAME_TEST(second_server_does_not_move_to_another_address),
        NAME_TEST(unusable_name_says_why),
        NAME_TEST(localhost_a_port_alone_and_a_malformed_name_cause_no_query),
        NAME_TEST(port_alone_falls_back_on_ipv4),
        REAL_TIME_TEST(listen_that_is_cancelled_or_loses_opens_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
