/* The C stack stays small whatever the tasks do. Built at -O0, so no tail call helps. */
#include "support/test.h"

#include <pthread.h>

enum {
    DEEP = 1000 * 1000,
    MANY = 10 * 1000 * 1000,
    NESTED = 100 * 1000
};

typedef async int workload(int size);

typedef struct job {
    workload *work;
    int size;
    int result;
} job;

static void *run_job(void *argument) {
    job *self = argument;
    self->result = weft_run(self->work(self->size));
    return NULL;
}

static int run_on_stack(size_t kibibytes, workload *work, int size) {
    job self = {.work = work, .size = size};
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, kibibytes * 1024), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_job, &self), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    return self.result;
}

/* Each workload counts up to its size. */
static void assert_fits_small_stacks(workload *work, int size) {
    assert_int_equal(run_on_stack(256, work, size), size);
    assert_int_equal(run_on_stack(128, work, size), size);
}

static async int descend(int depth) {
    if (depth == 0)
        return await weft_yield();
    return 1 + await descend(depth - 1);
}

static void keywords_recurse_a_million_deep(void) {
    assert_fits_small_stacks(descend, DEEP);
}

WEFT_FRAME(int, descend_by_macros) {
    int depth;
    int below;
};

static async int descend_by_macros(int depth) {
    return WEFT_START(descend_by_macros, depth);
}

WEFT_BEGIN(descend_by_macros, f)
    if (f->depth == 0)
        WEFT_RETURN(0);
    WEFT_AWAIT_TO(f->below, descend_by_macros(f->depth - 1));
    WEFT_RETURN(1 + f->below);
WEFT_END

static void macros_recurse_a_million_deep(void) {
    assert_fits_small_stacks(descend_by_macros, DEEP);
}

static async int one(void) {
    return 1;
}

static async int repeat(int count) {
    int total = 0;
    for (int i = 0; i < count; i++)
        total += await one();
    return total;
}

static void keywords_make_ten_million_ready_awaits(void) {
    assert_fits_small_stacks(repeat, MANY);
}

WEFT_FRAME(int, repeat_by_macros) {
    int count;
    int step;
    int total;
};

static async int repeat_by_macros(int count) {
    return WEFT_START(repeat_by_macros, count);
}

WEFT_BEGIN(repeat_by_macros, f)
    while (f->count-- > 0) {
        WEFT_AWAIT_TO(f->step, one());
        f->total += f->step;
    }
    WEFT_RETURN(f->total);
WEFT_END

static void macros_make_ten_million_ready_awaits(void) {
    assert_fits_small_stacks(repeat_by_macros, MANY);
}

static async int nest_timeouts(int depth) {
    if (depth == 0)
        return await weft_wait(0) == -ECANCELED ? 0 : -1;
    return 1 + await weft_timeout(WEFT_SEC(2), nest_timeouts(depth - 1));
}

static async int cancel_nested_timeouts(int depth) {
    return await weft_timeout(WEFT_SEC(1), nest_timeouts(depth));
}

static void cancel_crosses_deeply_nested_scopes(void) {
    assert_fits_small_stacks(cancel_nested_timeouts, NESTED);
}

static async void pass_on(int place, int *passed) {
    await weft_wait((uint64_t)place);
    weft_notify(weft_loop_current(), (uint64_t)place + 1);
    if (*passed == place)
        ++*passed;
}

static async int relay(int runners) {
    int passed = 0;
    WEFT_GROUP(group);
    for (int place = 0; place < runners; place++)
        weft_spawn(&group, pass_on(place, &passed));
    await weft_yield();
    weft_notify(weft_loop_current(), 0);
    await weft_join(&group);
    return passed;
}

static void chain_of_wakes_runs_no_waiter_inline(void) {
    assert_fits_small_stacks(relay, NESTED);
}

static async int descend_at_once(int depth) {
    return depth == 0 ? 0 : 1 + await descend_at_once(depth - 1);
}

static async void bystander(void) {
    note("bystander");
}

static async void depth_alone_does_not_change_the_order_of_tasks(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, bystander());
    assert_int_equal(await descend_at_once(NESTED), NESTED);
    assert_trace("");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(keywords_recurse_a_million_deep),
        PLAIN_TEST(macros_recurse_a_million_deep),
        PLAIN_TEST(keywords_make_ten_million_ready_awaits),
        PLAIN_TEST(macros_make_ten_million_ready_awaits),
        PLAIN_TEST(cancel_crosses_deeply_nested_scopes),
        PLAIN_TEST(chain_of_wakes_runs_no_waiter_inline),
        ASYNC_TEST(depth_alone_does_not_change_the_order_of_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
