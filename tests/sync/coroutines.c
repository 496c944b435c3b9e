/* Coroutines that plain code drives step by step. */
#include "support/test.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Gives the item, or the error. */
static int next(weft_coroutine *coroutine) {
    int item = 0;
    int error = weft_coroutine_next(coroutine, &item);
    return error < 0 ? error : item;
}

/* Runs a coroutine that needs only one step, frees it and gives its result. */
static long finish(weft_coroutine *coroutine) {
    assert_false(weft_coroutine_resume(coroutine));
    long result = weft_coroutine_result(coroutine);
    weft_coroutine_free(coroutine);
    return result;
}

static async long take_steps(const char *name, int count, long result) {
    for (int i = 0; i < count; i++) {
        note(name);
        await weft_yield();
    }
    return result;
}

static void each_yield_ends_a_step(void) {
    weft_coroutine *coroutine = weft_coroutine_new(0, take_steps("step", 2, LONG_MAX));
    assert_trace("");
    assert_true(weft_coroutine_resume(coroutine));
    assert_trace("step");
    assert_true(weft_coroutine_resume(coroutine));
    assert_trace("step step");
    assert_false(weft_coroutine_done(coroutine));
    assert_int_equal(weft_coroutine_result(coroutine), 0);
    assert_false(weft_coroutine_resume(coroutine));
    assert_true(weft_coroutine_done(coroutine));
    assert_int_equal(finish(coroutine), LONG_MAX);
}

static async void step_together(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, take_steps("a", 2, 0));
    weft_spawn(&group, take_steps("b", 1, 0));
    await weft_join(&group);
}

static void step_moves_every_task_of_the_coroutine(void) {
    weft_coroutine *coroutine = weft_coroutine_new(0, step_together());
    while (weft_coroutine_resume(coroutine))
        note("|");
    assert_trace("a b | a |");
    assert_int_equal(finish(coroutine), 0);
}

static async int count(int first, int last) {
    if (first > last)
        return 0;
    int error = await weft_emit(&first);
    return error < 0 ? error : await count(first + 1, last);
}

static async int script(int result) {
    defer note("defer");
    note_result("count", await count(1, 3));
    await weft_yield();
    return result;
}

static void next_gives_items_then_pauses_then_the_end(void) {
    for (int fails = 0; fails < 2; fails++) {
        weft_coroutine *coroutine = weft_coroutine_new(sizeof(int), script(fails ? -EIO : 7));
        assert_int_equal(weft_coroutine_next(coroutine, &(char){0}), -EINVAL);
        assert_int_equal(next(coroutine), 1);
        assert_true(weft_coroutine_resume(coroutine));
        assert_int_equal(next(coroutine), 3);
        assert_int_equal(next(coroutine), -EAGAIN);
        assert_int_equal(next(coroutine), -EPIPE);
        assert_int_equal(next(coroutine), -EPIPE);
        assert_int_equal(finish(coroutine), fails ? -EIO : 7);
    }
}

typedef struct page {
    char text[9001];
} page;

static async void emit_a_page(void) {
    page item;
    memset(&item, 7, sizeof item);
    await weft_emit(&item);
}

static void item_may_be_big_and_odd(void) {
    page pages[2] = {0};
    weft_coroutine *coroutine = weft_coroutine_new(sizeof(page), emit_a_page());
    assert_int_equal(weft_coroutine_next(coroutine, &pages[0]), 0);
    assert_int_equal(pages[0].text[sizeof(page) - 1], 7);
    assert_int_equal(pages[1].text[0], 0);
    finish(coroutine);
}

static async void count_in_two_tasks(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, count(1, 2));
    weft_spawn(&group, count(3, 4));
    await weft_join(&group);
}

static void items_of_several_tasks_come_one_a_step(void) {
    weft_coroutine *coroutine = weft_coroutine_new(sizeof(int), count_in_two_tasks());
    for (int i = 0; i < 4; i++)
        note_result("item", next(coroutine));
    assert_trace("item:1 item:3 item:2 item:4");
    finish(coroutine);
}

static async void double_each(weft_event *go, weft_semaphore *permit, weft_chan *input) {
    note_result("event", await weft_event_wait(go));
    note_result("permit", await weft_semaphore_acquire(permit));
    for (int item; await weft_chan_recv(input, &item) == 0;)
        await weft_emit(&(int){2 * item});
}

static void driver_serves_waits_between_steps(void) {
    weft_event go = {0};
    weft_semaphore permit = {0};
    weft_chan *input = weft_chan_new(sizeof(int), 0);
    weft_coroutine *coroutine = weft_coroutine_new(sizeof(int), double_each(&go, &permit, input));
    assert_int_equal(next(coroutine), -EAGAIN);
    assert_int_equal(next(coroutine), -EAGAIN);
    weft_event_set(&go);
    assert_trace("");
    assert_int_equal(next(coroutine), -EAGAIN);
    weft_semaphore_release(&permit, 1);
    for (int i = 1; i <= 3; i++) {
        assert_int_equal(next(coroutine), -EAGAIN);
        assert_int_equal(weft_chan_try_send(input, &i), 0);
        assert_int_equal(next(coroutine), 2 * i);
    }
    assert_trace("event:ok permit:ok");
    weft_chan_close(input);
    finish(coroutine);
    weft_chan_free(input);
}

static async int acquire_often(int times) {
    weft_semaphore semaphore = {0};
    weft_semaphore_release(&semaphore, (size_t)times);
    while (weft_semaphore_available(&semaphore) > 0)
        await weft_semaphore_acquire(&semaphore);
    return times;
}

static void giving_way_for_fairness_does_not_end_a_step(void) {
    assert_int_equal(finish(weft_coroutine_new(0, acquire_often(10000))), 10000);
}

static async int yield_until_cancelled(void) {
    int steps = 0;
    while (steps < 100 && await weft_yield() == 0)
        steps++;
    return steps;
}

static void deadline_is_looked_at_in_each_step(void) {
    weft_coroutine *coroutine = weft_coroutine_new(0, weft_timeout(25, yield_until_cancelled()));
    while (weft_coroutine_resume(coroutine))
        spend_time(10);
    assert_int_equal(finish(coroutine), 2);
}

static void waits_that_need_a_loop_are_not_supported(void) {
    weft_waker waker = {0};
    assert_int_equal(finish(weft_coroutine_new(0, weft_sleep(1))), -ENOTSUP);
    assert_int_equal(finish(weft_coroutine_new(0, weft_wait(1))), -ENOTSUP);
    assert_int_equal(finish(weft_coroutine_new(0, weft_waker_wait(&waker))), -ENOTSUP);
}

static async void sockets_are_not_supported_even_if_the_driver_has_a_loop(void) {
    weft_listener *listener;
    weft_listener *no_listener;
    weft_stream *stream;
    weft_stream *no_stream;
    char address[32];
    assert_int_equal(await weft_listen(&listener, "127.0.0.1:0", NULL), 0);
    defer weft_listener_close(listener);
    snprintf(address, sizeof address, "127.0.0.1:%d", weft_listener_port(listener));
    assert_int_equal(await weft_connect(&stream, address, NULL), 0);
    defer weft_close(stream);

    char byte = 0;
    weft_coroutine *calls[] = {
        weft_coroutine_new(0, weft_listen(&no_listener, "127.0.0.1:0", NULL)),
        weft_coroutine_new(0, weft_connect(&no_stream, address, NULL)),
        weft_coroutine_new(0, weft_accept(listener, &no_stream)),
        weft_coroutine_new(0, weft_read(stream, &byte, 1)),
        weft_coroutine_new(0, weft_write(stream, &byte, 1)),
    };
    for (size_t i = 0; i < sizeof calls / sizeof calls[0]; i++)
        assert_int_equal(finish(calls[i]), -ENOTSUP);
    assert_int_equal(await weft_write(stream, &byte, 1), 0);
}

static void free_stops_early_and_runs_the_defers_started_or_not(void) {
    weft_coroutine *coroutine = weft_coroutine_new(sizeof(int), script(0));
    assert_int_equal(next(coroutine), 1);
    weft_coroutine_free(coroutine);
    assert_trace("count:cancelled defer");
    clear_trace();
    weft_coroutine_free(weft_coroutine_new(sizeof(int), script(0)));
    weft_coroutine_free(NULL);
    assert_trace("count:cancelled defer");
}

static async void clean_up_slowly(void) {
    weft_event never = {0};
    defer note_result("wait", await weft_event_wait(&never));
    defer note_result("emit", await weft_emit(&(int){1}));
    defer note_result("yield", await weft_yield());
    await weft_event_wait(&never);
}

static void free_gives_cleanup_its_steps_but_waits_out_no_grace(void) {
    weft_coroutine *coroutine = weft_coroutine_new(sizeof(int), clean_up_slowly());
    weft_coroutine_resume(coroutine);
    weft_coroutine_free(coroutine);
    assert_trace("yield:ok emit:cancelled wait:cancelled");
    assert_int_equal(elapsed(), 0);
}

static async void yield_for_ever_in_a_defer(void) {
    defer {
        while (await weft_yield() == 0) {
        }
        note("ended");
    }
}

static void free_ends_cleanup_that_yields_for_ever(void) {
    weft_coroutine_free(weft_coroutine_new(0, yield_for_ever_in_a_defer()));
    assert_trace("ended");
}

static async void add_up_nested_items(void) {
    weft_coroutine *coroutine = weft_coroutine_new(sizeof(int), script(0));
    defer weft_coroutine_free(coroutine);
    WEFT_GENERATOR(generator, int, count(10, 19));
    for (int item; await weft_generator_next(generator, &item) == 0;)
        await weft_emit(&(int){item + next(coroutine)});
}

static void coroutine_drives_coroutines_and_generators(void) {
    weft_coroutine *coroutine = weft_coroutine_new(sizeof(int), add_up_nested_items());
    assert_int_equal(next(coroutine), 10 + 1);
    assert_int_equal(next(coroutine), 11 + 2);
    weft_coroutine_free(coroutine);
    assert_trace("count:cancelled defer");
}

static async int look_around(weft_event *event) {
    assert_null(weft_loop_current());
    weft_event_set(event);
    return await count(1, 9);
}

static async void task_drives_a_coroutine_that_stays_outside_its_scopes(void) {
    weft_event event = {0};
    WEFT_GROUP(group);
    weft_spawn(&group, weft_event_wait(&event));
    weft_coroutine *coroutine = weft_coroutine_new(sizeof(int), look_around(&event));
    defer weft_coroutine_free(coroutine);
    await weft_yield();
    assert_int_equal(next(coroutine), 1);
    assert_int_equal(await weft_join(&group), 0);
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(next(coroutine), 2);
    assert_true(weft_cancelled());
}

static async int lock_and_unlock(weft_mutex *mutex) {
    int error = await weft_mutex_lock(mutex);
    return error < 0 ? error : weft_mutex_unlock(mutex);
}

static async void coroutine_waits_for_a_mutex_that_its_driver_holds(void) {
    weft_mutex mutex = {0};
    await weft_mutex_lock(&mutex);
    weft_coroutine *coroutine = weft_coroutine_new(0, lock_and_unlock(&mutex));
    assert_true(weft_coroutine_resume(coroutine));
    assert_int_equal(weft_mutex_unlock(&mutex), 0);
    assert_int_equal(finish(coroutine), 0);
}

static async int take_a_step(weft_coroutine *coroutine) {
    return next(coroutine);
}

static void coroutine_outlives_the_loop_that_drove_it(void) {
    weft_loop_options options = {.virtual_clock = true};
    weft_coroutine *coroutine = weft_coroutine_new(sizeof(int), script(0));
    assert_int_equal(weft_run_with(&options, take_a_step(coroutine)), 1);
    assert_int_equal(next(coroutine), 2);
    weft_coroutine_free(coroutine);
    assert_trace("count:cancelled defer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(each_yield_ends_a_step),
        PLAIN_TEST(step_moves_every_task_of_the_coroutine),
        PLAIN_TEST(next_gives_items_then_pauses_then_the_end),
        PLAIN_TEST(item_may_be_big_and_odd),
        PLAIN_TEST(items_of_several_tasks_come_one_a_step),
        PLAIN_TEST(driver_serves_waits_between_steps),
        PLAIN_TEST(giving_way_for_fairness_does_not_end_a_step),
        PLAIN_TEST(deadline_is_looked_at_in_each_step),
        PLAIN_TEST(waits_that_need_a_loop_are_not_supported),
        ASYNC_TEST(sockets_are_not_supported_even_if_the_driver_has_a_loop),
        PLAIN_TEST(free_stops_early_and_runs_the_defers_started_or_not),
        PLAIN_TEST(free_gives_cleanup_its_steps_but_waits_out_no_grace),
        PLAIN_TEST(free_ends_cleanup_that_yields_for_ever),
        PLAIN_TEST(coroutine_drives_coroutines_and_generators),
        ASYNC_TEST(task_drives_a_coroutine_that_stays_outside_its_scopes),
        ASYNC_TEST(coroutine_waits_for_a_mutex_that_its_driver_holds),
        PLAIN_TEST(coroutine_outlives_the_loop_that_drove_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
