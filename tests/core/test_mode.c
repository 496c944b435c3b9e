/*
 * The loop's options for users' tests: a virtual clock and a seeded order. The port's clock is
 * virtual here too, so `elapsed` outside a loop shows whether the loop really waited.
 */
#include "support/test.h"

#include <stdio.h>

static const weft_loop_options virtual_time = {.virtual_clock = true};
static const int64_t hour = WEFT_SEC(3600);

static async int time_out_after_an_hour(void) {
    assert_int_equal(weft_now(), 0);
    spend_time(5);
    await weft_yield();
    assert_int_equal(weft_now(), 0);
    int error = await weft_timeout(hour, weft_wait(1));
    assert_int_equal(weft_now(), hour);
    return error;
}

static void hour_passes_without_any_waiting(void) {
    assert_int_equal(weft_run_with(&virtual_time, time_out_after_an_hour()), -ETIMEDOUT);
    assert_int_equal(idle_count(), 0);
    assert_int_equal(elapsed(), 5);
}

static async void stay_ready_beside_a_timer(void) {
    WEFT_DEADLINE(deadline, 1);
    for (int i = 0; i < 2000; i++)
        assert_int_equal(await weft_yield(), 0);
    assert_int_equal(await weft_wait(1), -ECANCELED);
}

static void time_stands_still_while_a_task_is_ready(void) {
    assert_int_equal(weft_run_with(&virtual_time, stay_ready_beside_a_timer()), 0);
}

static async void use_every_kind_of_timer(void) {
    size_t chosen;
    weft_arm arm = weft_on_deadline(hour);
    await weft_select(&chosen, &arm, 1);
    WEFT_DEADLINE(deadline, hour);
    WEFT_SHIELD(shield, hour);
    defer await weft_wait(1);
    await weft_wait(1);
}

static void deadlines_and_graces_go_by_the_virtual_clock(void) {
    weft_loop *loop = weft_loop_new(&virtual_time);
    weft_loop_spawn(loop, use_every_kind_of_timer());
    weft_loop_run_ready(loop);
    assert_int_equal(weft_loop_now(loop), 0);
    assert_int_equal(weft_loop_run(loop), 0);
    assert_int_equal(weft_loop_now(loop), 3 * hour + WEFT_SEC(5));
    weft_loop_free(loop);
    assert_int_equal(elapsed(), 0);
}

static void loop_without_a_virtual_clock_tells_the_real_time(void) {
    weft_loop *loop = weft_loop_new(NULL);
    assert_int_equal(weft_loop_now(loop), weft_now());
    weft_loop_free(loop);
}

static void endless_sleep_is_a_deadlock(void) {
    assert_int_equal(weft_run_with(&virtual_time, weft_sleep(WEFT_FOREVER)), -EDEADLK);
}

static async int drive_a_coroutine(void) {
    weft_event never = {0};
    weft_coroutine *coroutine = weft_coroutine_new(0, weft_timeout(hour, weft_event_wait(&never)));
    defer weft_coroutine_free(coroutine);
    assert_true(weft_coroutine_resume(coroutine));
    await weft_sleep(hour - 1);
    assert_true(weft_coroutine_resume(coroutine));
    await weft_sleep(1);
    assert_false(weft_coroutine_resume(coroutine));
    return (int)weft_coroutine_result(coroutine);
}

static void coroutine_keeps_the_time_of_its_driver(void) {
    assert_int_equal(weft_run_with(&virtual_time, drive_a_coroutine()), -ETIMEDOUT);
}

static async void echo_a_byte(weft_listener *listener) {
    weft_stream *peer;
    char byte;
    assert_int_equal(await weft_accept(listener, &peer), 0);
    defer weft_close(peer);
    while (await weft_read(peer, &byte, 1) == 1)
        await weft_write(peer, &byte, 1);
}

static async void talk_then_idle(void) {
    weft_listener *listener;
    weft_stream *stream;
    char address[32];
    char byte = 0;
    assert_int_equal(await weft_listen(&listener, "127.0.0.1:0", NULL), 0);
    defer weft_listener_close(listener);
    snprintf(address, sizeof address, "127.0.0.1:%d", weft_listener_port(listener));
    WEFT_GROUP(group);
    weft_spawn(&group, echo_a_byte(listener));
    assert_int_equal(await weft_timeout(1, weft_connect(&stream, address, NULL)), 0);
    defer weft_close(stream);
    for (int i = 0; i < 10; i++) {
        assert_int_equal(await weft_write(stream, &byte, 1), 0);
        assert_int_equal(await weft_timeout(1, weft_read(stream, &byte, 1)), 1);
    }
    assert_int_equal(weft_now(), 0);
    assert_int_equal(await weft_timeout(hour, weft_read(stream, &byte, 1)), -ETIMEDOUT);
    assert_int_equal(weft_now(), hour);
}

static void clock_jumps_only_when_no_io_is_ready(void) {
    assert_int_equal(weft_run_with(&virtual_time, talk_then_idle()), 0);
}

static async void chatter(const char *name) {
    weft_arm arms[] = {weft_on_deadline(0), weft_on_deadline(0)};
    for (int i = 0; i < 10; i++) {
        size_t chosen;
        await weft_select(&chosen, arms, 2);
        note(name);
        await weft_sleep((int64_t)chosen);
    }
}

static async int chatter_together(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, chatter("a"));
    weft_spawn(&group, chatter("b"));
    weft_spawn(&group, chatter("c"));
    return await weft_join(&group);
}

static const char *chatter_with(uint64_t seed) {
    weft_loop_options options = {.seed = seed, .virtual_clock = true};
    clear_trace();
    assert_int_equal(weft_run_with(&options, chatter_together()), 0);
    return trace();
}

static void seed_alone_decides_the_order(void) {
    for (uint64_t seed = 1; seed < 20; seed++) {
        char first[128];
        snprintf(first, sizeof first, "%s", chatter_with(seed));
        assert_string_not_equal(chatter_with(seed + 1), first);
        assert_string_equal(chatter_with(seed), first);
    }
}

static async void append_digit(int *number, int digit) {
    *number = *number * 4 + digit;
}

/* Gives the order in which four tasks ran, as the digits of a number in base four. */
static async int order_of_four_tasks(void) {
    int order = 0;
    WEFT_GROUP(group);
    for (int digit = 0; digit < 4; digit++)
        weft_spawn(&group, append_digit(&order, digit));
    await weft_join(&group);
    return order;
}

static void small_seeds_reach_every_order_of_four_tasks(void) {
    bool seen[256] = {false};
    int orders = 0;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        weft_loop_options options = {.seed = seed};
        int order = weft_run_with(&options, order_of_four_tasks());
        assert_in_range(order, 0, 255);
        orders += !seen[order];
        seen[order] = true;
    }
    assert_int_equal(orders, 4 * 3 * 2);
}

static void without_a_seed_tasks_keep_their_order(void) {
    assert_int_equal(weft_run_with(&virtual_time, order_of_four_tasks()), 1 * 16 + 2 * 4 + 3);
    assert_int_equal(weft_run_with(NULL, order_of_four_tasks()), 1 * 16 + 2 * 4 + 3);
}

static async void count_turns(int *turns) {
    for (int i = 0; i < 3; i++) {
        await weft_yield();
        ++*turns;
    }
}

static async int turns_of_a_crowd(int size) {
    int turns = 0;
    WEFT_GROUP(group);
    for (int i = 0; i < size; i++)
        weft_spawn(&group, count_turns(&turns));
    await weft_join(&group);
    return turns;
}

static void shuffling_a_long_queue_loses_no_task(void) {
    weft_loop_options options = {.seed = UINT64_MAX};
    assert_int_equal(weft_run_with(&options, turns_of_a_crowd(1000)), 3000);
}

static async void add_across_an_await(int *total, weft_event *set) {
    int before = *total;
    await weft_event_wait(set);
    *total = before + 1;
}

static async int add_twice(void) {
    int total = 0;
    weft_event set = {0};
    weft_event_set(&set);
    WEFT_GROUP(group);
    weft_spawn(&group, add_across_an_await(&total, &set));
    weft_spawn(&group, add_across_an_await(&total, &set));
    await weft_join(&group);
    return total;
}

static void some_seed_switches_tasks_at_an_await_that_need_not_wait(void) {
    int lost = 0;
    for (uint64_t seed = 1; seed <= 100; seed++)
        lost += weft_run_with(&(weft_loop_options){.seed = seed}, add_twice()) == 1;
    assert_in_range(lost, 1, 99);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(hour_passes_without_any_waiting),
        PLAIN_TEST(time_stands_still_while_a_task_is_ready),
        PLAIN_TEST(deadlines_and_graces_go_by_the_virtual_clock),
        PLAIN_TEST(loop_without_a_virtual_clock_tells_the_real_time),
        PLAIN_TEST(endless_sleep_is_a_deadlock),
        PLAIN_TEST(coroutine_keeps_the_time_of_its_driver),
        PLAIN_TEST(clock_jumps_only_when_no_io_is_ready),
        PLAIN_TEST(seed_alone_decides_the_order),
        PLAIN_TEST(small_seeds_reach_every_order_of_four_tasks),
        PLAIN_TEST(without_a_seed_tasks_keep_their_order),
        PLAIN_TEST(shuffling_a_long_queue_loses_no_task),
        PLAIN_TEST(some_seed_switches_tasks_at_an_await_that_need_not_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
