/* Misuse stops the program and names the function. weftc would refuse much of this file. */
#include "support/child.h"
#include "support/test.h"

/* Defines a function that commits a misuse, and a test that it stops with `message`. */
#define MISUSE(test, message)                                                                      \
    static void commit_##test(void);                                                               \
    static void test(void) {                                                                       \
        assert_stops(commit_##test, message);                                                      \
    }                                                                                              \
    static void commit_##test(void)

typedef void action(void);

WEFT_FRAME(void, in_task) {
    action *act;
};

static async void in_task(action *act) {
    WEFT_START(in_task, act);
}

WEFT_BEGIN(in_task, f)
    f->act();
WEFT_END

WEFT_FRAME(int, nap) {
    int64_t duration;
};

static async int nap(int64_t duration) {
    return WEFT_START(nap, duration);
}

WEFT_BEGIN(nap, f)
    WEFT_AWAIT(weft_sleep(f->duration));
WEFT_END

MISUSE(call_outside_a_task, "nap: is async, but was called outside a task: use weft_run") {
    nap(1);
}

MISUSE(call_after_a_run, "weft_wait: is async, but was called outside a task: use weft_run") {
    weft_run(nap(1));
    weft_wait(1);
}

static void nap_without_await(void) {
    nap(1);
}

MISUSE(unclaimed_suspension_at_the_end, "nap: suspended, but no await claimed it before in_task") {
    weft_run(in_task(nap_without_await));
}

static void wait_then_nap(void) {
    weft_wait(1);
    nap(1);
}

MISUSE(unclaimed_suspension_before_another_call,
       "weft_wait: suspended, but no await claimed it before nap") {
    weft_run(in_task(wait_then_nap));
}

static int plain(void) {
    return 0;
}

MISUSE(capture_of_no_call, "plain(): was to be captured, but it called no async function") {
    weft_run(plain());
}

MISUSE(capture_of_two_calls, "nap: is a second async call in the capture of weft_yield") {
    weft_run(nap(weft_yield()));
}

MISUSE(capture_begun_after_the_call,
       "nap: was captured, but more than the call is written in its capture") {
    weft_run((nap(1), weft_run(weft_yield())));
}

WEFT_FRAME(void, chooser) {
    int choice;
};

static async void chooser(int choice) {
    WEFT_START(chooser, choice);
}

WEFT_BEGIN(chooser, f)
    switch (f->choice) {
    case -1:
        WEFT_AWAIT(weft_yield());
    }
WEFT_END

MISUSE(await_in_a_switch, "chooser: WEFT_AWAIT cannot stand inside a switch: use if and else") {
    weft_run(chooser(-1));
}

static void run_own_loop(void) {
    weft_loop_run(weft_loop_current());
}

MISUSE(loop_run_from_its_own_task, "weft_loop_run: was called from inside the same loop") {
    weft_run(in_task(run_own_loop));
}

static void free_own_loop(void) {
    weft_loop_free(weft_loop_current());
}

MISUSE(loop_freed_from_its_own_task, "weft_loop_free: was called from inside the same loop") {
    weft_run(in_task(free_own_loop));
}

static weft_group outer;
static weft_group inner;

MISUSE(group_begun_outside_a_task, "weft_group_begin: was called outside a task") {
    weft_group_begin(&outer);
}

MISUSE(spawn_into_no_group, "weft_spawn: the group has not begun, or has ended") {
    weft_spawn(&outer, nap(1));
}

MISUSE(join_of_no_group, "weft_join: the group has not begun, or has ended") {
    weft_run(weft_join(&outer));
}

static void cancel_of_no_group_does_nothing(void) {
    weft_group group = {0};
    weft_group_cancel(&group);
    assert_memory_equal(&group, &(weft_group){0}, sizeof group);
}

static void begin_outer(void) {
    weft_group_begin(&outer);
}

static void spawn_begin_outer(void) {
    weft_loop_spawn(weft_loop_current(), in_task(begin_outer));
}

MISUSE(task_ends_with_a_group_open, "in_task: ended its task with a scope or group still open") {
    weft_run(in_task(spawn_begin_outer));
}

static void end_outer_first(void) {
    weft_group_begin(&outer);
    weft_group_begin(&inner);
    weft_group_end(&outer);
}

MISUSE(groups_ended_out_of_order,
       "weft_group_end: a task must end its own scopes and groups, last begun first") {
    weft_run(in_task(end_outer_first));
}

WEFT_FRAME(void, forgetful) {
    bool in_cleanup;
    weft_group group;
};

static async void forgetful(bool in_cleanup) {
    WEFT_START(forgetful, in_cleanup);
}

WEFT_BEGIN(forgetful, f)
    if (!f->in_cleanup)
        weft_group_begin(&f->group);
    WEFT_CLEANUP
    if (f->in_cleanup)
        weft_group_begin(&f->group);
WEFT_END

MISUSE(frame_ends_with_its_group_open,
       "forgetful: returned without ending a scope or group in its frame") {
    weft_run(forgetful(false));
}

MISUSE(cleanup_leaves_a_group_open, "WEFT_CLEANUP: began a scope or group and did not end it") {
    weft_run(forgetful(true));
}

WEFT_FRAME(void, wait_behind_a_shield) {
    weft_scope shield;
    weft_event never;
};

static async void wait_behind_a_shield(void) {
    WEFT_START(wait_behind_a_shield);
}

WEFT_BEGIN(wait_behind_a_shield, f)
    weft_shield_begin(&f->shield, WEFT_FOREVER);
    WEFT_AWAIT(weft_event_wait(&f->never));
WEFT_END

MISUSE(deadlock_that_no_cancel_ends,
       "weft_run: a cancelled task waits for something that cannot happen") {
    weft_run(wait_behind_a_shield());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(call_outside_a_task),
        PLAIN_TEST(call_after_a_run),
        PLAIN_TEST(unclaimed_suspension_at_the_end),
        PLAIN_TEST(unclaimed_suspension_before_another_call),
        PLAIN_TEST(capture_of_no_call),
        PLAIN_TEST(capture_of_two_calls),
        PLAIN_TEST(capture_begun_after_the_call),
        PLAIN_TEST(await_in_a_switch),
        PLAIN_TEST(loop_run_from_its_own_task),
        PLAIN_TEST(loop_freed_from_its_own_task),
        PLAIN_TEST(group_begun_outside_a_task),
        PLAIN_TEST(spawn_into_no_group),
        PLAIN_TEST(join_of_no_group),
        PLAIN_TEST(cancel_of_no_group_does_nothing),
        PLAIN_TEST(task_ends_with_a_group_open),
        PLAIN_TEST(groups_ended_out_of_order),
        PLAIN_TEST(frame_ends_with_its_group_open),
        PLAIN_TEST(cleanup_leaves_a_group_open),
        PLAIN_TEST(deadlock_that_no_cancel_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
