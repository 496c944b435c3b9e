/* Listeners as arms of a select, and the passing errors of those and of clones. */
#include "faults.h"
#include "net.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct selecting {
    int result;
    size_t chosen;
    weft_stream *stream;
} selecting;

static async void select_into(selecting *outcome, weft_listener *listener, weft_event *rival) {
    *outcome = (selecting){.result = PENDING};
    weft_arm arms[] = {weft_on_accept(listener, &outcome->stream), weft_on_event(rival)};
    outcome->result = await weft_select(&outcome->chosen, arms, COUNT(arms));
}

static void expect_accepted(const selecting *outcome) {
    assert_int_equal(outcome->result, 0);
    assert_int_equal(outcome->chosen, 0);
    assert_non_null(outcome->stream);
    weft_close(outcome->stream);
}

static async void arm_is_chosen_only_with_a_connection(void) {
    server host;
    await open_server(&host, LOCAL, NULL);
    defer weft_listener_close(host.listener);
    weft_stream *stream = NULL;
    size_t chosen;
    weft_arm arms[] = {weft_on_accept(NULL, &stream), weft_on_accept(host.listener, &stream),
                       weft_on_default()};
    assert_int_equal(await weft_select(&chosen, arms, COUNT(arms)), 0);
    assert_int_equal(chosen, 2);
    assert_null(stream);
    sys.close(dial(&host));
    assert_int_equal(await weft_select(&chosen, arms, COUNT(arms)), 0);
    assert_int_equal(chosen, 1);
    weft_close(stream);
}

static async void select_takes_one_connection_of_two_that_come_together(void) {
    server hosts[2];
    await open_server(&hosts[0], LOCAL, NULL);
    defer weft_listener_close(hosts[0].listener);
    await open_server(&hosts[1], "unix:other", NULL);
    defer weft_listener_close(hosts[1].listener);
    weft_stream *streams[2] = {NULL};
    weft_arm arms[] = {weft_on_accept(hosts[0].listener, &streams[0]),
                       weft_on_accept(hosts[1].listener, &streams[1])};
    size_t chosen;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, weft_select(&chosen, arms, COUNT(arms)));
    await poll_once();
    sys.close(dial(&hosts[0]));
    sys.close(dial(&hosts[1]));
    assert_int_equal(await weft_join(&tasks), 0);
    assert_null(streams[!chosen]);

    size_t first = chosen;
    assert_int_equal(await weft_select(&chosen, arms, COUNT(arms)), 0);
    assert_int_equal(chosen, !first);
    weft_close(streams[0]);
    weft_close(streams[1]);
}

/* In eight rounds the rival is a cancel, and in the next eight another arm. */
static async void arm_loses_no_connection_at_a_tie(void) {
    server host;
    await open_server(&host, LOCAL, NULL);
    defer weft_listener_close(host.listener);
    int outcomes[3] = {0};
    for (int tie = 0; tie < tie_count(); tie++) {
        weft_event rival = {0};
        selecting got;
        WEFT_GROUP(tasks);
        weft_spawn(&tasks, select_into(&got, host.listener, &rival));
        await let_start(tie);
        int client = dial(&host);
        defer sys.close(client);
        assert_int_equal(sys.write(client, &tie, sizeof tie), sizeof tie);
        if (tie / 8 % 2 && tie % 2)
            await poll_once();
        if (tie / 8 % 2)
            weft_event_set(&rival);
        await cancel_at_step(&tasks, tie);

        outcomes[got.chosen]++;
        assert_int_equal(got.result, got.chosen == 2 ? -ECANCELED : 0);
        assert_int_equal(got.stream != NULL, got.chosen == 0);
        if (!got.stream)
            assert_int_equal(
                await weft_timeout(WEFT_SEC(30), weft_accept(host.listener, &got.stream)), 0);
        int number;
        assert_int_equal(sys.read(weft_stream_fd(got.stream), &number, sizeof number),
                         sizeof number);
        assert_int_equal(number, tie);
        weft_close(got.stream);
    }
    for (size_t i = 0; i < COUNT(outcomes); i++)
        assert_true(outcomes[i] > 0);
}

static async void arms_and_a_task_each_get_one_connection(void) {
    server host;
    await open_server(&host, LOCAL, NULL);
    defer weft_listener_close(host.listener);
    selecting selects[2];
    accepting task;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, select_into(&selects[0], host.listener, NULL));
    weft_spawn(&tasks, accept_into(&task, host.listener));
    weft_spawn(&tasks, select_into(&selects[1], host.listener, NULL));
    for (int i = 0; i < 3; i++) {
        await poll_once();
        sys.close(dial(&host));
    }
    await weft_join(&tasks);
    expect_accepted(&selects[0]);
    expect_accepted(&selects[1]);
    assert_int_equal(task.result, 0);
    weft_close(task.stream);
}

static async void close_chooses_an_arm_that_waits_or_pauses(void) {
    for (int pauses = 0; pauses < 2; pauses++) {
        server host;
        await open_server(&host, LOCAL, NULL);
        faults = (fault_plan){.accept_failures = pauses ? INT_MAX : 0, .accept_error = EMFILE};
        selecting got[2];
        WEFT_GROUP(tasks);
        for (int i = 0; i < 2; i++)
            weft_spawn(&tasks, select_into(&got[i], host.listener, NULL));
        await poll_once();
        weft_listener_close(host.listener);
        await weft_join(&tasks);
        for (int i = 0; i < 2; i++) {
            assert_int_equal(got[i].result, -EBADF);
            assert_int_equal(got[i].chosen, 0);
        }
    }
    faults = (fault_plan){0};
}

static async void arm_and_clone_ride_out_passing_errors(void) {
    static const int errors[] = {ECONNABORTED, EHOSTDOWN, EHOSTUNREACH, EINTR,      EMFILE,
                                 ENETDOWN,     ENFILE,    ENETUNREACH,  ENOBUFS,    ENOMEM,
                                 ENONET,       EPROTO,    ENOPROTOOPT,  EOPNOTSUPP, ETIMEDOUT};
    server host;
    await open_server(&host, LOCAL, NULL);
    defer weft_listener_close(host.listener);
    weft_listener *clone;
    assert_int_equal(weft_listener_clone(&clone, host.listener), 0);
    defer weft_listener_close(clone);
    for (size_t i = 0; i < 2 * COUNT(errors); i++) {
        sys.close(dial(&host));
        faults = (fault_plan){.accept_failures = 2, .accept_error = errors[i / 2]};
        selecting got = {0};
        if (i % 2)
            got.result = await weft_accept(clone, &got.stream);
        else
            await select_into(&got, host.listener, NULL);
        expect_accepted(&got);
        assert_int_equal(faults.accepts, 3);
    }
}

static async void arm_is_chosen_with_a_lasting_error(void) {
    server host;
    await open_server(&host, LOCAL, NULL);
    defer weft_listener_close(host.listener);
    faults = (fault_plan){.accept_failures = 1, .accept_error = EPERM};
    selecting got;
    await select_into(&got, host.listener, NULL);
    assert_int_equal(got.result, -EPERM);
    assert_int_equal(got.chosen, 0);
}

/* It tries at 0, 1, 3, 7, 15, 31, 63 and 127 ms, and then every 100 ms. */
static async void expect_back_off(weft_listener *listener) {
    selecting got;
    faults.accepts = 0;
    assert_int_equal(await weft_timeout(WEFT_SEC(1), select_into(&got, listener, NULL)),
                     -ETIMEDOUT);
    assert_int_equal(faults.accepts, 16);
}

static async void back_off_at_the_limit_and_resume(void) {
    server host;
    await open_server(&host, LOCAL, NULL);
    defer weft_listener_close(host.listener);
    for (int shortage = 0; shortage < 2; shortage++) {
        sys.close(dial(&host));
        limit_descriptors(0);
        await expect_back_off(host.listener);
        selecting got;
        WEFT_GROUP(tasks);
        weft_spawn(&tasks, select_into(&got, host.listener, NULL));
        await weft_yield();
        lift_limit();
        int64_t start = weft_now();
        await weft_join(&tasks);
        assert_int_equal(weft_now() - start, WEFT_MS(100));
        expect_accepted(&got);
    }
}

static const weft_loop_options virtual_time = {.virtual_clock = true};

static void arm_backs_off_at_the_descriptor_limit_and_resumes_unprompted(void **state) {
    (void)state;
    assert_int_equal(weft_run_with(&virtual_time, back_off_at_the_limit_and_resume()), 0);
}

static async void back_off_without_watches(void) {
    server host;
    await open_server(&host, LOCAL, NULL);
    defer weft_listener_close(host.listener);
    faults = (fault_plan){.refuses_watches = true};
    defer faults = (fault_plan){0};
    await expect_back_off(host.listener);
}

/* Only epoll can refuse a watch. */
static void arm_backs_off_while_the_listener_cannot_be_watched(void **state) {
    (void)state;
    char usual[16];
    snprintf(usual, sizeof usual, "%s", getenv("WEFT_BACKEND") ? getenv("WEFT_BACKEND") : "");
    setenv("WEFT_BACKEND", "epoll", 1);
    assert_int_equal(weft_run_with(&virtual_time, back_off_without_watches()), 0);
    setenv("WEFT_BACKEND", usual, 1);
}

static async void give_up_then_wait_for_nothing(weft_listener *listener) {
    selecting got;
    weft_event rival = {0};
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, select_into(&got, listener, &rival));
    await poll_once();
    weft_event_set(&rival);
    await weft_join(&tasks);
    weft_event never = {0};
    await weft_event_wait(&never);
}

/* A watch or a timer that stayed behind would keep the loop running, or try again. */
static void withdrawn_arm_leaves_nothing_pending(void **state) {
    (void)state;
    server host;
    assert_int_equal(weft_run(open_server(&host, LOCAL, NULL)), 0);
    for (int pauses = 0; pauses < 2; pauses++) {
        faults = (fault_plan){.accept_failures = pauses ? INT_MAX : 0, .accept_error = EMFILE};
        weft_loop *loop = weft_loop_new(&virtual_time);
        int64_t start = weft_loop_now(loop);
        weft_loop_spawn(loop, give_up_then_wait_for_nothing(host.listener));
        assert_int_equal(weft_loop_run(loop), -EDEADLK);
        assert_int_equal(weft_loop_now(loop), start);
        weft_loop_free(loop);
    }
    faults = (fault_plan){0};
    weft_listener_close(host.listener);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(arm_is_chosen_only_with_a_connection),
        ASYNC_TEST(select_takes_one_connection_of_two_that_come_together),
        TIE_TEST(arm_loses_no_connection_at_a_tie),
        ASYNC_TEST(arms_and_a_task_each_get_one_connection),
        ASYNC_TEST(close_chooses_an_arm_that_waits_or_pauses),
        REAL_ONLY(SYSTEM_CALLS, ASYNC_TEST(arm_and_clone_ride_out_passing_errors)),
        ASYNC_TEST(arm_is_chosen_with_a_lasting_error),
        REAL_ONLY(KERNEL_OPTIONS,
                  PLAIN_TEST(arm_backs_off_at_the_descriptor_limit_and_resumes_unprompted)),
        REAL_ONLY(SYSTEM_CALLS, PLAIN_TEST(arm_backs_off_while_the_listener_cannot_be_watched)),
        PLAIN_TEST(withdrawn_arm_leaves_nothing_pending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
