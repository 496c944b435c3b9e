/* Numbered items each arrive once, although timeouts keep falling due together with them. */
#include "support/test.h"

#include "os/os.h"

/* Without the pool, every frame takes a slow trip through the sanitiser. */
#define ITEMS (weft__os_checks_memory() ? 20 * 1000 : 1000 * 1000)

/* Gives 0 or -ETIMEDOUT, after at most `patience`. */
typedef async int transfer(weft_chan *chan, int *item, int64_t patience);

typedef struct side {
    transfer *move;
    uint64_t seed;
    int timeouts;
} side;

/* With so few different times, a good share of them tie. */
static int64_t short_time(side *self) {
    return (int64_t)random_below(&self->seed, 3);
}

static async void pause_sometimes(side *self) {
    if (short_time(self) == 0)
        await weft_sleep(short_time(self));
}

static async int move_numbers(side *self, weft_chan *chan, bool sends, int count) {
    for (int next = 0; next < count;) {
        await pause_sometimes(self);
        int item = sends ? next : -1;
        int error = await self->move(chan, &item, short_time(self));
        if (error == 0) {
            assert_int_equal(item, next++);
        } else {
            assert_int_equal(error, -ETIMEDOUT);
            assert_int_equal(item, sends ? next : -1);
            assert_true(++self->timeouts < count);
        }
    }
    return 0;
}

static async void assert_exact(transfer *send, transfer *receive, size_t capacity, int count) {
    side sender = {.move = send, .seed = 1};
    side receiver = {.move = receive, .seed = 2};
    weft_chan *chan = weft_chan_new(sizeof(int), capacity);
    defer weft_chan_free(chan);
    WEFT_GROUP(group);
    weft_spawn(&group, move_numbers(&sender, chan, true, count));
    weft_spawn(&group, move_numbers(&receiver, chan, false, count));
    assert_int_equal(await weft_join(&group), 0);
    assert_int_equal(weft_chan_try_recv(chan, &(int){0}), -EAGAIN);
    assert_true(sender.timeouts > count / 100);
    assert_true(receiver.timeouts > count / 100);
}

static async int timed_send(weft_chan *chan, int *item, int64_t patience) {
    return await weft_timeout(patience, weft_chan_send(chan, item));
}

static async int timed_receive(weft_chan *chan, int *item, int64_t patience) {
    return await weft_timeout(patience, weft_chan_recv(chan, item));
}

static async void timeouts_lose_none_of_a_million_items(void) {
    await assert_exact(timed_send, timed_receive, 0, ITEMS);
    await assert_exact(timed_send, timed_receive, 1, ITEMS / 10);
}

static async int select_until(weft_arm arm, int64_t patience) {
    weft_arm arms[] = {arm, weft_on_deadline(patience)};
    size_t chosen;
    int error = await weft_select(&chosen, arms, 2);
    return chosen == 1 ? -ETIMEDOUT : error;
}

static async int selected_send(weft_chan *chan, int *item, int64_t patience) {
    return await select_until(weft_on_send(chan, item), patience + 1);
}

static async int selected_receive(weft_chan *chan, int *item, int64_t patience) {
    return await select_until(weft_on_recv(chan, item), patience + 1);
}

static async void deadline_arms_lose_none_of_a_million_items(void) {
    await assert_exact(selected_send, selected_receive, 0, ITEMS);
    await assert_exact(selected_send, selected_receive, 1, ITEMS / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(timeouts_lose_none_of_a_million_items),
        ASYNC_TEST(deadline_arms_lose_none_of_a_million_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
