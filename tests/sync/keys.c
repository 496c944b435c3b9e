/* weft_wait and weft_notify: waiting by number. */
#include "support/test.h"

static async void wait_for(uint64_t key, const char *name) {
    note_result(name, await weft_wait(key));
}

static async void notify_wakes_only_its_key_in_order(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, wait_for(0, "first"));
    weft_spawn(&group, wait_for(UINT64_C(1) << 32, "other"));
    weft_spawn(&group, wait_for(0, "second"));
    await weft_yield();
    note_result("woke", (int)weft_notify(weft_loop_current(), 0));
    await weft_yield();
    assert_trace("woke:2 first:ok second:ok");
}

static async void notification_is_not_remembered(void) {
    assert_int_equal(weft_notify(weft_loop_current(), 1), 0);
    assert_int_equal(await weft_timeout(WEFT_SEC(1), weft_wait(1)), -ETIMEDOUT);
}

static async void each_loop_has_its_own_keys(void) {
    weft_loop *other = weft_loop_new(NULL);
    defer weft_loop_free(other);
    weft_loop_spawn(other, wait_for(1, "other"));
    weft_loop_run_ready(other);
    assert_int_equal(weft_notify(weft_loop_current(), 1), 0);
    assert_int_equal(weft_notify(other, 1), 1);
    await weft_yield();
    assert_trace("");
}

enum {
    SEEDS = 60,
    STEPS = 1500
};

/* A task that waits for one key, and can be cancelled alone through its group. */
typedef struct waiter {
    uint64_t key;
    weft_group *group;
    bool waiting;
    int result;
    int finished_as;
} waiter;

typedef struct model {
    weft_loop *loop;
    uint64_t first_seed;
    waiter waiters[STEPS];
    int count;
    int finished;
} model;

static async void wait_and_record(model *self, waiter *own) {
    own->result = await weft_wait(own->key);
    own->finished_as = ++self->finished;
}

static async void supervise(model *self, waiter *own) {
    WEFT_GROUP(group);
    own->group = &group;
    weft_spawn(&group, wait_and_record(self, own));
    await weft_join(&group);
    own->group = NULL;
}

static void require(const model *self, bool holds, const char *what) {
    if (!holds)
        fail_msg("seed %d: %s", (int)self->first_seed, what);
}

static void add_waiter(model *self, uint64_t key) {
    waiter *added = &self->waiters[self->count++];
    *added = (waiter){.key = key, .waiting = true};
    weft_loop_spawn(self->loop, supervise(self, added));
    weft_loop_run_ready(self->loop);
}

static void cancel_waiter(model *self, waiter *chosen) {
    int expected = self->finished + 1;
    weft_group_cancel(chosen->group);
    weft_loop_run_ready(self->loop);
    require(self, chosen->result == -ECANCELED, "a cancel did not reach its waiter");
    require(self, self->finished == expected, "a cancel woke another waiter");
    chosen->waiting = false;
}

static void notify_key(model *self, uint64_t key) {
    int before = self->finished;
    int expected = before;
    size_t woken = weft_notify(self->loop, key);
    weft_loop_run_ready(self->loop);
    for (waiter *next = self->waiters; next < self->waiters + self->count; next++) {
        if (!next->waiting || next->key != key)
            continue;
        require(self, next->finished_as == ++expected, "a waiter was missed or out of order");
        require(self, next->result == 0, "a notified waiter got an error");
        next->waiting = false;
    }
    require(self, self->finished == expected, "a waiter of another key woke");
    require(self, woken == (size_t)(expected - before), "the count is wrong");
}

static void play(model *self) {
    uint64_t seed = self->first_seed;
    /* From a few crowded keys to many lonely ones, which make the table grow and collide. */
    uint64_t keys = UINT64_C(2) << random_below(&seed, 10);
    uint64_t shift = random_below(&seed, 54);
    for (int step = 0; step < STEPS; step++) {
        uint64_t key = random_below(&seed, keys) << shift;
        waiter *chosen = &self->waiters[random_below(&seed, (uint64_t)self->count + 1)];
        uint64_t action = random_below(&seed, 5);
        if (action == 0)
            notify_key(self, key);
        else if (action == 1 && chosen->waiting)
            cancel_waiter(self, chosen);
        else
            add_waiter(self, key);
    }
    for (int i = 0; i < self->count; i++)
        notify_key(self, self->waiters[i].key);
}

static void random_waits_notifies_and_cancels_match_a_model(void) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        model self = {.loop = weft_loop_new(NULL), .first_seed = seed};
        play(&self);
        require(&self, weft_loop_run(self.loop) == 0, "a task is left");
        weft_loop_free(self.loop);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(notify_wakes_only_its_key_in_order),
        ASYNC_TEST(notification_is_not_remembered),
        ASYNC_TEST(each_loop_has_its_own_keys),
        PLAIN_TEST(random_waits_notifies_and_cancels_match_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
