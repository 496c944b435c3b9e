/* A generator's task runs on its consumer's stack from the second item on. Nothing else may show
 * it. The items are as wide as a pointer, for which the channels have direct entries too. */
#include "support/test.h"

enum {
    SEEDS = 300,
    MOST_EMITTERS = 3,
    ITEMS_EACH = 40,
    PIPELINE_LENGTH = 2000
};

static async void counts(intptr_t count) {
    for (intptr_t item = 0; item < count; item++)
        if (await weft_emit(&item) < 0)
            return;
}

static async intptr_t next(weft_generator *generator) {
    intptr_t item;
    int error = await weft_generator_next(generator, &item);
    return error < 0 ? error : item;
}

static async void cancels_its_consumer(weft_scope **scope) {
    await counts(2);
    weft_scope_cancel(*scope);
    assert_false(weft_cancelled());
    await weft_emit(&(intptr_t){2});
    await weft_emit(&(intptr_t){3});
}

static async void cancel_of_the_consumer_in_a_step_loses_no_item(void) {
    weft_scope *target = NULL;
    WEFT_GENERATOR(numbers, intptr_t, cancels_its_consumer(&target));
    intptr_t expected = 0;
    {
        WEFT_SCOPE(scope);
        target = &scope;
        while (await next(numbers) == expected)
            expected++;
    }
    assert_in_range(expected, 2, 3);
    assert_int_equal(await next(numbers), expected);
}

static async void cancels_its_emit(void) {
    await counts(2);
    {
        WEFT_SCOPE(scope);
        weft_scope_cancel(&scope);
        note_result("cancelled", await weft_emit(&(intptr_t){-1}));
    }
    note_result("short", await weft_emit(&(char){1}) == -EINVAL ? 0 : 1);
    await weft_emit(&(intptr_t){2});
}

static async void failed_emit_gives_the_consumer_nothing(void) {
    WEFT_GENERATOR(numbers, intptr_t, cancels_its_emit());
    for (intptr_t i = 0; i < 3; i++)
        assert_int_equal(await next(numbers), i);
    assert_int_equal(await next(numbers), -EPIPE);
    assert_trace("cancelled:cancelled short:ok");
}

static async void tries_to_emit(void) {
    assert_int_equal(await weft_emit(&(intptr_t){-1}), -EPERM);
}

static async void runs_others(weft_group *outside) {
    await counts(2);
    await weft_spawn_now(outside, tries_to_emit());
    assert_int_equal(weft_run(tries_to_emit()), 0);
    weft_coroutine *inner = weft_coroutine_new(sizeof(intptr_t), counts(3));
    defer weft_coroutine_free(inner);
    for (intptr_t item; weft_coroutine_next(inner, &item) == 0;)
        await weft_emit(&(intptr_t){item + 2});
}

static async void emits_of_other_tasks_on_the_stack_do_not_reach_the_consumer(void) {
    WEFT_GROUP(outside);
    WEFT_GENERATOR(numbers, intptr_t, runs_others(&outside));
    for (intptr_t i = 0; i < 5; i++)
        assert_int_equal(await next(numbers), i);
    assert_int_equal(await next(numbers), -EPIPE);
}

static async void adds_one(int stages) {
    if (stages == 0) {
        await counts(5);
        return;
    }
    WEFT_GENERATOR(source, intptr_t, adds_one(stages - 1));
    for (intptr_t item; await weft_generator_next(source, &item) == 0;)
        await weft_emit(&(intptr_t){item + 1});
}

static async void long_pipeline_does_not_overflow_the_stack(void) {
    WEFT_GENERATOR(numbers, intptr_t, adds_one(PIPELINE_LENGTH));
    for (intptr_t i = 0; i < 4; i++)
        assert_int_equal(await next(numbers), PIPELINE_LENGTH + i);
}

static async void raises(bool *flag) {
    *flag = true;
}

static async void endless_generator_lets_others_run(void) {
    bool other_has_run = false;
    WEFT_GENERATOR(numbers, intptr_t, counts(INTPTR_MAX));
    WEFT_GROUP(group);
    for (int i = 0; i < 3; i++)
        await next(numbers);
    weft_spawn(&group, raises(&other_has_run));
    for (int i = 0; i < 1000; i++)
        await next(numbers);
    assert_true(other_has_run);
}

static async void drains(weft_generator *generator, int most, int *taken) {
    for (; most > 0 && await next(generator) >= 0; most--)
        ++*taken;
}

static async void drains_and_lingers(weft_generator *generator, int most, int *taken) {
    await drains(generator, most, taken);
    await weft_sleep(1);
}

static async void spends_its_budget_beside_an_offer(weft_event *offered) {
    await counts(1);
    WEFT_GROUP(group);
    await weft_spawn_now(&group, counts(1));
    weft_event_set(offered);
    while (await weft_event_wait(offered) == 0)
        continue;
}

static async int frees_under_a_consumer(void) {
    weft_event offered = {0};
    int taken = 0;
    WEFT_GROUP(group);
    weft_generator *numbers =
        weft_generator_new(sizeof(intptr_t), spends_its_budget_beside_an_offer(&offered));
    weft_spawn(&group, drains(numbers, 2, &taken));
    await weft_event_wait(&offered);
    await weft_generator_free(numbers);
    return await weft_join(&group);
}

static void consumer_that_gives_way_in_a_step_survives_a_free(void) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        assert_int_equal(
            weft_run_with(&(weft_loop_options){.seed = seed}, frees_under_a_consumer()), 0);
}

static async void starts_a_consumer(weft_group *outside, weft_generator **own, int *taken) {
    await counts(1);
    WEFT_GROUP(group);
    await weft_spawn_now(&group, counts(3));
    await weft_spawn_now(outside, drains_and_lingers(*own, 2, taken));
    await weft_join(&group);
}

static async void consumer_that_a_step_starts_loses_no_emitter(void) {
    int taken = 0;
    weft_generator *numbers = NULL;
    WEFT_GROUP(outside);
    numbers = weft_generator_new(sizeof(intptr_t), starts_a_consumer(&outside, &numbers, &taken));
    await drains(numbers, 9, &taken);
    await weft_join(&outside);
    await weft_generator_free(numbers);
    assert_int_equal(taken, 4);
}

/* Each item is a pointer to a number, which the emitter spoils as soon as it goes on. */
typedef struct crowd {
    uint64_t seed;
    /* Carries the items instead of the generator, unless it is NULL. */
    weft_chan *chan;
    weft_generator *generator;
    int numbers[MOST_EMITTERS * ITEMS_EACH];
    int sent[MOST_EMITTERS * ITEMS_EACH];
    int received[MOST_EMITTERS * ITEMS_EACH];
} crowd;

static async void dawdles(crowd *self) {
    switch (random_below(&self->seed, 12)) {
    case 0:
        await weft_yield();
        break;
    case 1:
        await weft_sleep(1 + (int64_t)random_below(&self->seed, 3));
        break;
    case 2:
        await weft_race(NULL, weft_yield(), weft_sleep(1));
        break;
    case 3:
        for (int i = 0; i < 130; i++)
            await weft_timeout(1, counts(0));
        break;
    default:
        break;
    }
}

static async int gives(crowd *self, int *item, int depth) {
    int error;
    if (depth > 0)
        error = await gives(self, item, depth - 1);
    else if (self->chan)
        error = await weft_chan_send(self->chan, &item);
    else
        error = await weft_emit(&item);
    return error;
}

static async void gives_and_reports(crowd *self, int *item, int *error) {
    *error = await gives(self, item, 0);
}

static async int gives_somehow(crowd *self, int *item) {
    switch (random_below(&self->seed, 12)) {
    case 0:
        return await weft_timeout((int64_t)random_below(&self->seed, 3), gives(self, item, 0));
    case 1:
        return await gives(self, item, 700);
    case 2: {
        int error = -EINPROGRESS;
        WEFT_GROUP(group);
        await weft_spawn_now(&group, gives_and_reports(self, item, &error));
        await weft_join(&group);
        return error;
    }
    default:
        return await gives(self, item, 0);
    }
}

static async void emitter(crowd *self, int first) {
    for (int number = first; number < first + ITEMS_EACH; number++) {
        await dawdles(self);
        int *item = &self->numbers[number];
        *item = number;
        int error = self->chan || random_below(&self->seed, 2) ? await gives_somehow(self, item)
                                                               : await weft_emit(&item);
        self->sent[number] = error == 0;
        if (!self->chan)
            *item = -1;
    }
}

static async void emitters(crowd *self) {
    int count = 1 + (int)random_below(&self->seed, MOST_EMITTERS);
    WEFT_GROUP(group);
    for (int i = 1; i < count; i++)
        await weft_spawn_now(&group, emitter(self, i * ITEMS_EACH));
    await emitter(self, 0);
    await weft_join(&group);
    if (self->chan)
        weft_chan_close(self->chan);
}

static async int takes(crowd *self, int **item) {
    int error = self->chan ? await weft_chan_recv(self->chan, item)
                           : await weft_generator_next(self->generator, item);
    return error;
}

static async int takes_somehow(crowd *self, int **item) {
    int64_t patience = (int64_t)random_below(&self->seed, 3);
    size_t winner;
    switch (random_below(&self->seed, 8)) {
    case 0:
        return await weft_timeout(patience, takes(self, item));
    case 1: {
        int error = (int)await weft_race(&winner, takes(self, item), weft_sleep(patience));
        return winner == 0 ? error : -ETIMEDOUT;
    }
    default:
        return await takes(self, item);
    }
}

static async void consumer(crowd *self, int wanted) {
    for (int *item; wanted > 0; wanted--) {
        int error = await takes_somehow(self, &item);
        if (error == -ETIMEDOUT)
            continue;
        if (error < 0)
            return;
        await dawdles(self);
        assert_int_equal(*item, item - self->numbers);
        self->received[*item]++;
        if (!self->chan && random_below(&self->seed, 8) == 0)
            weft_generator_release(self->generator);
    }
}

static async void consumers(crowd *self) {
    WEFT_GROUP(group);
    for (uint64_t count = 1 + random_below(&self->seed, 3); count > 0; count--)
        await weft_spawn_now(&group, consumer(self, (int)random_below(&self->seed, 100)));
    await weft_join(&group);
}

static async void through_a_generator(crowd *self) {
    WEFT_GENERATOR(generator, int *, emitters(self));
    self->generator = generator;
    await consumers(self);
}

static async void through_a_channel(crowd *self) {
    self->chan = weft_chan_new(sizeof(int *), random_below(&self->seed, 3));
    defer weft_chan_free(self->chan);
    WEFT_GROUP(group);
    weft_spawn(&group, emitters(self));
    await consumers(self);
    await consumer(self, INT32_MAX);
}

typedef async void carrier(crowd *self);

static void check_crowds(carrier *carry) {
    int total = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        crowd self = {.seed = seed};
        weft_loop_options options = {.virtual_clock = true, .seed = seed % 2 ? seed : 0};
        assert_int_equal(weft_run_with(&options, carry(&self)), 0);
        assert_memory_equal(self.sent, self.received, sizeof self.sent);
        total += self.received[0];
    }
    assert_true(total > SEEDS / 2);
}

static void each_emitted_item_arrives_once_and_intact(void) {
    check_crowds(through_a_generator);
}

static void each_sent_item_arrives_once(void) {
    check_crowds(through_a_channel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(cancel_of_the_consumer_in_a_step_loses_no_item),
        ASYNC_TEST(failed_emit_gives_the_consumer_nothing),
        ASYNC_TEST(emits_of_other_tasks_on_the_stack_do_not_reach_the_consumer),
        ASYNC_TEST(long_pipeline_does_not_overflow_the_stack),
        ASYNC_TEST(endless_generator_lets_others_run),
        PLAIN_TEST(consumer_that_gives_way_in_a_step_survives_a_free),
        ASYNC_TEST(consumer_that_a_step_starts_loses_no_emitter),
        PLAIN_TEST(each_emitted_item_arrives_once_and_intact),
        PLAIN_TEST(each_sent_item_arrives_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
