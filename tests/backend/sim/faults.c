/* What partitions, resets and crashes do to connections. */
#include "fixture.h"

#include "storm.h"
#include "support/child.h"
#include <math.h>

static async int reach(const char *address) {
    weft_stream *stream;
    int error = await weft_timeout(WEFT_SEC(1), weft_connect(&stream, address, NULL));
    weft_close(stream);
    return error == -ECONNREFUSED ? 0 : error;
}

static void last_call_that_covers_a_pair_decides_its_partition(void) {
    pass_time(0);
    weft_sim_partition(sim, NULL, NULL);
    assert_int_equal(ON("a", reach("clock:1")), -ETIMEDOUT);
    assert_ok(ON("a", reach("a:1")));
    weft_sim_heal(sim, "b", "a");
    assert_ok(ON("a", reach("b:1")));
    assert_int_equal(ON("c", reach("b:1")), -ETIMEDOUT);
    weft_sim_heal(sim, NULL, "c");
    assert_ok(ON("d", reach("c:1")));
    weft_sim_partition(sim, "b", NULL);
    assert_int_equal(ON("a", reach("b:1")), -ETIMEDOUT);
    assert_int_equal(ON("b", reach("c:1")), -ETIMEDOUT);
    weft_sim_heal(sim, NULL, NULL);
    assert_ok(ON("a", reach("b:1")));
}

static void stalled_connection_loses_nothing(void) {
    line self = open_line(NULL);
    assert_ok(ON("client", put(self.client, "before")));
    weft_sim_partition(sim, "client", "server");
    assert_ok(ON("client", put(self.client, " during")));
    assert_ok(ON("client", weft_shutdown(self.client)));
    assert_int_equal(ON("server", weft_timeout(WEFT_SEC(900), expect_end(self.server))),
                     -ETIMEDOUT);
    weft_sim_heal(sim, "server", NULL);
    assert_ok(ON("server", expect(self.server, "before during")));
    assert_ok(ON("server", expect_end(self.server)));
    pass_time(WEFT_SEC(2000));
    assert_ok(ON("server", put(self.server, "after")));
    assert_ok(ON("client", expect(self.client, "after")));
    close_line(&self);
}

static void long_partition_times_out_as_on_linux(void) {
    line self = open_line(NULL);
    weft_stream *second;
    weft_sim_partition(sim, "client", "server");
    assert_int_equal(ON("client", weft_connect(&second, "server:80", NULL)), -ETIMEDOUT);
    assert_in_range(weft_sim_now(sim), WEFT_SEC(127), WEFT_SEC(128));
    assert_ok(ON("client", put(self.client, "x")));
    assert_int_equal(ON("client", expect_end(self.client)), -ETIMEDOUT);
    assert_in_range(weft_sim_now(sim), WEFT_SEC(127 + 924), WEFT_SEC(128 + 924));

    weft_sim_heal(sim, NULL, NULL);
    assert_int_equal(ON("server", weft_timeout(WEFT_SEC(9000), expect_end(self.server))),
                     -ETIMEDOUT);
    assert_ok(ON("server", put(self.server, "x")));
    assert_int_equal(ON("server", expect_end(self.server)), -ECONNRESET);
    close_line(&self);
}

static void writer_at_a_full_buffer_times_out_across_a_partition(void) {
    static const char bytes[100];
    start_over((weft_sim_options){.socket_buffer = sizeof bytes});
    line self = open_line(NULL);
    assert_ok(ON("client", weft_write(self.client, bytes, sizeof bytes)));
    pass_time(WEFT_SEC(1));
    weft_sim_partition(sim, NULL, NULL);
    assert_int_equal(ON("client", put(self.client, "x")), -ETIMEDOUT);
    close_line(&self);
}

static const weft_connect_options probing = {
    .keep_alive = {.idle = WEFT_SEC(10), .interval = WEFT_SEC(2), .count = 3}};

static void keep_alive_finds_a_peer_that_is_cut_off(void) {
    line self = open_line(&probing);
    weft_sim_partition(sim, "client", "server");
    pass_time(WEFT_SEC(15));
    weft_sim_heal(sim, "client", "server");
    pass_time(WEFT_SEC(80));
    weft_sim_partition(sim, "client", "server");
    assert_int_equal(ON("client", expect_end(self.client)), -ETIMEDOUT);
    assert_in_range(weft_sim_now(sim), WEFT_SEC(101), WEFT_SEC(112));
    close_line(&self);
}

static void keep_alive_finds_a_peer_that_has_given_up(void) {
    line self = open_line(&(weft_connect_options){.keep_alive.idle = WEFT_SEC(1000)});
    weft_sim_partition(sim, "client", "server");
    assert_ok(ON("server", put(self.server, "x")));
    assert_int_equal(ON("server", expect_end(self.server)), -ETIMEDOUT);
    weft_sim_heal(sim, "client", "server");
    assert_int_equal(ON("client", expect_end(self.client)), -ECONNRESET);
    assert_in_range(weft_sim_now(sim), WEFT_SEC(1000), WEFT_SEC(1001));
    close_line(&self);
}

static void keep_alive_hides_no_deadlock(void) {
    line self = open_line(&probing);
    assert_int_equal(ON("client", expect_end(self.client)), -EDEADLK);
    weft_sim_crash(sim, "client");
    close_line(&self);
}

static void reset_breaks_only_the_connections_that_are_named(void) {
    line self = open_line(NULL);
    weft_sim_reset(sim, "server", "third");
    weft_sim_reset(sim, "third", NULL);
    assert_ok(ON("client", put(self.client, "x")));
    assert_ok(ON("server", expect(self.server, "x")));
    weft_sim_spawn(sim, "server", expect_end(self.server));
    const char *const names[] = {NULL, "client", NULL, "server"};
    uint64_t seed = weft_sim_seed(sim);
    weft_sim_reset(sim, names[seed % 2], names[2 + seed / 2 % 2]);
    assert_int_equal(weft_sim_run(sim), -ECONNRESET);
    assert_int_equal(ON("client", put(self.client, "x")), -ECONNRESET);
    close_line(&self);
}

enum {
    STREAMED = 20000
};

static char pattern(size_t offset) {
    return (char)(offset % 251);
}

static async int stream_out(weft_stream *stream) {
    char bytes[100];
    for (size_t done = 0; done < STREAMED; done += sizeof bytes) {
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = pattern(done + i);
        int error = await weft_write(stream, bytes, sizeof bytes);
        if (error < 0)
            return error;
    }
    return await weft_shutdown(stream);
}

static async int stream_in(weft_stream *stream, size_t *done) {
    char bytes[333];
    ssize_t count;
    for (*done = 0; (count = await weft_read(stream, bytes, sizeof bytes)) > 0;)
        for (ssize_t i = 0; i < count; i++)
            assert_true(bytes[i] == pattern((*done)++));
    return (int)count;
}

static int stream_over(weft_sim_link link, size_t *done) {
    start_over((weft_sim_options){.socket_buffer = 1000});
    line self = open_line(NULL);
    weft_sim_set_link(sim, NULL, NULL, &link);
    weft_sim_spawn(sim, "client", stream_out(self.client));
    int error = ON("server", stream_in(self.server, done));
    close_line(&self);
    return error;
}

static void stream_stays_whole_through_partitions_by_chance(void) {
    size_t done;
    assert_ok(stream_over((weft_sim_link){.partition = 0.05, .loss = 1, .reorder = 1}, &done));
    assert_int_equal(done, STREAMED);
    assert_true(weft_sim_now(sim) > WEFT_SEC(5));
    assert_non_null(strstr(events(), "heal between"));
}

static void reset_by_chance_leaves_a_prefix(void) {
    size_t done;
    assert_int_equal(stream_over((weft_sim_link){.reset = 0.05}, &done), -ECONNRESET);
    assert_true(done < STREAMED);
}

static void partition_by_hand_outlasts_one_by_chance(void) {
    weft_sim_set_link(sim, "a", "b", &(weft_sim_link){.partition = 1});
    assert_int_equal(ON("a", weft_timeout(1, reach("b:1"))), -ETIMEDOUT);
    weft_sim_set_link(sim, "a", "b", NULL);
    weft_sim_partition(sim, "a", NULL);
    pass_time(WEFT_SEC(20));
    assert_int_equal(ON("a", reach("b:1")), -ETIMEDOUT);
}

static void crash_resets_after_a_prefix_of_what_was_sent(void) {
    bool has_seen[3] = {false};
    for (int i = 0; i < 30; i++) {
        line self = open_line(NULL);
        size_t done;
        assert_ok(ON("server", stream_out(self.server)));
        weft_sim_crash(sim, "server");
        assert_int_equal(ON("client", stream_in(self.client, &done)), -ECONNRESET);
        has_seen[(done > 0) + (done == STREAMED)] = true;
        close_line(&self);
        if (has_seen[0] && has_seen[1] && has_seen[2])
            return;
    }
    fail_msg("a crash must be able to lose all, some or none of what is in flight");
}

static void crash_is_heard_of_only_after_a_heal(void) {
    line self = open_line(NULL);
    weft_stream *queued;
    assert_ok(ON("client", weft_connect(&queued, "server:80", NULL)));
    weft_sim_partition(sim, NULL, NULL);
    weft_sim_crash(sim, "server");
    assert_int_equal(ON("client", weft_timeout(WEFT_SEC(5000), expect_end(self.client))),
                     -ETIMEDOUT);
    weft_sim_heal(sim, NULL, NULL);
    assert_int_equal(ON("client", expect_end(self.client)), -ECONNRESET);
    assert_int_equal(ON("client", expect_end(queued)), -ECONNRESET);
    weft_close(queued);
    assert_int_equal(ON("client", weft_connect(&queued, "server:80", NULL)), -ECONNREFUSED);
    close_line(&self);
}

static async void say_last_words(weft_stream *stream) {
    assert_int_equal(await weft_sleep(WEFT_FOREVER), -ECANCELED);
    weft_scope shield;
    weft_shield_begin(&shield, WEFT_SEC(5));
    weft_stream *fresh;
    weft_udp *udp;
    assert_int_equal(await put(stream, "last words"), -ENETDOWN);
    assert_int_equal(await weft_shutdown(stream), -ENETDOWN);
    assert_int_equal(await weft_connect(&fresh, "client:80", NULL), -ENETDOWN);
    assert_int_equal(weft_udp_open(&udp, "0.0.0.0:0", NULL), -ENETDOWN);
    weft_scope_end(&shield);
    weft_append(stream, "more", 4);
    weft_close_gracefully(stream);
    note("cleaned");
}

static void cleanup_after_a_crash_is_not_seen(void) {
    line self = open_line(NULL);
    weft_sim_spawn_daemon(sim, "server", say_last_words(self.server));
    self.server = NULL;
    pass_time(1);
    weft_sim_crash(sim, "server");
    assert_trace("cleaned");
    assert_int_equal(ON("client", expect_end(self.client)), -ECONNRESET);
    line second = open_line(NULL);
    close_line(&self);
    assert_ok(ON("client", put(second.client, "again")));
    assert_ok(ON("server", expect(second.server, "again")));
    close_line(&second);
}

static void no_mix_of_faults_gives_a_clean_end_too_early(void) {
    start_over(storm_options);
    run_storm();
    assert_non_null(strstr(events(), "fetched all"));
}

static weft_sim_link bad_link;

static void set_bad_link(void) {
    weft_sim_set_link(weft_sim_new(NULL), "a", "b", &bad_link);
}

static void start_with_bad_link(void) {
    weft_sim_new(&(weft_sim_options){.link = bad_link});
}

static void bad_link_stops_the_program(void **state) {
    (void)state;
    bad_link = (weft_sim_link){.loss = NAN};
    assert_stops(set_bad_link, "weft_sim_set_link: a link needs a rate from 0 to 1 for loss");
    bad_link = (weft_sim_link){.partition = 5};
    assert_stops(start_with_bad_link,
                 "weft_sim_new: a link needs a rate from 0 to 1 for partition");
    bad_link = (weft_sim_link){.least_latency = 2, .most_latency = 1};
    assert_stops(set_bad_link,
                 "weft_sim_set_link: a link's least_latency is above its most_latency");
    bad_link = (weft_sim_link){.longest_partition = -1};
    assert_stops(set_bad_link, "weft_sim_set_link: a link's longest_partition is negative");
}

int test_faults(void) {
    const struct CMUnitTest tests[] = {
        SIM_TEST(last_call_that_covers_a_pair_decides_its_partition),
        SIM_TEST(stalled_connection_loses_nothing),
        SIM_TEST(long_partition_times_out_as_on_linux),
        SIM_TEST(writer_at_a_full_buffer_times_out_across_a_partition),
        SIM_TEST(keep_alive_finds_a_peer_that_is_cut_off),
        SIM_TEST(keep_alive_finds_a_peer_that_has_given_up),
        SIM_TEST(keep_alive_hides_no_deadlock),
        SIM_TEST(reset_breaks_only_the_connections_that_are_named),
        SIM_TEST(stream_stays_whole_through_partitions_by_chance),
        SIM_TEST(reset_by_chance_leaves_a_prefix),
        SIM_TEST(partition_by_hand_outlasts_one_by_chance),
        SIM_TEST(crash_resets_after_a_prefix_of_what_was_sent),
        SIM_TEST(crash_is_heard_of_only_after_a_heal),
        SIM_TEST(cleanup_after_a_crash_is_not_seen),
        SIM_TEST(no_mix_of_faults_gives_a_clean_end_too_early),
        cmocka_unit_test(bad_link_stops_the_program),
    };
    return cmocka_run_group_tests_name("faults", tests, NULL, NULL);
}
