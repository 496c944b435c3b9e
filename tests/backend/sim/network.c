/* Connections between hosts, while nothing goes wrong. */
#include "fixture.h"

static async int try_connect(const char *address, const weft_connect_options *options) {
    weft_stream *stream;
    int error = await weft_connect(&stream, address, options);
    weft_close(stream);
    return error;
}

static void only_what_a_host_has_can_be_reached(void) {
    weft_listener *inner;
    weft_listener *other;
    assert_ok(ON("server", weft_listen(&inner, "127.0.0.1:80", NULL)));
    assert_ok(ON("server", try_connect("localhost:80", NULL)));
    assert_int_equal(ON("server", try_connect("server:80", NULL)), -ECONNREFUSED);
    assert_int_equal(ON("client", try_connect("server:80", NULL)), -ECONNREFUSED);
    assert_int_equal(ON("client", try_connect("127.0.0.1:80", NULL)), -ECONNREFUSED);
    assert_int_equal(ON("client", try_connect("nobody:80", NULL)), -ENXIO);
    assert_int_equal(ON("client", try_connect("10.0.0.99:80", NULL)), -EHOSTUNREACH);
    assert_int_equal(ON("client", try_connect("192.0.2.1:80", NULL)), -ENETUNREACH);
    assert_int_equal(ON("client", try_connect("[2001:db8::1]:80", NULL)), -ENETUNREACH);
    assert_int_equal(ON("client", weft_listen(&other, "10.0.0.1:80", NULL)), -EADDRNOTAVAIL);
    assert_ok(ON("server", weft_listen(&other, "10.0.0.1:80", NULL)));
    assert_ok(ON("client", try_connect("server:80", NULL)));
    weft_listener_close(inner);
    weft_listener_close(other);
}

static async void check_peer(weft_listener *listener, const char *expected) {
    weft_stream *stream;
    weft_address peer;
    assert_ok(await weft_accept(listener, &stream));
    assert_ok(weft_stream_peer_address(stream, &peer));
    assert_address(&peer, expected);
    weft_close(stream);
}

static void ipv6_listener_takes_both_families_unless_told(void) {
    weft_listener *both;
    weft_listener *only;
    weft_listener *ipv4;
    const weft_connect_options from_ipv4 = {.local_address = "0.0.0.0:7"};
    const weft_connect_options from_ipv6 = {.local_address = "[::]:7"};
    assert_ok(ON("server", weft_listen(&both, "[::]:80", NULL)));
    assert_ok(ON("client", try_connect("server:80", &from_ipv4)));
    assert_ok(ON("server", check_peer(both, "10.0.0.2:7")));
    assert_ok(ON("server", try_connect("[::1]:80", &from_ipv6)));
    assert_ok(ON("server", check_peer(both, "[::1]:7")));
    assert_int_equal(ON("server", weft_listen(&ipv4, "0.0.0.0:80", NULL)), -EADDRINUSE);

    const weft_listen_options options = {.ipv6_only = true};
    assert_ok(ON("server", weft_listen(&only, "[::]:81", &options)));
    assert_int_equal(ON("client", try_connect("server:81", NULL)), -ECONNREFUSED);
    assert_ok(ON("server", weft_listen(&ipv4, "0.0.0.0:81", NULL)));
    weft_listener_close(both);
    weft_listener_close(only);
    weft_listener_close(ipv4);
}

static void local_port_serves_one_connection_to_each_peer(void) {
    const weft_connect_options fixed = {.local_address = "0.0.0.0:7"};
    const weft_connect_options foreign = {.local_address = "10.0.0.1:0"};
    const weft_connect_options inner = {.local_address = "127.0.0.1:0"};
    line self = open_line(&fixed);
    assert_int_equal(ON("client", try_connect("server:80", &fixed)), -EADDRNOTAVAIL);
    assert_int_equal(ON("client", try_connect("server:81", &fixed)), -ECONNREFUSED);
    assert_int_equal(ON("client", try_connect("server:80", &foreign)), -EADDRNOTAVAIL);
    assert_int_equal(ON("client", try_connect("server:80", &inner)), -EINVAL);
    close_line(&self);
}

static async int accept_after(weft_listener *listener, int64_t delay) {
    weft_stream *stream;
    await weft_sleep(delay);
    int error = await weft_accept(listener, &stream);
    weft_close(stream);
    return error;
}

static void fill_backlog(const char *at, const char *client, const char *to) {
    weft_listener *listener;
    const weft_listen_options options = {.backlog = 1};
    assert_ok(ON("server", weft_listen(&listener, at, &options)));
    assert_ok(ON(client, try_connect(to, NULL)));
    assert_ok(ON(client, try_connect(to, NULL)));
    int64_t start = weft_sim_now(sim);
    weft_sim_spawn_daemon(sim, "server", accept_after(listener, WEFT_SEC(2)));
    assert_ok(ON(client, try_connect(to, NULL)));
    assert_in_range(weft_sim_now(sim) - start, WEFT_SEC(2), WEFT_SEC(4));
    if (!strstr(at, "unix"))
        assert_int_equal(ON(client, try_connect(to, NULL)), -ETIMEDOUT);
    weft_listener_close(listener);
}

static void full_backlog_holds_a_connect_back(void) {
    fill_backlog("0.0.0.0:80", "client", "server:80");
    fill_backlog("0.0.0.0:80", "server", "127.0.0.1:80");
    fill_backlog("unix:/tmp/a", "server", "unix:/tmp/a");
}

static async void count_accepts(weft_listener *listener, int *count) {
    while (await accept_after(listener, 0) == 0)
        ++*count;
}

static void listeners_that_share_a_port_each_get_connections(void) {
    weft_listener *listeners[2];
    int counts[2] = {0};
    const weft_listen_options options = {.reuse_port = true};
    for (int i = 0; i < 2; i++) {
        assert_ok(ON("server", weft_listen(&listeners[i], "0.0.0.0:80", &options)));
        weft_sim_spawn_daemon(sim, "server", count_accepts(listeners[i], &counts[i]));
    }
    for (int i = 0; i < 30; i++)
        assert_ok(ON("client", try_connect("server:80", NULL)));
    assert_in_range(counts[0], 1, 29);
    assert_int_equal(counts[0] + counts[1], 30);
    weft_sim_crash(sim, "server");
    weft_listener_close(listeners[0]);
    weft_listener_close(listeners[1]);
}

static async void use_unix_name(const char *name, int error_without) {
    line self;
    weft_listener *second;
    weft_address peer;
    assert_int_equal(await try_connect(name, NULL), error_without);
    assert_ok(await weft_listen(&self.listener, name, NULL));
    assert_int_equal(await weft_listen(&second, name, NULL), -EADDRINUSE);
    assert_ok(await weft_connect(&self.client, name, NULL));
    assert_ok(await weft_accept(self.listener, &self.server));
    assert_ok(weft_stream_peer_address(self.client, &peer));
    assert_address(&peer, name);
    assert_int_equal(await weft_write_fds(self.client, "a", 1, &(int){0}, 1), -ENOTSUP);
    assert_int_equal(await weft_write_fds(self.client, "b", 1, NULL, 0), 1);
    assert_ok(await expect(self.server, "b"));
    close_line(&self);
}

static async int sync_folder(const char *path) {
    weft_stream *folder;
    assert_ok(await weft_file_open(&folder, path, O_RDONLY, 0));
    defer weft_close(folder);
    return await weft_file_sync(folder);
}

static void each_host_has_its_own_unix_names(void) {
    weft_listener *elsewhere;
    assert_ok(ON("other", weft_listen(&elsewhere, "unix:/tmp/a", NULL)));
    assert_ok(ON("host", use_unix_name("unix:/tmp/a", -ENOENT)));
#ifdef __linux__
    assert_ok(ON("host", use_unix_name("unix-abstract:a", -ECONNREFUSED)));
#endif
    assert_ok(ON("other", sync_folder("/tmp")));
    weft_sim_crash(sim, "other");
    assert_ok(ON("other", use_unix_name("unix:/tmp/a", -ECONNREFUSED)));
    weft_listener_close(elsewhere);
}

static async int open_datagrams(weft_udp **out, const char *name, const char *peer) {
    int error = weft_udp_open(out, name, NULL);
    if (error < 0 || !peer)
        return error;
    weft_address address = address_from(peer);
    return weft_udp_connect(*out, &address);
}

static void crash_leaves_the_file_of_a_datagram_socket_to_be_replaced(void) {
    weft_udp *sockets[4];
    assert_ok(ON("host", open_datagrams(&sockets[0], "unix:/tmp/a", NULL)));
    assert_ok(ON("host", open_datagrams(&sockets[1], "unix:", "unix:/tmp/a")));
    assert_ok(ON("host", weft_udp_send(sockets[1], "x", 1)));
    assert_ok(ON("host", sync_folder("/tmp")));
    weft_sim_crash(sim, "host");
    assert_int_equal(ON("host", open_datagrams(&sockets[2], "unix:", "unix:/tmp/a")),
                     -ECONNREFUSED);
    assert_ok(ON("host", open_datagrams(&sockets[3], "unix:/tmp/a", NULL)));
    for (int i = 0; i < 4; i++)
        weft_udp_close(sockets[i]);
}

static async void fill(weft_stream *stream, size_t *total) {
    static const char bytes[700];
    ssize_t count;
    for (*total = 0;; *total += (size_t)count)
        if ((count = await weft_timeout(WEFT_SEC(1), weft_write_some(stream, bytes, 700))) < 0)
            break;
    assert_int_equal(count, -ETIMEDOUT);
}

static void writer_waits_once_the_buffers_are_full(void) {
    start_over((weft_sim_options){.socket_buffer = 3000});
    line self = open_line(&(weft_connect_options){.receive_buffer = 100});
    size_t total;
    assert_ok(ON("client", fill(self.client, &total)));
    assert_int_equal(total, 3000);
    char bytes[10];
    weft_sim_spawn(sim, "client", fill(self.client, &total));
    assert_ok(ON("server", weft_read(self.server, bytes, 1)));
    assert_int_equal(total, 1);
    assert_ok(ON("server", fill(self.server, &total)));
    assert_int_equal(total, 1600);
    close_line(&self);
}

static async void tally_cuts(weft_stream *writer, weft_stream *reader, int cuts[2]) {
    for (int i = 0; i < 40; i++) {
        char bytes[8];
        ssize_t written = await weft_write_some(writer, "12345678", 8);
        ssize_t count = await weft_read(reader, bytes, 8);
        cuts[0] += written < 8;
        cuts[1] += count < written;
        if (count < written)
            assert_ok(await weft_read_exact(reader, bytes, (size_t)(written - count)));
    }
}

static async void count_cuts(int cuts[2]) {
    line self = {0};
    cuts[0] = cuts[1] = 0;
    assert_ok(weft_socket_pair(&self.client, &self.server));
    await tally_cuts(self.client, self.server, cuts);
    close_line(&self);
}

static void small_reads_and_writes_are_cut_unless_orderly(void) {
    int cuts[2];
    assert_ok(ON("host", count_cuts(cuts)));
    assert_in_range(cuts[0], 1, 30);
    assert_in_range(cuts[1], 1, 30);
    start_over((weft_sim_options){.orderly = true});
    assert_ok(ON("host", count_cuts(cuts)));
    assert_int_equal(cuts[0] + cuts[1], 0);
    assert_int_equal(weft_sim_now(sim), 0);
}

static void bytes_in_flight_outlive_their_writer(void) {
    line self = open_line(NULL);
    const struct iovec pieces[] = {{"in ", 3}, {"", 0}, {"flight", 6}};
    assert_ok(ON("client", weft_writev(self.client, pieces, 3)));
    weft_close(self.client);
    self.client = NULL;
    assert_ok(ON("server", expect(self.server, "in flight")));
    assert_ok(ON("server", expect_end(self.server)));
    close_line(&self);
}

static int64_t time_of_a_byte(const line *self) {
    int64_t start = weft_sim_now(sim);
    assert_ok(ON("client", put(self->client, "x")));
    assert_ok(ON("server", expect(self->server, "x")));
    return weft_sim_now(sim) - start;
}

static weft_sim_link taking(int64_t latency) {
    return (weft_sim_link){.least_latency = latency, .most_latency = latency};
}

static void last_link_that_covers_a_pair_sets_its_latency(void) {
    line self = open_line(NULL);
    int64_t first = time_of_a_byte(&self);
    assert_in_range(first, WEFT_US(100), WEFT_MS(2));
    assert_int_not_equal(time_of_a_byte(&self), first);
    const char *const pairs[][2] = {
        {"server", "client"}, {NULL, "client"}, {NULL, NULL}, {"client", "server"}};
    for (int i = 0; i < 4; i++) {
        weft_sim_link link = taking(WEFT_SEC(i + 1));
        weft_sim_set_link(sim, pairs[i][0], pairs[i][1], &link);
        weft_sim_set_link(sim, "client", "third", NULL);
        assert_int_equal(time_of_a_byte(&self), WEFT_SEC(i + 1));
    }
    weft_sim_set_link(sim, "server", NULL, &(weft_sim_link){.most_latency = -1});
    assert_int_equal(time_of_a_byte(&self), 0);
    weft_sim_set_link(sim, NULL, NULL, NULL);
    assert_in_range(time_of_a_byte(&self), WEFT_US(100), WEFT_MS(2));
    close_line(&self);
}

int test_network(void) {
    const struct CMUnitTest tests[] = {
        SIM_TEST(only_what_a_host_has_can_be_reached),
        SIM_TEST(ipv6_listener_takes_both_families_unless_told),
        SIM_TEST(local_port_serves_one_connection_to_each_peer),
        SIM_TEST(full_backlog_holds_a_connect_back),
        SIM_TEST(listeners_that_share_a_port_each_get_connections),
        SIM_TEST(each_host_has_its_own_unix_names),
        SIM_TEST(crash_leaves_the_file_of_a_datagram_socket_to_be_replaced),
        SIM_TEST(writer_waits_once_the_buffers_are_full),
        SIM_TEST(small_reads_and_writes_are_cut_unless_orderly),
        SIM_TEST(bytes_in_flight_outlive_their_writer),
        SIM_TEST(last_link_that_covers_a_pair_sets_its_latency),
    };
    return cmocka_run_group_tests_name("network", tests, NULL, NULL);
}
