/*
 * Very many tasks and very deep scopes, on a small stack. Work that grew with the square of their
 * number would run into the time limit of the test.
 */
#include "support/test.h"

#include <pthread.h>

enum {
    MANY = 1000 * 1000,
    DEEP = 100 * 1000,
    STACK_SIZE = 128 * 1024
};

typedef async int workload(int size);

typedef struct job {
    workload *work;
    int size;
    int result;
} job;

/* Each workload counts up to its size here. */
static int counted;

static void *run_job(void *argument) {
    job *self = argument;
    self->result = weft_run(self->work(self->size));
    return NULL;
}

static void assert_fits_a_small_stack(workload *work, int size) {
    job self = {.work = work, .size = size};
    pthread_attr_t attributes;
    pthread_t thread;
    counted = 0;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, STACK_SIZE), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_job, &self), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    assert_int_equal(self.result, 0);
    assert_int_equal(counted, size);
}

static async void take_turn(weft_mutex *mutex, int place) {
    await weft_mutex_lock(mutex);
    weft_mutex_unlock(mutex);
    /* The count would be wrong if the unlock had run the next waiter. */
    counted += counted == place;
}

static async int queue_on_a_mutex(int waiters) {
    weft_mutex mutex = {0};
    WEFT_GROUP(group);
    await weft_mutex_lock(&mutex);
    for (int place = 0; place < waiters; place++)
        weft_spawn(&group, take_turn(&mutex, place));
    await weft_yield();
    weft_mutex_unlock(&mutex);
    return await weft_join(&group);
}

static void mutex_passes_along_a_long_queue(void) {
    assert_fits_a_small_stack(queue_on_a_mutex, DEEP);
}

static async void wait_for_cancel(weft_semaphore *semaphore, int place) {
    int error = place % 2 ? await weft_semaphore_acquire(semaphore)
                          : await weft_sleep(WEFT_SEC(60) + place % 1000);
    counted += error == -ECANCELED;
}

static async int cancel_a_crowd(int size) {
    weft_semaphore semaphore = {0};
    WEFT_GROUP(group);
    for (int place = 0; place < size; place++)
        weft_spawn(&group, wait_for_cancel(&semaphore, place));
    return await weft_sleep(1);
}

static void million_tasks_are_cancelled(void) {
    assert_fits_a_small_stack(cancel_a_crowd, MANY);
}

static weft_event bottom_reached;

static async void rest_at_the_bottom(void) {
    weft_event_set(&bottom_reached);
    await weft_sleep(WEFT_SEC(60));
}

static async int nest_deadlines(int depth) {
    WEFT_DEADLINE(deadline, WEFT_SEC(1) + depth);
    if (depth > 1)
        await nest_deadlines(depth - 1);
    else
        await rest_at_the_bottom();
    counted += weft_cancelled();
    return 0;
}

/* Each grace starts when the one above has run out. */
static async int nest_shields(int depth) {
    WEFT_SHIELD(shield, 1);
    if (depth > 1)
        await nest_shields(depth - 1);
    else
        await rest_at_the_bottom();
    counted += weft_scope_expired(&shield);
    return 0;
}

static async int nest_groups(int depth) {
    WEFT_GROUP(group);
    if (depth > 1)
        weft_spawn(&group, nest_groups(depth - 1));
    else
        weft_spawn(&group, rest_at_the_bottom());
    counted += await weft_join(&group) == -ECANCELED;
    return 0;
}

/* Each level also owns a group, which stands outside all those scopes. */
static async int nest_owners(int depth) {
    weft_group *group = weft_group_new();
    defer await weft_group_free(group);
    weft_spawn(group, weft_sleep(WEFT_SEC(60)));
    WEFT_SCOPE(scope);
    if (depth > 1)
        await nest_owners(depth - 1);
    else
        await rest_at_the_bottom();
    counted += weft_cancelled();
    return 0;
}

static workload *nest;

static async int cancel_from_the_top(int depth) {
    weft_event_clear(&bottom_reached);
    WEFT_GROUP(group);
    weft_spawn(&group, nest(depth));
    return await weft_event_wait(&bottom_reached);
}

static void assert_cancel_crosses(workload *nesting) {
    nest = nesting;
    assert_fits_a_small_stack(cancel_from_the_top, DEEP);
}

static void cancel_crosses_deep_deadlines(void) {
    assert_cancel_crosses(nest_deadlines);
}

static void cancel_crosses_deep_shields(void) {
    assert_cancel_crosses(nest_shields);
    assert_int_equal(elapsed(), DEEP);
}

static void cancel_crosses_deep_groups(void) {
    assert_cancel_crosses(nest_groups);
}

static void cancel_crosses_deep_owners_of_groups(void) {
    assert_cancel_crosses(nest_owners);
}

static async int relay(int depth) {
    int item = 0;
    defer counted++;
    if (depth == 1)
        return await weft_emit(&item);
    WEFT_GENERATOR(inner, int, relay(depth - 1));
    int error = await weft_generator_next(inner, &item);
    return error < 0 ? error : await weft_emit(&item);
}

static async int take_one_item(int depth) {
    int item;
    WEFT_GENERATOR(outer, int, relay(depth));
    return await weft_generator_next(outer, &item);
}

static void deep_chain_of_generators_is_stopped_early(void) {
    assert_fits_a_small_stack(take_one_item, DEEP);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(mutex_passes_along_a_long_queue),
        PLAIN_TEST(million_tasks_are_cancelled),
        PLAIN_TEST(cancel_crosses_deep_deadlines),
        PLAIN_TEST(cancel_crosses_deep_shields),
        PLAIN_TEST(cancel_crosses_deep_groups),
        PLAIN_TEST(cancel_crosses_deep_owners_of_groups),
        PLAIN_TEST(deep_chain_of_generators_is_stopped_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
