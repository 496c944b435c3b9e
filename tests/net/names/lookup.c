/* What holds for both resolvers. */
#include "fixture.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define POINTER "7.2.0.192.in-addr.arpa"
#define POINTED "192.0.2.7:80"

static async void name_gives_both_families_with_the_port(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    add_record(&dns, "host.test", "::1");
    await expect_addresses("host.test:8080", "[::1]:8080 127.0.0.4:8080");
    await expect_addresses("HOST.Test.:0", "[::1]:0 127.0.0.4:0");
}

static async void one_family_is_enough(void) {
    add_record(&dns, "old.test", "127.0.0.4");
    add_record(&dns, "new.test", "::1");
    await expect_addresses("old.test:80", "127.0.0.4:80");
    await expect_addresses("new.test:80", "[::1]:80");
}

static async void address_without_a_route_comes_last(void) {
    add_record(&dns, "host.test", "2001:db8::1");
    add_record(&dns, "host.test", "127.0.0.4");
    await expect_addresses("host.test:80", "127.0.0.4:80 [2001:db8::1]:80");
}

static async void capacity_keeps_the_best(void) {
    add_record(&dns, "host.test", "192.0.2.1");
    add_record(&dns, "host.test", "127.0.0.4");
    weft_address best;
    char text[WEFT_ADDRESS_TEXT_SIZE];
    assert_int_equal(await weft_resolve(&best, 1, "host.test:80", &resolver), 1);
    assert_string_equal(weft_address_format(&best, text), "127.0.0.4:80");
    assert_int_equal(await weft_resolve(NULL, 0, "host.test:80", &resolver), -EINVAL);
}

static async void null_options_are_the_defaults(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    add_record(&dns, "4.0.0.127.in-addr.arpa", "host.test");
    weft_address found;
    char name[WEFT_HOST_NAME_SIZE];
    assert_int_equal(await weft_resolve(&found, 1, "host.test:80", NULL), 1);
    assert_int_equal(await weft_resolve_reverse(name, &found, NULL), 0);
    assert_string_equal(name, "host.test");
}

static async void alias_is_followed(void) {
    add_record(&dns, "alias.test", "host.test");
    add_record(&dns, "host.test", "127.0.0.4");
    await expect_addresses("alias.test:80", "127.0.0.4:80");
}

static async void unknown_name_is_not_found(void) {
    assert_int_equal(await resolve("nobody.test:80"), -ENXIO);
    add_record(&dns, "alias.test", "nothing.test");
    assert_int_equal(await resolve("alias.test:80"), -ENXIO);
}

static async void failing_server_means_try_again(void) {
    dns.fails = ANY;
    assert_int_equal(await resolve("host.test:80"), -EAGAIN);
    assert_int_equal(await reverse(POINTED), -EAGAIN);
}

static async void absent_server_means_try_again_with_no_wait(void) {
    configure("127.0.0.54", "");
    assert_int_equal(await resolve("host.test:80"), -EAGAIN);
    assert_int_equal(await reverse(POINTED), -EAGAIN);
}

static async void absent_server_is_passed_over(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    configure("127.0.0.54", "nameserver 127.0.0.53");
    await expect_addresses("host.test:80", "127.0.0.4:80");
}

static async void failure_of_one_family_leaves_the_other(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    dns.fails = AAAA;
    await expect_addresses("host.test:80", "127.0.0.4:80");
}

static async void garbled_answer_gives_no_address(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    add_record(&dns, "host.test", "::1");
    add_record(&dns, POINTER, "host.test");
    dns.garbles = ANY;
    assert_true(await resolve("host.test:80") < 0);
    assert_true(await reverse(POINTED) < 0);
}

static async void large_answer_comes_over_tcp(void) {
    enum {
        COUNT = 100
    };
    for (int i = 1; i <= COUNT; i++) {
        char host[32];
        snprintf(host, sizeof host, "127.0.1.%d", i);
        add_record(&dns, "host.test", host);
    }
    static weft_address found[COUNT + 1];
    assert_int_equal(await weft_resolve(found, COUNT + 1, "host.test:80", &resolver), COUNT);
    assert_true(dns.asked_over_tcp > 0);
}

static async void hosts_file_comes_first(void) {
    replace_file("/etc/hosts", "192.0.2.7 host.test\n");
    add_record(&dns, "host.test", "::1");
    await expect_addresses("host.test:80", POINTED);
    await expect_name(POINTED, "host.test");
    assert_int_equal(dns.asked, 0);
}

static async void search_list_applies_unless_the_name_ends_in_a_dot(void) {
    configure("127.0.0.53", "search first.test second.test");
    add_record(&dns, "host.second.test", "127.0.0.4");
    await expect_addresses("host:80", "127.0.0.4:80");
    assert_int_equal(await resolve("host.:80"), -ENXIO);
}

static async void root_in_the_search_list_is_the_name_as_it_is(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    add_record(&dns, "host.test.corp.test", "127.0.0.5");
    add_record(&dns, "other.corp.test", "127.0.0.6");
    configure("127.0.0.53", "search .\noptions ndots:5");
    await expect_addresses("host.test:80", "127.0.0.4:80");
    configure("127.0.0.53", "search none.test .\noptions ndots:5");
    await expect_addresses("host.test:80", "127.0.0.4:80");
    configure("127.0.0.53", "search . corp.test\noptions ndots:5");
    await expect_addresses("host.test:80", "127.0.0.4:80");
    await expect_addresses("other:80", "127.0.0.6:80");
}

static async void search_list_is_read_in_every_form(void) {
    static const char *const forms[] = {
        "search corp.test.",
        "search\tnone.test \t corp.test ",
        "search none.test\nsearch corp.test",
        "search none.test\ndomain corp.test",
        "search a.test b.test c.test d.test e.test f.test g.test corp.test",
        "search corp.test\n#search none.test\noptions edns0 trust-ad ndots:0",
    };
    add_record(&dns, "host.corp.test", "127.0.0.4");
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        configure("127.0.0.53", forms[i]);
        await expect_addresses("host:80", "127.0.0.4:80");
    }
}

static async void final_dot_holds_whatever_the_dots_asked_for(void) {
    configure("127.0.0.53", "search corp.test\noptions ndots:5");
    add_record(&dns, "host.test", "127.0.0.4");
    add_record(&dns, "host.test.corp.test", "127.0.0.5");
    await expect_addresses("host.test.:80", "127.0.0.4:80");
    await expect_addresses("host.test:80", "127.0.0.5:80");
}

static async void search_goes_past_a_domain_that_fails(void) {
    configure("127.0.0.53", "search broken.test corp.test");
    dns.broken_domain = "broken.test";
    add_record(&dns, "host.corp.test", "127.0.0.4");
    await expect_addresses("host:80", "127.0.0.4:80");
}

static async void search_goes_past_a_domain_that_makes_the_name_too_long(void) {
    static char name[NAME_SIZE];
    char text[2 * NAME_SIZE];
    snprintf(name, sizeof name, "a%062d.b%062d.c%062d.d%060d", 0, 0, 0, 0);
    snprintf(text, sizeof text, "%s:80", name);
    configure("127.0.0.53", "search corp.test\noptions ndots:5");
    add_record(&dns, name, "127.0.0.4");
    await expect_addresses(text, "127.0.0.4:80");
}

static async void change_of_name_server_is_followed(void) {
    static mock other;
    await open_mock(&other, "[::1]:53");
    add_record(&dns, "host.test", "127.0.0.4");
    add_record(&other, "host.test", "127.0.0.5");
    await expect_addresses("host.test:80", "127.0.0.4:80");
    configure("::1", "");
    await expect_addresses("host.test:80", "127.0.0.5:80");
    await close_mock(&other);
}

static async void no_answer_is_cached(void) {
    assert_int_equal(await resolve("host.test:80"), -ENXIO);
    add_record(&dns, "host.test", "127.0.0.4");
    assert_int_equal(await resolve("host.test:80"), 1);
    add_record(&dns, "host.test", "127.0.0.5");
    assert_int_equal(await resolve("host.test:80"), 2);
}

static async void numbers_paths_and_localhost_cause_no_query(void) {
    await expect_addresses("192.0.2.1:80", "192.0.2.1:80");
    await expect_addresses("[2001:db8::1]:80", "[2001:db8::1]:80");
    await expect_addresses("unix:socket", "unix:socket");
    await expect_addresses("localhost:80", "127.0.0.1:80 [::1]:80");
    await expect_addresses("LocalHost.:80", "127.0.0.1:80 [::1]:80");
    await expect_addresses("app.localhost:80", "127.0.0.1:80 [::1]:80");
    assert_int_equal(dns.asked, 0);
}

static async void name_that_only_resembles_localhost_is_looked_up(void) {
    assert_int_equal(await resolve("notlocalhost:80"), -ENXIO);
    assert_int_equal(await resolve("localhost.test:80"), -ENXIO);
}

static async void malformed_name_causes_no_query(void) {
    static const char *const texts[] = {
        "host.test",      "host.test:",     "host.test:65536", "host.test:http", ".host.test:80",
        "host..test:80",  "host.test..:80", "two words:80",    "a\\.b:80",       "[host.test]:80",
        "caf\xc3\xa9:80", "0x7f000001:80",  "0x7f.1:80",       "2130706433:80",  NULL,
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if (await resolve(texts[i]) != -EINVAL)
            fail_msg("'%s' was not refused", texts[i]);
    assert_int_equal(dns.asked, 0);
}

static async void longest_name_resolves_and_a_longer_one_is_refused(void) {
    static char name[NAME_SIZE];
    char text[2 * NAME_SIZE];
    snprintf(name, sizeof name, "a%062d.b%062d.c%062d.d%060d", 0, 0, 0, 0);
    add_record(&dns, name, "192.0.2.7");
    add_record(&dns, POINTER, name);
    snprintf(text, sizeof text, "%s:80", name);
    await expect_addresses(text, POINTED);
    snprintf(text, sizeof text, "%s.:80", name);
    await expect_addresses(text, POINTED);
    await expect_name(POINTED, name);

    snprintf(text, sizeof text, "%sx:80", name);
    assert_int_equal(await resolve(text), -EINVAL);
    snprintf(text, sizeof text, "a%063d.test:80", 0);
    assert_int_equal(await resolve(text), -EINVAL);
}

static async void negative_option_is_invalid(void) {
    resolver.tries = -1;
    assert_int_equal(await resolve("host.test:80"), -EINVAL);
    resolver.tries = 0;
    resolver.timeout = -1;
    assert_int_equal(await reverse(POINTED), -EINVAL);
}

static async void address_gives_its_name(void) {
    add_record(&dns, POINTER, "old.test");
    add_record(&dns, "b.a.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.8.b.d.0.1.0.0.2.ip6.arpa",
               "new.test");
    await expect_name(POINTED, "old.test");
    await expect_name("[::ffff:192.0.2.7]:80", "old.test");
    await expect_name("[2001:db8::ab]:80", "new.test");
    assert_int_equal(await reverse("192.0.2.8:80"), -ENXIO);
}

static async void only_an_ip_address_has_a_name(void) {
    char name[WEFT_HOST_NAME_SIZE];
    weft_address empty = {{0}};
    assert_int_equal(await weft_resolve_reverse(name, &empty, &resolver), -EAFNOSUPPORT);
    assert_int_equal(await reverse("unix:socket"), -EAFNOSUPPORT);
}

static async void answer_that_is_no_host_name_is_dropped(void) {
    add_record(&dns, "1.2.0.192.in-addr.arpa", "two words.test");
    add_record(&dns, "2.2.0.192.in-addr.arpa", "a/b.test");
    add_record(&dns, "3.2.0.192.in-addr.arpa", "127.0.0.1");
    assert_true(await reverse("192.0.2.1:80") < 0);
    assert_true(await reverse("192.0.2.2:80") < 0);
    assert_int_equal(await reverse("192.0.2.3:80"), -ENXIO);
}

static async int connect_and_close(const char *address) {
    weft_connect_options options = {.resolve = &resolver};
    weft_stream *stream;
    int error = await weft_connect(&stream, address, &options);
    assert_true((error == 0) == (stream != NULL));
    weft_close(stream);
    return error;
}

static async void connect_goes_on_to_the_address_that_listens(void) {
    server host;
    await open_server(&host, "127.0.0.5:7000", NULL);
    add_record(&dns, "host.test", "::1");
    add_record(&dns, "host.test", "127.0.0.4");
    add_record(&dns, "host.test", "127.0.0.5");
    assert_int_equal(await connect_and_close("host.test:7000"), 0);
    assert_int_equal(await connect_and_close("host.test:7001"), -ECONNREFUSED);
    weft_listener_close(host.listener);
}

static async void connect_gives_the_errors_of_a_lookup(void) {
    assert_int_equal(await connect_and_close("nobody.test:7000"), -ENXIO);
    assert_int_equal(await connect_and_close("two..dots:7000"), -EINVAL);
    dns.fails = ANY;
    assert_int_equal(await connect_and_close("host.test:7000"), -EAGAIN);
}

static async void cancelled_scope_fails_every_call_with_no_query(void) {
    {
        WEFT_SCOPE(scope);
        weft_scope_cancel(&scope);
        static const char *const texts[] = {"host.test:80", "localhost:80", "127.0.0.1:80", "bad"};
        for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
            assert_int_equal(await resolve(texts[i]), -ECANCELED);
            assert_int_equal(await connect_and_close(texts[i]), -ECANCELED);
        }
        assert_int_equal(await reverse(POINTED), -ECANCELED);
    }
    await poll_once();
    assert_int_equal(dns.asked, 0);
}

/* The cancelled call's frame is gone by the time that its answer comes. */
static async void cancel_one_of_two(async int (*call)(const char *), const char *text, int queries,
                                    int expected) {
    int cancelled = PENDING;
    int kept = PENDING;
    WEFT_GROUP(first);
    WEFT_GROUP(second);
    dns.holds = ANY;
    weft_spawn_into(&first, &cancelled, call(text));
    weft_spawn_into(&second, &kept, call(text));
    await wait_until_asked(&dns, 2 * queries);
    weft_group_cancel(&first);
    await weft_join(&first);
    assert_int_equal(cancelled, -ECANCELED);
    assert_int_equal(kept, PENDING);
    release(&dns);
    await weft_join(&second);
    assert_int_equal(kept, expected);
}

static async void cancelled_lookup_leaves_another_to_a_late_answer(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    await cancel_one_of_two(resolve, "host.test:80", 2, 1);
}

static async void cancelled_reverse_lookup_leaves_another_to_a_late_answer(void) {
    add_record(&dns, POINTER, "host.test");
    await cancel_one_of_two(reverse, POINTED, 1, 0);
}

static async void cancelled_connect_leaves_another_to_a_late_answer(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    await cancel_one_of_two(connect_and_close, "host.test:7000", 2, -ECONNREFUSED);
}

static async void half_an_answer_does_not_outlive_a_timeout(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    dns.holds = AAAA;
    int result = PENDING;
    WEFT_GROUP(lookup);
    weft_spawn_into(&lookup, &result, resolve("host.test:80"));
    await wait_until_asked(&dns, 2);
    await poll_once();
    await poll_once();
    await weft_timeout(0, weft_join(&lookup));
    assert_int_equal(result, -ECANCELED);
}

static async void set_flag(bool *flag) {
    *flag = true;
}

static async void expect_fairness(async int (*call)(const char *), const char *text) {
    bool other_ran = false;
    WEFT_GROUP(others);
    weft_spawn(&others, set_flag(&other_ran));
    for (int i = 0; i < 200 && !other_ran; i++)
        await call(text);
    assert_true(other_ran);
}

static async void calls_that_never_wait_give_way(void) {
    replace_file("/etc/hosts", "192.0.2.7 host.test\n");
    await expect_fairness(resolve, "localhost:80");
    await expect_fairness(resolve, "host.test:80");
    await expect_fairness(reverse, POINTED);
    await expect_fairness(connect_and_close, "bad");
}

static long result_in_a_coroutine(async int (*call)(const char *), const char *text) {
    weft_coroutine *coroutine = weft_coroutine_new(0, call(text));
    assert_false(weft_coroutine_resume(coroutine));
    long result = weft_coroutine_result(coroutine);
    weft_coroutine_free(coroutine);
    return result;
}

static async void coroutine_cannot_look_up(void) {
    assert_int_equal(result_in_a_coroutine(resolve, "host.test:80"), -ENOTSUP);
    assert_int_equal(result_in_a_coroutine(reverse, POINTED), -ENOTSUP);
    assert_int_equal(result_in_a_coroutine(connect_and_close, "host.test:80"), -ENOTSUP);
    await poll_once();
    assert_int_equal(dns.asked, 0);
}

static async int with_spare_descriptors(int spare, async int (*call)(const char *),
                                        const char *text) {
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    struct rlimit tight = {.rlim_max = usual.rlim_max};
    while (fcntl((int)tight.rlim_cur, F_GETFD) >= 0 || spare-- > 0)
        tight.rlim_cur++;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &tight), 0);
    int result = await call(text);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    return result;
}

static async void expect_shortage_to_show(async int (*call)(const char *), const char *text) {
    assert_true(await call(text) >= 0);
    int before = open_descriptors();
    int result = await with_spare_descriptors(0, call, text);
    assert_true(result == -EMFILE || result == -EAGAIN);
    for (int spare = 1; spare < 5 && (result == -EMFILE || result == -EAGAIN); spare++)
        result = await with_spare_descriptors(spare, call, text);
    assert_in_range(result, 0, 1);
    assert_int_equal(open_descriptors(), before);
}

static async void lack_of_descriptors_is_not_taken_for_a_missing_name(void) {
    server host;
    await open_server(&host, "127.0.0.4:7000", NULL);
    add_record(&dns, "host.test", "127.0.0.4");
    add_record(&dns, POINTER, "host.test");
    await expect_shortage_to_show(resolve, "host.test:80");
    await expect_shortage_to_show(reverse, POINTED);
    await expect_shortage_to_show(connect_and_close, "host.test:7000");
    weft_listener_close(host.listener);
}

static async int resolve_often(void) {
    for (int i = 0; i < 20; i++)
        if (await resolve("host.test:80") != 1)
            return -ENXIO;
    return 0;
}

static long resolve_on_another_loop(void *unused) {
    (void)unused;
    return weft_run(resolve_often());
}

static async void loops_on_several_threads_look_up_at_once(void) {
    add_record(&dns, "host.test", "127.0.0.4");
    WEFT_GROUP(threads);
    for (int i = 0; i < 3; i++)
        weft_spawn(&threads, weft_blocking(resolve_on_another_loop, NULL));
    assert_int_equal(await weft_join(&threads), 0);
}

int main(void) {
    enter_sandbox();
    const struct CMUnitTest tests[] = {
        NAME_TEST(name_gives_both_families_with_the_port),
        NAME_TEST(one_family_is_enough),
        NAME_TEST(address_without_a_route_comes_last),
        NAME_TEST(capacity_keeps_the_best),
        NAME_TEST(null_options_are_the_defaults),
        NAME_TEST(alias_is_followed),
        NAME_TEST(unknown_name_is_not_found),
        NAME_TEST(failing_server_means_try_again),
        NAME_TEST(absent_server_means_try_again_with_no_wait),
        NAME_TEST(absent_server_is_passed_over),
        NAME_TEST(failure_of_one_family_leaves_the_other),
        NAME_TEST(garbled_answer_gives_no_address),
        NAME_TEST(large_answer_comes_over_tcp),
        NAME_TEST(hosts_file_comes_first),
        NAME_TEST(search_list_applies_unless_the_name_ends_in_a_dot),
        NAME_TEST(root_in_the_search_list_is_the_name_as_it_is),
        NAME_TEST(search_list_is_read_in_every_form),
        NAME_TEST(final_dot_holds_whatever_the_dots_asked_for),
        NAME_TEST(search_goes_past_a_domain_that_fails),
        NAME_TEST(search_goes_past_a_domain_that_makes_the_name_too_long),
        NAME_TEST(change_of_name_server_is_followed),
        NAME_TEST(no_answer_is_cached),
        NAME_TEST(numbers_paths_and_localhost_cause_no_query),
        NAME_TEST(name_that_only_resembles_localhost_is_looked_up),
        NAME_TEST(malformed_name_causes_no_query),
        NAME_TEST(longest_name_resolves_and_a_longer_one_is_refused),
        NAME_TEST(negative_option_is_invalid),
        NAME_TEST(address_gives_its_name),
        NAME_TEST(only_an_ip_address_has_a_name),
        NAME_TEST(answer_that_is_no_host_name_is_dropped),
        NAME_TEST(connect_goes_on_to_the_address_that_listens),
        NAME_TEST(connect_gives_the_errors_of_a_lookup),
        NAME_TEST(cancelled_scope_fails_every_call_with_no_query),
        REAL_TIME_TEST(cancelled_lookup_leaves_another_to_a_late_answer),
        REAL_TIME_TEST(cancelled_reverse_lookup_leaves_another_to_a_late_answer),
        REAL_TIME_TEST(cancelled_connect_leaves_another_to_a_late_answer),
        REAL_TIME_TEST(half_an_answer_does_not_outlive_a_timeout),
        NAME_TEST(calls_that_never_wait_give_way),
        NAME_TEST(coroutine_cannot_look_up),
        NAME_TEST(lack_of_descriptors_is_not_taken_for_a_missing_name),
        REAL_TIME_TEST(loops_on_several_threads_look_up_at_once),
    };
    int failures = cmocka_run_group_tests_name("default resolver", tests, NULL, NULL);
#ifdef WEFT_HAVE_CARES
    usual_resolver.cares = true;
    failures += cmocka_run_group_tests_name("c-ares", tests, NULL, NULL);
#endif
    return failures;
}
