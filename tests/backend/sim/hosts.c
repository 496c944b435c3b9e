/* Stopping and crashing hosts, and the rest of Weft inside one. */
#include "fixture.h"

/* Its cleanup takes a second, in which it may still write. */
static async int wait_for_cancel(weft_stream *stream) {
    int error = await weft_sleep(WEFT_FOREVER);
    weft_scope shield;
    weft_shield_begin(&shield, WEFT_SEC(5));
    assert_ok(await weft_sleep(WEFT_SEC(1)));
    if (stream)
        assert_ok(await put(stream, "bye"));
    weft_scope_end(&shield);
    return note_result("waiter", error);
}

static void stop_waits_for_cleanup_which_takes_effect(void) {
    line self = open_line(NULL);
    weft_sim_spawn_daemon(sim, "server", wait_for_cancel(self.server));
    pass_time(1);
    weft_sim_spawn_daemon(sim, "server", wait_for_cancel(NULL));
    weft_sim_stop(sim, "server");
    weft_sim_spawn_daemon(sim, "server", weft_sleep(WEFT_FOREVER));
    assert_ok(weft_sim_run(sim));
    assert_trace("waiter:cancelled waiter:cancelled");
    assert_ok(ON("client", expect(self.client, "bye")));
    assert_ok(ON("server", weft_sleep(1)));
    close_line(&self);
}

static async int hold_port(void) {
    weft_listener *listener;
    int error = await weft_listen(&listener, "0.0.0.0:80", NULL);
    defer weft_listener_close(listener);
    return error < 0 ? error : await wait_for_cancel(NULL);
}

static void spawn_after_a_stop_waits_for_the_stopped(void) {
    for (int round = 0; round < 3; round++) {
        weft_sim_spawn_daemon(sim, "server", hold_port());
        assert_ok(weft_sim_run_for(sim, WEFT_SEC(2)));
        weft_sim_stop(sim, "server");
    }
    assert_ok(weft_sim_run(sim));
    assert_trace("waiter:cancelled waiter:cancelled waiter:cancelled");
}

static async int keep_house_and_say_bye(weft_stream *stream) {
    static const char much[300 * 1000];
    weft_loop_spawn(weft_loop_current(), weft_sleep(WEFT_FOREVER));
    defer weft_close(stream);
    defer weft_append(stream, much, sizeof much);
    return await weft_sleep(WEFT_FOREVER);
}

static async int count_bytes(weft_stream *stream, size_t *total) {
    char bytes[4096];
    ssize_t count;
    while ((count = await weft_read(stream, bytes, sizeof bytes)) > 0)
        *total += (size_t)count;
    return (int)count;
}

static void stop_ends_the_whole_loop_and_waits_for_lingering_output(void) {
    line self = open_line(NULL);
    size_t total = 0;
    weft_sim_spawn_daemon(sim, "server", keep_house_and_say_bye(self.server));
    weft_sim_spawn_daemon(sim, "client", count_bytes(self.client, &total));
    pass_time(1);
    weft_sim_stop(sim, "server");
    assert_ok(weft_sim_run(sim));
    assert_true(total > 200 * 1000);
    pass_time(WEFT_SEC(1));
    assert_int_equal(total, 300 * 1000);
    self.server = NULL;
    close_line(&self);
}

static async void cancel_own_loop(void) {
    weft_loop_cancel(weft_loop_current());
}

static void host_that_cancelled_its_loop_runs_later_tasks_afresh(void) {
    weft_file_status status;
    assert_ok(ON("a", cancel_own_loop()));
    assert_int_equal(ON("a", weft_path_stat("missing", &status)), -ENOENT);
}

static async void respawn_in_cleanup(void) {
    await weft_sleep(WEFT_FOREVER);
    weft_sim_spawn(sim, "a", weft_folder_make("seen", 0700));
}

static void spawn_in_the_cleanup_of_a_crash_is_not_seen(void) {
    weft_file_status status;
    weft_sim_spawn_daemon(sim, "a", respawn_in_cleanup());
    pass_time(1);
    weft_sim_crash(sim, "a");
    pass_time(WEFT_SEC(1));
    assert_int_equal(ON("a", weft_path_stat("seen", &status)), -ENOENT);
}

static async int await_signals(void) {
    weft_signals *set;
    assert_ok(weft_signals_open(&set, SIGTERM, SIGHUP));
    defer weft_signals_close(set);
    assert_int_equal(weft_signals_add(set, SIGKILL), -EINVAL);
    assert_int_equal(await weft_signals_next(set), SIGHUP);
    int number;
    weft_arm arm = weft_on_signal(set, &number);
    assert_ok(await weft_select(NULL, &arm, 1));
    assert_int_equal(number, SIGTERM);
    return 0;
}

static void signal_reaches_its_host_and_not_the_process(void) {
    weft_sim_spawn(sim, "a", await_signals());
    weft_sim_spawn_daemon(sim, "b", await_signals());
    assert_false(weft_sim_signal(sim, "a", SIGHUP));
    assert_ok(weft_sim_run_for(sim, 1));
    struct sigaction action;
    assert_true(sigaction(SIGTERM, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    assert_false(weft_sim_signal(sim, "a", SIGINT));
    assert_true(weft_sim_signal(sim, "a", SIGHUP));
    assert_int_equal(weft_sim_run(sim), -EDEADLK);
    assert_true(weft_sim_signal(sim, "a", SIGTERM));
    assert_ok(weft_sim_run(sim));
    assert_true(weft_sim_signal(sim, "b", SIGHUP));
    assert_ok(weft_sim_run_for(sim, 1));
    assert_true(weft_sim_signal(sim, "b", SIGTERM));
    assert_ok(weft_sim_run_for(sim, 1));
}

static async int crash_after(const char *host, int64_t delay) {
    await weft_sleep(delay);
    weft_sim_crash(weft_sim_current(), host);
    note("crashed");
    return await weft_sleep(1);
}

static void crash_by_another_host_ends_tasks_at_once_in_no_time(void) {
    weft_sim_spawn(sim, "a", wait_for_cancel(NULL));
    assert_ok(ON("b", crash_after("a", 5)));
    assert_trace("waiter:cancelled crashed");
    assert_int_equal(weft_sim_now(sim), 6);
}

static void host_can_crash_itself(void) {
    line self = open_line(NULL);
    weft_sim_spawn(sim, "server", expect_end(self.server));
    weft_sim_spawn(sim, "server", wait_for_cancel(NULL));
    assert_ok(ON("server", crash_after("server", 5)));
    assert_trace("crashed waiter:cancelled");
    assert_int_equal(ON("client", expect_end(self.client)), -ECONNRESET);
    close_line(&self);
}

static void task_that_had_not_started_still_cleans_up(void) {
    weft_sim_spawn(sim, "a", wait_for_cancel(NULL));
    weft_sim_crash(sim, "a");
    weft_sim_crash(sim, "a");
    assert_trace("waiter:cancelled");
    assert_ok(weft_sim_run(sim));
}

static async int listen_anew(void) {
    weft_listener *listener;
    int error = await weft_listen(&listener, "0.0.0.0:80", NULL);
    weft_listener_close(listener);
    return note_result("listened", error);
}

static async void restart_self(void) {
    weft_listener *listener;
    assert_ok(await weft_listen(&listener, "0.0.0.0:80", NULL));
    defer weft_listener_close(listener);
    weft_sim_crash(sim, "a");
    weft_sim_spawn(sim, "a", listen_anew());
    assert_int_equal(await weft_sleep(1), -ECANCELED);
}

static void host_can_restart_itself(void) {
    assert_ok(ON("a", restart_self()));
    assert_trace("listened:ok");
}

typedef struct meeting {
    weft_chan *chan;
    weft_shared_chan *shared;
    weft_token *token;
    weft_event event;
    weft_waker waker;
} meeting;

static async void be_woken(meeting *self) {
    int number = 0;
    assert_ok(await weft_chan_recv(self->chan, &number));
    assert_int_equal(weft_now(), 1);
    assert_ok(await weft_event_wait(&self->event));
    assert_int_equal(weft_now(), 2);
    assert_ok(await weft_waker_wait(&self->waker));
    assert_int_equal(weft_now(), 3);
    assert_ok(await weft_shared_chan_recv(self->shared, &number));
    assert_int_equal(weft_now(), 4);
    assert_int_equal(await weft_with_token(self->token, weft_sleep(WEFT_FOREVER)), -ECANCELED);
    assert_int_equal(weft_now(), 5);
}

static async void do_the_waking(meeting *self) {
    int number = 7;
    await weft_sleep(1);
    assert_ok(await weft_chan_send(self->chan, &number));
    await weft_sleep(1);
    weft_event_set(&self->event);
    await weft_sleep(1);
    weft_waker_set(&self->waker);
    await weft_sleep(1);
    assert_ok(await weft_shared_chan_send(self->shared, &number));
    await weft_sleep(1);
    weft_token_cancel(self->token);
}

static void hosts_wake_each_other_through_memory(void) {
    meeting self = {.chan = weft_chan_new(sizeof(int), 0),
                    .shared = weft_shared_chan_new(sizeof(int), 1),
                    .token = weft_token_new()};
    weft_sim_spawn(sim, "a", be_woken(&self));
    assert_ok(ON(weft_sim_seed(sim) % 4 ? "b" : "a", do_the_waking(&self)));
    weft_chan_free(self.chan);
    weft_shared_chan_free(self.shared);
    weft_token_free(self.token);
}

static long tell_if_inside(void *argument) {
    return weft_sim_current() == argument ? 7 : -EPERM;
}

static async void run_jobs(void) {
    assert_int_equal(await weft_blocking(tell_if_inside, sim), 7);
    weft_pool *pool = weft_pool_new(NULL);
    assert_int_equal(await weft_pool_run(pool, tell_if_inside, sim), 7);
    weft_pool_free(pool);
}

static void blocking_jobs_run_inline(void) {
    assert_ok(ON("a", run_jobs()));
    assert_null(weft_sim_current());
}

static async void look_names_up(void) {
    weft_address found[2];
    char name[WEFT_HOST_NAME_SIZE];
    assert_int_equal(await weft_resolve(found, 2, "DB.Example.:5", NULL), 1);
    assert_address(found, "10.0.0.1:5");
    assert_ok(await weft_resolve_reverse(name, found, NULL));
    assert_string_equal(name, "db.example");
    assert_int_equal(await weft_resolve(found, 2, "other.example:5", NULL), -ENXIO);
    found[0] = address_from("10.0.0.9:5");
    assert_int_equal(await weft_resolve_reverse(name, found, NULL), -ENXIO);
    found[0] = address_from("127.0.0.1:5");
    assert_ok(await weft_resolve_reverse(name, found, NULL));
    assert_string_equal(name, "localhost");
}

static void names_lead_to_hosts_and_back(void) {
    weft_sim_set_disk(sim, "db.EXAMPLE", NULL);
    assert_ok(ON("a", look_names_up()));
}

static async ssize_t write_next_letter(void *inner, const void *bytes, size_t size) {
    char letter = (char)(*(const char *)bytes + 1);
    return await weft_write_some(inner, &letter, size > 0);
}

static void close_inner(void *inner) {
    weft_close(inner);
}

static void custom_stream_works_on_a_simulated_one(void) {
    static const weft_stream_methods methods = {.write = write_next_letter, .close = close_inner};
    line self = open_line(NULL);
    self.client = weft_stream_new(&methods, self.client);
    assert_ok(ON("client", put(self.client, "HAL")));
    assert_ok(ON("server", expect(self.server, "IBM")));
    close_line(&self);
}

static async int yield_twice(void) {
    await weft_yield();
    await weft_yield();
    return 7;
}

static async void nest(weft_stream *stream) {
    int64_t start = weft_now();
    assert_ok(weft_run(weft_sleep(WEFT_SEC(3600))));
    assert_int_equal(weft_now(), start);
    assert_int_equal(weft_run(expect_end(stream)), -ENOTSUP);
    weft_coroutine *coroutine = weft_coroutine_new(0, yield_twice());
    while (!weft_coroutine_done(coroutine))
        weft_coroutine_resume(coroutine);
    assert_int_equal(weft_coroutine_result(coroutine), 7);
    weft_coroutine_free(coroutine);
    assert_ok(await expect(stream, "x"));
}

static void loops_and_coroutines_nest_inside_a_host(void) {
    line self = open_line(NULL);
    assert_ok(ON("client", put(self.client, "x")));
    assert_ok(ON("server", nest(self.server)));
    close_line(&self);
}

static async void close_full_pipe_and_cancel(weft_stream **reader) {
    weft_stream *writer;
    assert_ok(weft_pipe(reader, &writer));
    assert_ok(weft_append(writer, "too long", 8));
    weft_close(writer);
    weft_loop_cancel(weft_loop_current());
}

static void lingering_close_outlasts_a_cancel_of_its_loop(void) {
    start_over((weft_sim_options){.socket_buffer = 4});
    weft_stream *reader;
    assert_ok(ON("a", close_full_pipe_and_cancel(&reader)));
    pass_time(WEFT_SEC(60));
    assert_ok(ON("a", expect(reader, "too long")));
    weft_close(reader);
}

int test_hosts(void) {
    const struct CMUnitTest tests[] = {
        SIM_TEST(spawn_after_a_stop_waits_for_the_stopped),
        SIM_TEST(signal_reaches_its_host_and_not_the_process),
        SIM_TEST(stop_ends_the_whole_loop_and_waits_for_lingering_output),
        SIM_TEST(host_that_cancelled_its_loop_runs_later_tasks_afresh),
        SIM_TEST(spawn_in_the_cleanup_of_a_crash_is_not_seen),
        SIM_TEST(stop_waits_for_cleanup_which_takes_effect),
        SIM_TEST(crash_by_another_host_ends_tasks_at_once_in_no_time),
        SIM_TEST(host_can_crash_itself),
        SIM_TEST(task_that_had_not_started_still_cleans_up),
        SIM_TEST(host_can_restart_itself),
        SIM_TEST(hosts_wake_each_other_through_memory),
        SIM_TEST(blocking_jobs_run_inline),
        SIM_TEST(names_lead_to_hosts_and_back),
        SIM_TEST(custom_stream_works_on_a_simulated_one),
        SIM_TEST(loops_and_coroutines_nest_inside_a_host),
        SIM_TEST(lingering_close_outlasts_a_cancel_of_its_loop),
    };
    return cmocka_run_group_tests_name("hosts", tests, NULL, NULL);
}
