/* Each of these runs within one simulated host and, on Linux, on real loopback too. So what they
 * expect of the simulator is what the kernel does. */
#include "fixture.h"

#define ALIKE(test)                                                                                \
    { #test, run_on_both, NULL, NULL, (void *)(test) }

typedef async void scenario(void);

static scenario *current;

static void run_simulated(void) {
    assert_ok(ON("host", current()));
}

static void run_on_both(void **state) {
    current = (scenario *)*state;
#ifdef __linux__
    use_real_clock();
    assert_ok(weft_run(current()));
#endif
    run_sim_test(&(void *){(void *)run_simulated});
}

static async void dial(line *self, const char *at) {
    *self = (line){0};
    weft_address address;
    assert_ok(await weft_listen(&self->listener, at, NULL));
    assert_ok(weft_listener_address(self->listener, &address));
    assert_ok(await weft_connect_address(&self->client, &address, NULL));
}

static async void join(line *self) {
    await dial(self, "127.0.0.1:0");
    assert_ok(await weft_accept(self->listener, &self->server));
}

static void close_server(line *self) {
    weft_close(self->server);
    self->server = NULL;
}

/* A real reset may take a moment. */
static async int put_until_error(weft_stream *stream) {
    int error = 0;
    for (int i = 0; error == 0 && i < 100000; i++)
        error = await put(stream, "x");
    return error;
}

static async void half_close_leaves_the_other_way_open(void) {
    line self;
    await join(&self);
    assert_ok(await put(self.client, "question"));
    assert_ok(await weft_shutdown(self.client));
    assert_ok(await weft_shutdown(self.client));
    assert_int_equal(await put(self.client, "more"), -EPIPE);
    assert_ok(await expect(self.server, "question"));
    assert_ok(await expect_end(self.server));
    assert_ok(await put(self.server, "answer"));
    close_server(&self);
    assert_ok(await expect(self.client, "answer"));
    assert_ok(await expect_end(self.client));
    weft_address peer;
    assert_int_equal(weft_stream_peer_address(self.client, &peer), -ENOTCONN);
    close_line(&self);
}

static async void write_to_a_closed_peer_succeeds_once(void) {
    line self;
    await join(&self);
    close_server(&self);
    assert_ok(await expect_end(self.client));
    assert_ok(await put(self.client, "x"));
    assert_int_equal(await put_until_error(self.client), -EPIPE);
    assert_ok(await expect_end(self.client));
    close_line(&self);
}

static async void unread_input_makes_a_close_reset_after_its_output(void) {
    line self;
    await join(&self);
    assert_ok(await put(self.client, "ab"));
    char byte;
    assert_int_equal(await weft_read(self.server, &byte, 1), 1);
    assert_ok(await put(self.server, "last"));
    close_server(&self);
    assert_ok(await expect(self.client, "last"));
    assert_int_equal(await expect_end(self.client), -ECONNRESET);
    assert_int_equal(await expect_end(self.client), -ECONNRESET);
    assert_int_equal(await put(self.client, "x"), -ECONNRESET);
    close_line(&self);
}

static async void reset_on_close_gives_no_clean_end(void) {
    line self;
    await join(&self);
    assert_ok(weft_tcp_set_reset_on_close(self.server, true));
    close_server(&self);
    assert_int_equal(await expect_end(self.client), -ECONNRESET);
    assert_int_equal(await weft_shutdown(self.client), -ENOTCONN);
    close_line(&self);
}

static async void last_clone_of_a_listener_resets_its_queue(void) {
    line self;
    await dial(&self, "127.0.0.1:0");
    weft_address address;
    assert_ok(weft_listener_address(self.listener, &address));
    weft_listener *clone;
    assert_ok(weft_listener_clone(&clone, self.listener));
    weft_listener_close(self.listener);
    self.listener = NULL;
    weft_stream *second;
    assert_ok(await weft_connect_address(&second, &address, NULL));
    assert_ok(await weft_accept(clone, &self.server));
    weft_listener_close(clone);
    assert_int_equal(await expect_end(second), -ECONNRESET);
    weft_close(second);
    assert_int_equal(await weft_connect_address(&second, &address, NULL), -ECONNREFUSED);
    assert_ok(await put(self.client, "alive"));
    assert_ok(await expect(self.server, "alive"));
    close_line(&self);
}

static async void connection_reset_in_the_queue_is_accepted_broken(void) {
    line self;
    await dial(&self, "127.0.0.1:0");
    assert_ok(weft_tcp_set_reset_on_close(self.client, true));
    weft_close(self.client);
    self.client = NULL;
    assert_ok(await weft_accept(self.listener, &self.server));
    assert_int_equal(await expect_end(self.server), -ECONNRESET);
    close_line(&self);
}

static async void ends_agree_on_their_addresses(void) {
    line self;
    await dial(&self, "0.0.0.0:0");
    assert_ok(await weft_accept(self.listener, &self.server));
    weft_address local;
    weft_address peer;
    assert_ok(weft_stream_local_address(self.client, &local));
    assert_ok(weft_stream_peer_address(self.server, &peer));
    assert_true(weft_address_equal(&local, &peer));
    assert_ok(weft_stream_peer_address(self.client, &peer));
    assert_int_equal(weft_address_port(&peer), weft_listener_port(self.listener));
    weft_address_set_port(&peer, 1);
    assert_address(&peer, "127.0.0.1:1");
    close_line(&self);
}

static async int try_listen(const char *host, int port, weft_listen_options options) {
    char text[32];
    snprintf(text, sizeof text, "%s:%d", host, port);
    weft_listener *listener;
    int error = await weft_listen(&listener, text, &options);
    weft_listener_close(listener);
    return error;
}

static async void port_is_shared_only_by_consent_or_on_other_addresses(void) {
    const weft_listen_options plain = {0};
    const weft_listen_options shared = {.reuse_port = true};
    weft_listener *first;
    assert_ok(await weft_listen(&first, "127.0.0.1:0", &shared));
    int port = weft_listener_port(first);
    assert_int_equal(await try_listen("127.0.0.1", port, plain), -EADDRINUSE);
    assert_int_equal(await try_listen("0.0.0.0", port, plain), -EADDRINUSE);
    assert_ok(await try_listen("127.0.0.2", port, plain));
    assert_ok(await try_listen("127.0.0.1", port, shared));
    weft_listener_close(first);
}

static async void options_out_of_range_are_refused(void) {
    static const weft_listen_options bad[] = {
        {.receive_buffer = -1},
        {.send_buffer = -1},
        {.keep_alive = {.idle = -1}},
        {.keep_alive = {.interval = 1}},
        {.keep_alive = {.idle = 1, .count = 128}},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(await try_listen("127.0.0.1", 0, bad[i]), -EINVAL);
    weft_udp *udp;
    assert_int_equal(weft_udp_open(&udp, "127.0.0.1:0", &(weft_udp_options){.send_buffer = -1}),
                     -EINVAL);
}

static async void unix_peer_learns_of_a_close_at_once(void) {
    line self = {0};
    assert_ok(weft_socket_pair(&self.client, &self.server));
    assert_ok(await put(self.server, "last"));
    close_server(&self);
    assert_int_equal(await put(self.client, "x"), -EPIPE);
    assert_ok(await expect(self.client, "last"));
    assert_ok(await expect_end(self.client));
    close_line(&self);

    assert_ok(weft_socket_pair(&self.client, &self.server));
    assert_ok(await put(self.client, "unread"));
    assert_ok(await put(self.server, "last"));
    close_server(&self);
    assert_ok(await expect(self.client, "last"));
    assert_int_equal(await expect_end(self.client), -ECONNRESET);
    close_line(&self);
}

static async void pipe_goes_one_way_and_ends(void) {
    line self = {0};
    assert_ok(weft_pipe(&self.server, &self.client));
    assert_int_equal(await put(self.server, "x"), -ENOTSUP);
    assert_int_equal(await expect_end(self.client), -ENOTSUP);
    assert_int_equal(await weft_shutdown(self.server), -ENOTSUP);
    assert_int_equal(await weft_write_some(self.client, "never cut", 9), 9);
    assert_ok(await weft_shutdown(self.client));
    assert_int_equal(await put(self.client, "x"), -EPIPE);
    assert_ok(await expect(self.server, "never cut"));
    assert_ok(await expect_end(self.server));
    close_line(&self);

    assert_ok(weft_pipe(&self.server, &self.client));
    assert_ok(await put(self.client, "unread"));
    close_server(&self);
    assert_int_equal(await put(self.client, "x"), -EPIPE);
    close_line(&self);
}

static async void datagrams_keep_their_bounds_and_are_refused_once(void) {
    weft_udp *sender;
    weft_udp *receiver;
    weft_address to;
    assert_ok(weft_udp_open(&sender, "127.0.0.1:0", NULL));
    assert_ok(weft_udp_open(&receiver, "127.0.0.1:0", NULL));
    assert_ok(weft_udp_local_address(receiver, &to));
    assert_int_equal(await weft_udp_send(sender, "a", 1), -EDESTADDRREQ);
    assert_ok(weft_udp_connect(sender, &to));
    static char bytes[65508];
    assert_int_equal(await weft_udp_send(sender, bytes, sizeof bytes), -EMSGSIZE);
    assert_ok(await weft_udp_send(sender, "abc", 3));
    assert_ok(await weft_udp_send(sender, "", 0));
    weft_datagram got;
    assert_int_equal(await weft_udp_recv(receiver, bytes, 2, &got), 2);
    assert_true(got.truncated);
    assert_int_equal(await weft_udp_recv(receiver, bytes, 2, &got), 0);
    assert_false(got.truncated);
    weft_udp_close(receiver);
    assert_ok(await weft_udp_send(sender, "a", 1));
    assert_int_equal(await weft_udp_recv(sender, bytes, 1, NULL), -ECONNREFUSED);
    assert_ok(await weft_udp_send(sender, "a", 1));
    assert_ok(weft_udp_connect(sender, NULL));
    assert_int_equal(weft_udp_peer_address(sender, &to), -ENOTCONN);
    weft_udp_close(sender);
}

int test_like_linux(void) {
    const struct CMUnitTest tests[] = {
        ALIKE(half_close_leaves_the_other_way_open),
        ALIKE(write_to_a_closed_peer_succeeds_once),
        ALIKE(unread_input_makes_a_close_reset_after_its_output),
        ALIKE(reset_on_close_gives_no_clean_end),
        ALIKE(last_clone_of_a_listener_resets_its_queue),
        ALIKE(connection_reset_in_the_queue_is_accepted_broken),
        ALIKE(ends_agree_on_their_addresses),
        ALIKE(port_is_shared_only_by_consent_or_on_other_addresses),
        ALIKE(options_out_of_range_are_refused),
        ALIKE(unix_peer_learns_of_a_close_at_once),
        ALIKE(pipe_goes_one_way_and_ends),
        ALIKE(datagrams_keep_their_bounds_and_are_refused_once),
    };
    return cmocka_run_group_tests_name("like Linux", tests, NULL, NULL);
}
