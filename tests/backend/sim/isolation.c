/* Nothing crosses between a simulated host and the real system, or another host. */
#include "fixture.h"

static async int do_nothing(size_t index, void *argument) {
    (void)index;
    (void)argument;
    return 0;
}

static async void try_the_system(weft_stream *real) {
    weft_process *process;
    weft_stream *stream;
    weft_listener *listener;
    weft_udp *udp;
    const char *const argv[] = {"true", NULL};
    int fd = 0;
    assert_int_equal(await weft_process_spawn(&process, argv, NULL), -ENOTSUP);
    assert_int_equal(await weft_run_threads(1, do_nothing, NULL, NULL), -ENOTSUP);
    assert_int_equal(await weft_wait_readable(fd), -ENOTSUP);
    assert_int_equal(await weft_wait_writable(fd), -ENOTSUP);
    assert_int_equal(weft_stream_from_fd(&stream, fd), -ENOTSUP);
    assert_int_equal(weft_listener_from_fd(&listener, fd), -ENOTSUP);
    assert_int_equal(weft_udp_from_fd(&udp, fd), -ENOTSUP);
    assert_int_equal(weft_stdin(&stream), -ENOTSUP);
    assert_int_equal(weft_stdout(&stream), -ENOTSUP);
    assert_int_equal(weft_stderr(&stream), -ENOTSUP);
    assert_int_equal(weft_loop_fd(weft_loop_current()), -ENOTSUP);
    assert_int_equal(await put(real, "x"), -ENOTSUP);
    assert_int_equal(await expect_end(real), -ENOTSUP);
    assert_int_equal(await weft_shutdown(real), -ENOTSUP);
    assert_int_equal(weft_stream_fd(real), -ENOTSUP);
}

static void host_cannot_reach_the_real_system(void) {
    line real = {0};
    assert_ok(weft_socket_pair(&real.client, &real.server));
    assert_ok(ON("a", try_the_system(real.client)));
    close_line(&real);
}

static async void try_real_objects(weft_process *child, weft_signals *set) {
    assert_int_equal(weft_process_kill(child, SIGKILL), -ENOTSUP);
    assert_int_equal(await weft_process_wait(child, NULL), -ENOTSUP);
    assert_int_equal(weft_signals_add(set, SIGUSR2), -ENOTSUP);
    assert_int_equal(await weft_signals_next(set), -ENOTSUP);
}

static void host_cannot_use_a_real_child_or_set(void) {
    weft_process *child;
    weft_signals *set;
    assert_ok(weft_run(weft_process_spawn(&child, (const char *const[]){"true", NULL}, NULL)));
    assert_ok(weft_signals_open(&set, SIGUSR1));
    assert_ok(ON("a", try_real_objects(child, set)));
    weft_signals_close(set);
    weft_run(weft_process_free(child));
}

static async void try_foreign(const line *self) {
    weft_stream *stream;
    weft_listener *clone;
    weft_address address;
    assert_int_equal(await put(self->server, "x"), -ENOTSUP);
    assert_int_equal(await expect_end(self->server), -ENOTSUP);
    assert_int_equal(await weft_shutdown(self->server), -ENOTSUP);
    assert_int_equal(await weft_accept(self->listener, &stream), -ENOTSUP);
    assert_int_equal(weft_listener_clone(&clone, self->listener), -ENOTSUP);
    assert_int_equal(weft_stream_local_address(self->server, &address), -ENOTSUP);
    assert_int_equal(weft_tcp_set_nagle(self->server, true), -ENOTSUP);
}

static async int descriptor_of(const weft_stream *stream) {
    return weft_stream_fd(stream);
}

static void handle_works_only_on_its_own_host(void) {
    line self = open_line(NULL);
    assert_int_equal(ON("server", descriptor_of(self.server)), -ENOTSUP);
    assert_int_equal(ON("server", weft_timeout(1, expect_end(self.server))), -ETIMEDOUT);
    assert_ok(ON("client", try_foreign(&self)));
    assert_ok(weft_run(try_foreign(&self)));

    weft_sim_spawn_daemon(sim, "server", expect(self.server, "x"));
    pass_time(1);
    assert_int_equal(ON("client", put(self.server, "x")), -ENOTSUP);
    assert_ok(ON("client", put(self.client, "x")));
    pass_time(WEFT_SEC(1));
    assert_ok(ON("server", put(self.server, "unharmed")));
    assert_ok(ON("client", expect(self.client, "unharmed")));
    weft_sim_crash(sim, "server");
    assert_ok(ON("server", try_foreign(&self)));
    close_line(&self);
}

static async void open_local(line *self, weft_udp **udp) {
    weft_address to = address_from("10.0.0.1:1");
    assert_ok(await weft_listen(&self->listener, "127.0.0.1:80", NULL));
    assert_ok(await weft_connect(&self->client, "127.0.0.1:80", NULL));
    assert_ok(await put(self->client, "never accepted"));
    assert_ok(weft_udp_open(udp, "0.0.0.0:0", NULL));
    assert_ok(await weft_udp_send_to(*udp, "under way", 9, &to));
}

static void handles_can_be_closed_after_their_simulation(void) {
    line remote = open_line(NULL);
    line local = {0};
    weft_udp *udp;
    assert_ok(ON("client", open_local(&local, &udp)));
    assert_ok(ON("client", put(remote.client, "in flight")));
    assert_ok(weft_append(remote.server, "unflushed", 9));
    start_over((weft_sim_options){0});
    assert_ok(ON("server", try_foreign(&remote)));
    close_line(&remote);
    close_line(&local);
    weft_udp_close(udp);
}

static async void close_stream(weft_stream *stream) {
    weft_close_gracefully(stream);
}

static void close_from_elsewhere_wakes_the_owner_and_tells_the_peer(void) {
    line self = open_line(NULL);
    weft_sim_spawn_daemon(sim, "server", expect_end(self.server));
    pass_time(1);
    if (weft_sim_seed(sim) % 2)
        weft_sim_spawn(sim, "third", close_stream(self.server));
    else
        weft_close_gracefully(self.server);
    self.server = NULL;
    assert_int_equal(ON("clock", weft_sleep(WEFT_SEC(1))), -EBADF);
    assert_ok(ON("client", expect_end(self.client)));
    close_line(&self);
}

static void close_from_elsewhere_gives_no_clean_end_if_it_drops_output(void) {
    line self = open_line(NULL);
    if (weft_sim_seed(sim) % 4 < 2) {
        weft_close_abruptly(self.server);
    } else {
        assert_ok(weft_append(self.server, "dropped", 7));
        if (weft_sim_seed(sim) % 2)
            weft_sim_spawn(sim, "third", close_stream(self.server));
        else
            weft_close(self.server);
    }
    self.server = NULL;
    assert_int_equal(ON("client", expect_end(self.client)), -ECONNRESET);
    close_line(&self);
}

int test_isolation(void) {
    const struct CMUnitTest tests[] = {
        SIM_TEST(host_cannot_use_a_real_child_or_set),
        SIM_TEST(host_cannot_reach_the_real_system),
        SIM_TEST(handle_works_only_on_its_own_host),
        SIM_TEST(handles_can_be_closed_after_their_simulation),
        SIM_TEST(close_from_elsewhere_wakes_the_owner_and_tells_the_peer),
        SIM_TEST(close_from_elsewhere_gives_no_clean_end_if_it_drops_output),
    };
    return cmocka_run_group_tests_name("isolation", tests, NULL, NULL);
}
