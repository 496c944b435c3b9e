/* The race of addresses, on a virtual clock. In the sandbox, 127.0.0.0/8 and ::1 refuse at once
 * unless something listens, and no other address has a route. */
#include "fixture.h"

#include "backend/posix/socket.h"
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PORT ":7000"
#define HOST "host.test" PORT

/* Each attempt as HOST@MILLISECONDS, with spaces between them. */
static char attempts[2048];
static int attempt_count;
static int first_socket;
static int64_t start;
static void (*before_second_attempt)(void);
static const char *local_address;
/* The stream of the last `race` led here. */
static char peer[WEFT_ADDRESS_TEXT_SIZE];

int __real_weft__posix_open_client(weft__handle *out, const weft_address *to,
                                   const weft_address *source, const weft_connect_options *options);

int __wrap_weft__posix_open_client(weft__handle *out, const weft_address *to,
                                   const weft_address *source,
                                   const weft_connect_options *options) {
    char host[WEFT_ADDRESS_TEXT_SIZE];
    *strrchr(weft_address_format(to, host), ':') = '\0';
    size_t used = strlen(attempts);
    snprintf(attempts + used, sizeof attempts - used, "%s%s@%d", used ? " " : "", host,
             (int)((weft_now() - start) / WEFT_MS(1)));
    if (++attempt_count == 2 && before_second_attempt) {
        before_second_attempt();
        before_second_attempt = NULL;
    }
    int error = __real_weft__posix_open_client(out, to, source, options);
    if (attempt_count == 1)
        first_socket = error < 0 ? error : out->fd;
    return error;
}

/* Connects, and checks that the winner alone was left open. */
static async int race(const char *address) {
    attempts[0] = peer[0] = '\0';
    attempt_count = 0;
    start = weft_now();
    int before = open_descriptors();
    weft_connect_options options = {.resolve = &resolver, .local_address = local_address};
    weft_stream *stream = (weft_stream *)&options;
    int error = await weft_connect(&stream, address, &options);
    assert_true((error == 0) == (stream != NULL));
    if (stream) {
        weft_address found;
        assert_int_equal(weft_stream_peer_address(stream, &found), 0);
        weft_address_format(&found, peer);
        weft_close(stream);
    }
    assert_int_equal(open_descriptors(), before);
    return error;
}

/* A listener that the test never accepts from. */
typedef struct site {
    int fd;
    /* The connection that fills its backlog, or -1. */
    int filler;
} site;

static site open_site(const char *address, bool hangs) {
    weft_address parsed;
    assert_int_equal(weft_address_parse(&parsed, address), 0);
    weft__address local = *weft__address_of(&parsed);
    site self = {.fd = socket(local.any.sa_family, SOCK_STREAM, 0), .filler = -1};
    assert_int_equal(setsockopt(self.fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), 0);
    assert_int_equal(bind(self.fd, &local.any, local.size), 0);
    assert_int_equal(listen(self.fd, hangs ? 0 : SOMAXCONN), 0);
    if (hangs) {
        self.filler = socket(local.any.sa_family, SOCK_STREAM, 0);
        assert_int_equal(connect(self.filler, &local.any, local.size), 0);
        block_until(self.fd, POLLIN);
    }
    return self;
}

static void close_site(const site *self) {
    close(self->fd);
    if (self->filler >= 0)
        close(self->filler);
}

#define SITE(name, host, hangs)                                                                    \
    site name = open_site(host PORT, hangs);                                                       \
    defer close_site(&name)
#define LIVE(name, host) SITE(name, host, false)
#define HANGING(name, host) SITE(name, host, true)

/* `hosts` has spaces between them. */
static void publish(const char *hosts) {
    char host[64];
    for (int length; sscanf(hosts, "%63s%n", host, &length) == 1; hosts += length)
        add_record(&dns, "host.test", host);
}

static async void first_address_that_connects_is_the_only_one_tried(void) {
    LIVE(old, "127.0.0.4");
    LIVE(new, "[::1]");
    publish("127.0.0.4 ::1");
    assert_int_equal(await race(HOST), 0);
    assert_string_equal(attempts, "[::1]@0");
    assert_string_equal(peer, "[::1]" PORT);
}

static async void hanging_attempt_gets_a_rival_every_250_ms(void) {
    HANGING(first, "[::1]");
    HANGING(second, "127.0.0.4");
    LIVE(third, "127.0.0.5");
    publish("::1 127.0.0.4 127.0.0.5 127.0.0.6");
    assert_int_equal(await race(HOST), 0);
    assert_string_equal(attempts, "[::1]@0 127.0.0.4@250 127.0.0.5@500");
    assert_string_equal(peer, "127.0.0.5" PORT);
    assert_int_equal(weft_now() - start, WEFT_MS(500));
}

static async void families_take_turns_and_a_failure_starts_the_next_at_once(void) {
    publish("127.0.0.4 127.0.0.5 127.0.0.6 127.0.0.7 ::1 2001:db8::1");
    assert_int_equal(await race(HOST), -ECONNREFUSED);
    assert_string_equal(attempts,
                        "[::1]@0 127.0.0.4@0 [2001:db8::1]@0 127.0.0.5@0 127.0.0.6@0 127.0.0.7@0");
}

static async void failure_beside_a_hanging_attempt_does_not_end_the_race(void) {
    HANGING(first, "[::1]");
    publish("::1 127.0.0.4 127.0.0.5");
    assert_int_equal(await weft_timeout(WEFT_SEC(2), race(HOST)), -ETIMEDOUT);
    assert_string_equal(attempts, "[::1]@0 127.0.0.4@250 127.0.0.5@250");
}

static const site *slow;

/* The kernel gets through when it sends its SYN again. */
static void let_first_attempt_through(void) {
    close(accept(slow->fd, NULL, NULL));
    block_until(first_socket, POLLOUT);
}

static async void earlier_attempt_can_still_win(void) {
    HANGING(first, "[::1]");
    HANGING(second, "127.0.0.4");
    publish("::1 127.0.0.4");
    slow = &first;
    before_second_attempt = let_first_attempt_through;
    assert_int_equal(await race(HOST), 0);
    assert_string_equal(attempts, "[::1]@0 127.0.0.4@250");
    assert_string_equal(peer, "[::1]" PORT);
}

static void expect_ended_connection(const site *at) {
    block_until(at->fd, POLLIN);
    int fd = accept(at->fd, NULL, NULL);
    block_until(fd, POLLRDHUP);
    close(fd);
}

static async void loser_that_connected_too_is_closed(void) {
    HANGING(first, "[::1]");
    LIVE(second, "127.0.0.4");
    publish("::1 127.0.0.4");
    slow = &first;
    before_second_attempt = let_first_attempt_through;
    assert_int_equal(await race(HOST), 0);
    expect_ended_connection(&first);
    expect_ended_connection(&second);
}

static async void missing_route_does_not_hide_a_refusal(void) {
    publish("2001:db8::1 127.0.0.4 192.0.2.1");
    assert_int_equal(await race(HOST), -ECONNREFUSED);
    assert_int_equal(attempt_count, 3);
    add_record(&dns, "far.test", "192.0.2.1");
    assert_int_equal(await race("far.test" PORT), -ENETUNREACH);
}

static async void local_address_selects_the_family(void) {
    LIVE(old, "127.0.0.4");
    LIVE(new, "[::1]");
    publish("::1 127.0.0.4");
    add_record(&dns, "new.test", "::1");
    local_address = "0.0.0.0:0";
    defer local_address = NULL;
    assert_int_equal(await race(HOST), 0);
    assert_string_equal(peer, "127.0.0.4" PORT);
    assert_int_equal(await race("host.test:7001"), -ECONNREFUSED);
    assert_int_equal(await race("new.test" PORT), -EAFNOSUPPORT);
}

static async void sixteen_of_a_family_are_tried(void) {
    for (int i = 1; i <= 20; i++) {
        char hosts[64];
        snprintf(hosts, sizeof hosts, "127.0.1.%d", i);
        publish(hosts);
    }
    publish("::1");
    assert_int_equal(await race(HOST), -ECONNREFUSED);
    assert_int_equal(attempt_count, 17);
}

static async void localhost_reaches_a_listener_on_either_family(void) {
    LIVE(new, "[::1]");
    assert_int_equal(await race("localhost" PORT), 0);
    assert_string_equal(attempts, "127.0.0.1@0 [::1]@0");
    assert_int_equal(dns.asked, 0);
}

static async void hosts_file_is_not_passed_over_for_the_other_family(void) {
    replace_file("/etc/hosts", "127.0.0.4 host.test\n");
    publish("::1");
    assert_int_equal(await race(HOST), -ECONNREFUSED);
    assert_string_equal(attempts, "127.0.0.4@0");
}

static async void search_list_adds_no_other_host_to_a_name_that_exists(void) {
    configure("127.0.0.53", "search corp.test");
    publish("127.0.0.4");
    add_record(&dns, "host.test.corp.test", "::1");
    assert_int_equal(await race(HOST), -ECONNREFUSED);
    assert_string_equal(attempts, "127.0.0.4@0");
}

static async void search_list_follows_a_name_that_does_not_exist(void) {
    configure("127.0.0.53", "search corp.test");
    add_record(&dns, "host.test.corp.test", "::1");
    add_record(&dns, "host.test.corp.test", "127.0.0.4");
    assert_int_equal(await race(HOST), -ECONNREFUSED);
    assert_string_equal(attempts, "[::1]@0 127.0.0.4@0");
    assert_int_equal(await race("host.test." PORT), -ENXIO);
}

static async void search_list_precedes_a_name_with_few_dots(void) {
    publish("::1");
    add_record(&dns, "host.test.corp.test", "127.0.0.4");
    add_record(&dns, "host", "::1");
    add_record(&dns, "host.corp.test", "127.0.0.5");
    configure("127.0.0.53", "search corp.test");
    await race("host" PORT);
    assert_string_equal(attempts, "127.0.0.5@0");
    configure("127.0.0.53", "search corp.test\noptions ndots:2");
    await race(HOST);
    assert_string_equal(attempts, "127.0.0.4@0");
}

static async void timeout_closes_an_attempt_that_hangs(void) {
    HANGING(only, "127.0.0.4");
    publish("127.0.0.4");
    assert_int_equal(await weft_timeout(WEFT_SEC(1), race(HOST)), -ETIMEDOUT);
    assert_string_equal(attempts, "127.0.0.4@0");
}

#ifdef WEFT_HAVE_CARES
static async void dots_asked_for_in_the_environment_count_too(void) {
    publish("::1");
    add_record(&dns, "host.test.corp.test", "127.0.0.4");
    configure("127.0.0.53", "search corp.test");
    setenv("RES_OPTIONS", "ndots:2", true);
    await race(HOST);
    assert_string_equal(attempts, "127.0.0.4@0");
}

static async void release_after(int64_t delay) {
    await weft_sleep(delay);
    release(&dns);
}

static async int race_with_late(unsigned kinds, int64_t delay) {
    dns.holds = kinds;
    WEFT_GROUP(answers);
    weft_spawn(&answers, release_after(delay));
    return await race(HOST);
}

static async void ipv6_is_asked_first_and_does_not_wait_for_ipv4(void) {
    LIVE(new, "[::1]");
    publish("::1 127.0.0.4");
    assert_int_equal(await race_with_late(A, WEFT_SEC(1)), 0);
    assert_int_equal(dns.first_kind, AAAA);
    assert_int_equal(weft_now(), start);
}

static async void ipv4_waits_50_ms_for_ipv6(void) {
    LIVE(old, "127.0.0.4");
    publish("::1 127.0.0.4");
    assert_int_equal(await race_with_late(AAAA, WEFT_SEC(1)), 0);
    assert_string_equal(attempts, "127.0.0.4@50");
    assert_int_equal(weft_now() - start, WEFT_MS(50));
}

static async void ipv6_that_comes_within_the_wait_goes_first(void) {
    publish("::1 127.0.0.4");
    assert_int_equal(await race_with_late(AAAA, WEFT_MS(30)), -ECONNREFUSED);
    assert_string_equal(attempts, "[::1]@30 127.0.0.4@30");
}

static async void word_that_there_is_no_ipv6_ends_the_wait(void) {
    publish("127.0.0.4");
    assert_int_equal(await race_with_late(AAAA, WEFT_MS(30)), -ECONNREFUSED);
    assert_string_equal(attempts, "127.0.0.4@30");
}

static async void late_family_joins_the_race_in_its_turn(void) {
    HANGING(first, "127.0.0.4");
    LIVE(new, "[::1]");
    publish("::1 127.0.0.4 127.0.0.5");
    assert_int_equal(await race_with_late(AAAA, WEFT_MS(100)), 0);
    assert_string_equal(attempts, "127.0.0.4@50 [::1]@300");
}

static async void race_outlasts_its_failures_while_a_family_is_to_come(void) {
    LIVE(old, "127.0.0.4");
    publish("::1 127.0.0.4");
    assert_int_equal(await race_with_late(A, WEFT_SEC(1)), 0);
    assert_string_equal(attempts, "[::1]@0 127.0.0.4@1000");
}

static async void failure_of_one_family_is_not_taken_for_a_missing_name(void) {
    publish("127.0.0.4");
    resolver.tries = 1;
    dns.fails = A;
    assert_int_equal(await race(HOST), -EAGAIN);
    dns.fails = AAAA;
    assert_int_equal(await race(HOST), -ECONNREFUSED);
}

static async void chosen_servers_get_no_search_list(void) {
    configure("127.0.0.53", "search test");
    publish("127.0.0.4");
    resolver.servers = DNS;
    assert_int_equal(await race("host" PORT), -ENXIO);
    assert_int_equal(dns.asked, 2);
}

static async void timeout_in_each_phase_leaves_nothing(void) {
    static const int milliseconds[] = {0, 25, 50, 75, 100, 200, 300, 400};
    HANGING(old, "127.0.0.4");
    HANGING(new, "[::1]");
    publish("::1 127.0.0.4");
    for (size_t i = 0; i < sizeof milliseconds / sizeof *milliseconds; i++) {
        int64_t limit = WEFT_MS(milliseconds[i]);
        assert_int_equal(await weft_timeout(limit, race_with_late(AAAA, WEFT_MS(100))), -ETIMEDOUT);
        assert_int_equal(weft_now() - start, limit);
    }
    assert_string_equal(attempts, "127.0.0.4@50 [::1]@300");
}
#endif

int main(void) {
    enter_sandbox();
    const struct CMUnitTest tests[] = {
        NAME_TEST(first_address_that_connects_is_the_only_one_tried),
        NAME_TEST(hanging_attempt_gets_a_rival_every_250_ms),
        NAME_TEST(families_take_turns_and_a_failure_starts_the_next_at_once),
        NAME_TEST(failure_beside_a_hanging_attempt_does_not_end_the_race),
        NAME_TEST(earlier_attempt_can_still_win),
        NAME_TEST(loser_that_connected_too_is_closed),
        NAME_TEST(missing_route_does_not_hide_a_refusal),
        NAME_TEST(local_address_selects_the_family),
        NAME_TEST(sixteen_of_a_family_are_tried),
        NAME_TEST(localhost_reaches_a_listener_on_either_family),
        NAME_TEST(hosts_file_is_not_passed_over_for_the_other_family),
        NAME_TEST(search_list_adds_no_other_host_to_a_name_that_exists),
        NAME_TEST(search_list_follows_a_name_that_does_not_exist),
        NAME_TEST(search_list_precedes_a_name_with_few_dots),
        NAME_TEST(timeout_closes_an_attempt_that_hangs),
    };
    int failures = cmocka_run_group_tests_name("default resolver", tests, NULL, NULL);
#ifdef WEFT_HAVE_CARES
    const struct CMUnitTest split_tests[] = {
        NAME_TEST(dots_asked_for_in_the_environment_count_too),
        NAME_TEST(ipv6_is_asked_first_and_does_not_wait_for_ipv4),
        NAME_TEST(ipv4_waits_50_ms_for_ipv6),
        NAME_TEST(ipv6_that_comes_within_the_wait_goes_first),
        NAME_TEST(word_that_there_is_no_ipv6_ends_the_wait),
        NAME_TEST(late_family_joins_the_race_in_its_turn),
        NAME_TEST(race_outlasts_its_failures_while_a_family_is_to_come),
        NAME_TEST(failure_of_one_family_is_not_taken_for_a_missing_name),
        NAME_TEST(chosen_servers_get_no_search_list),
        NAME_TEST(timeout_in_each_phase_leaves_nothing),
    };
    usual_resolver.cares = true;
    failures += cmocka_run_group_tests_name("c-ares", tests, NULL, NULL);
    failures += cmocka_run_group_tests_name("families apart", split_tests, NULL, NULL);
#endif
    return failures;
}
