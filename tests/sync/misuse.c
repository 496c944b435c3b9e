/* Misuse that no result can report stops the program and names the function. */
#include "support/child.h"
#include "support/test.h"

/* Defines a task that commits a misuse, and a test that it stops with `message`. */
#define MISUSE(test, message)                                                                      \
    static async void commit_##test(void);                                                         \
    static void run_##test(void) {                                                                 \
        weft_run(commit_##test());                                                                 \
    }                                                                                              \
    static void test(void) {                                                                       \
        assert_stops(run_##test, message);                                                         \
    }                                                                                              \
    static async void commit_##test(void)

#define OUT_OF_ORDER ": a task must end its own scopes and groups, last begun first"
#define FROM_INSIDE ": was called by one of the tasks that it has to wait for"
#define STILL_LOCKED ": ended its task with a mutex still locked"
#define HAS_WAITERS "weft_chan_free: a task is waiting on the channel: join its users first"

static weft_scope outer;
static weft_scope inner;
static weft_group declared;
static weft_mutex mutex;
static weft_generator *generator;
static weft_coroutine *coroutine;
static int item;

static void begin_a_deadline(void) {
    weft_deadline_begin(&outer, 1);
}

static void make_a_group(void) {
    weft_group_new();
}

static void scopes_and_owned_groups_need_a_task(void) {
    assert_stops(begin_a_deadline, "weft_deadline_begin: was called outside a task");
    assert_stops(make_a_group, "weft_group_new: was called outside a task");
}

MISUSE(scopes_ended_out_of_order, "weft_scope_end" OUT_OF_ORDER) {
    weft_scope_begin(&outer);
    weft_shield_begin(&inner, 1);
    weft_scope_end(&outer);
}

MISUSE(scope_ended_before_its_group, "weft_scope_end" OUT_OF_ORDER) {
    weft_scope_begin(&outer);
    weft_group_begin(&declared);
    weft_scope_end(&outer);
}

MISUSE(group_ended_before_its_scope, "weft_group_end" OUT_OF_ORDER) {
    WEFT_GROUP(group);
    weft_scope_begin(&inner);
}

static async void end_outer(void) {
    weft_scope_end(&outer);
}

MISUSE(scope_ended_by_another_task, "weft_scope_end" OUT_OF_ORDER) {
    weft_scope_begin(&outer);
    WEFT_GROUP(group);
    weft_spawn(&group, end_outer());
}

MISUSE(scope_begun_twice, "weft_deadline_begin: it has begun already, and has not ended") {
    weft_deadline_begin(&outer, 1);
    weft_deadline_begin(&outer, 1);
}

MISUSE(group_begun_twice, "weft_group_begin: it has begun already, and has not ended") {
    weft_group_begin(&declared);
    weft_group_begin(&declared);
}

static async void leave_a_scope_open(void) {
    weft_scope_begin(&inner);
}

MISUSE(timed_call_leaves_a_scope_open, "weft_timeout" OUT_OF_ORDER) {
    await weft_timeout(1, leave_a_scope_open());
}

MISUSE(task_ends_with_a_scope_open,
       "leave_a_scope_open: ended its task with a scope or group still open") {
    WEFT_GROUP(group);
    weft_spawn(&group, leave_a_scope_open());
}

MISUSE(deadline_given_to_a_shield,
       "weft_deadline_reset: a shield has no deadline: put one inside it") {
    WEFT_SHIELD(shield, 1);
    weft_deadline_reset(&shield, 1);
}

static async void keep_the_mutex(void) {
    weft_mutex_try_lock(&mutex);
}

MISUSE(task_ends_with_a_mutex_locked, "keep_the_mutex" STILL_LOCKED) {
    WEFT_GROUP(group);
    weft_spawn(&group, keep_the_mutex());
}

MISUSE(call_of_a_race_ends_with_a_mutex_locked, "weft_race_call" STILL_LOCKED) {
    await weft_race(NULL, weft_mutex_lock(&mutex), weft_sleep(1));
}

static async void free_once_waited_on(weft_chan *chan) {
    weft_chan_free(chan);
}

static weft_chan *doomed_channel(void) {
    weft_chan *chan = weft_chan_new(sizeof item, 0);
    weft_loop_spawn(weft_loop_current(), free_once_waited_on(chan));
    return chan;
}

MISUSE(channel_freed_under_a_sender, HAS_WAITERS) {
    await weft_chan_send(doomed_channel(), &item);
}

MISUSE(channel_freed_under_a_receiver, HAS_WAITERS) {
    await weft_chan_recv(doomed_channel(), &item);
}

MISUSE(channel_freed_under_a_select, HAS_WAITERS) {
    size_t chosen;
    weft_arm arm = weft_on_recv(doomed_channel(), &item);
    await weft_select(&chosen, &arm, 1);
}

static async void free_from_a_subgroup(weft_group *owned) {
    WEFT_GROUP(group);
    weft_spawn(&group, weft_group_free(owned));
}

MISUSE(group_freed_from_inside, "weft_group_free" FROM_INSIDE) {
    weft_group *owned = weft_group_new();
    weft_spawn(owned, free_from_a_subgroup(owned));
    await weft_join(owned);
}

MISUSE(group_ended_from_inside, "weft_group_end" FROM_INSIDE) {
    WEFT_GROUP(group);
    weft_spawn(&group, weft_group_end(&group));
    await weft_join(&group);
}

MISUSE(declared_group_freed, "weft_group_free: the group is not from weft_group_new") {
    WEFT_GROUP(group);
    await weft_group_free(&group);
}

MISUSE(owned_group_ended, "weft_group_end: the group is from weft_group_new: free it instead") {
    await weft_group_end(weft_group_new());
}

MISUSE(try_spawn_into_no_group, "weft_try_spawn: the group has not begun, or has ended") {
    weft_try_spawn(&declared, weft_yield());
}

MISUSE(spawn_into_with_no_group, "weft_spawn_into: the group has not begun, or has ended") {
    weft_spawn_into(&declared, &item, weft_yield());
}

static async void free_own_generator(void) {
    await weft_generator_free(generator);
}

MISUSE(generator_freed_from_inside, "weft_generator_free" FROM_INSIDE) {
    generator = weft_generator_new(sizeof item, free_own_generator());
    await weft_generator_next(generator, &item);
}

static async void free_own_coroutine(void) {
    weft_coroutine_free(coroutine);
}

MISUSE(coroutine_freed_from_inside,
       "weft_coroutine_free: was called from inside the same coroutine") {
    coroutine = weft_coroutine_new(0, free_own_coroutine());
    weft_coroutine_resume(coroutine);
}

static async void step_own_coroutine(void) {
    weft_coroutine_next(coroutine, &item);
}

MISUSE(coroutine_stepped_from_inside,
       "weft_coroutine_next: was called from inside the same coroutine") {
    coroutine = weft_coroutine_new(sizeof item, step_own_coroutine());
    weft_coroutine_resume(coroutine);
}

static async void wait_behind_a_shield(void) {
    weft_event never = {0};
    WEFT_SHIELD(shield, WEFT_FOREVER);
    await weft_event_wait(&never);
}

MISUSE(coroutine_that_no_cancel_ends,
       "weft_coroutine_free: a cancelled task waits for something that cannot happen") {
    weft_coroutine_free(weft_coroutine_new(0, wait_behind_a_shield()));
}

static async void begin_and_return(void) {
    weft_scope scope = {0};
    weft_deadline_begin(&scope, 9);
    await weft_yield();
}

MISUSE(local_scope_left_open,
       "begin_and_return: returned without ending a scope or group in its frame") {
    await begin_and_return();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(scopes_and_owned_groups_need_a_task),
        PLAIN_TEST(scopes_ended_out_of_order),
        PLAIN_TEST(scope_ended_before_its_group),
        PLAIN_TEST(group_ended_before_its_scope),
        PLAIN_TEST(scope_ended_by_another_task),
        PLAIN_TEST(scope_begun_twice),
        PLAIN_TEST(group_begun_twice),
        PLAIN_TEST(timed_call_leaves_a_scope_open),
        PLAIN_TEST(task_ends_with_a_scope_open),
        PLAIN_TEST(deadline_given_to_a_shield),
        PLAIN_TEST(task_ends_with_a_mutex_locked),
        PLAIN_TEST(call_of_a_race_ends_with_a_mutex_locked),
        PLAIN_TEST(channel_freed_under_a_sender),
        PLAIN_TEST(channel_freed_under_a_receiver),
        PLAIN_TEST(channel_freed_under_a_select),
        PLAIN_TEST(group_freed_from_inside),
        PLAIN_TEST(group_ended_from_inside),
        PLAIN_TEST(declared_group_freed),
        PLAIN_TEST(owned_group_ended),
        PLAIN_TEST(try_spawn_into_no_group),
        PLAIN_TEST(spawn_into_with_no_group),
        PLAIN_TEST(generator_freed_from_inside),
        PLAIN_TEST(coroutine_freed_from_inside),
        PLAIN_TEST(coroutine_stepped_from_inside),
        PLAIN_TEST(coroutine_that_no_cancel_ends),
        PLAIN_TEST(local_scope_left_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
