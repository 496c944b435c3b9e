/* What the losers of a race leave behind: everything. */
#include "support/test.h"

typedef struct two {
    weft_chan *left;
    weft_chan *right;
} two;

static two open_two(size_t capacity) {
    return (two){weft_chan_new(sizeof(int), capacity), weft_chan_new(sizeof(int), capacity)};
}

static void free_two(two chans) {
    weft_chan_free(chans.left);
    weft_chan_free(chans.right);
}

static async void send_to_both(two chans) {
    await weft_sleep(1);
    assert_int_equal(weft_chan_try_send(chans.left, &(int){1}), 0);
    assert_int_equal(weft_chan_try_send(chans.right, &(int){2}), 0);
}

static void expect_item(weft_chan *chan, int expected) {
    int item = 0;
    assert_int_equal(weft_chan_try_recv(chan, &item), 0);
    assert_int_equal(item, expected);
}

static async void receive_that_was_ready_in_the_same_turn_takes_nothing(void) {
    two chans = open_two(1);
    defer free_two(chans);
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, send_to_both(chans));
    int item;
    size_t winner;
    assert_int_equal(await weft_race(&winner, weft_chan_recv(chans.left, &item),
                                     weft_chan_recv(chans.right, &item)),
                     0);
    assert_int_equal(winner, 0);
    assert_int_equal(item, 1);
    expect_item(chans.right, 2);
}

static async void take_from_both(two chans) {
    await weft_sleep(1);
    expect_item(chans.right, 2);
    int item;
    assert_int_equal(weft_chan_try_recv(chans.left, &item), -EAGAIN);
}

static async void only_one_of_two_sends_is_made(void) {
    two chans = open_two(0);
    defer free_two(chans);
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, take_from_both(chans));
    int items[] = {1, 2};
    size_t winner;
    assert_int_equal(await weft_race(&winner, weft_chan_send(chans.left, &items[0]),
                                     weft_chan_send(chans.right, &items[1])),
                     0);
    assert_int_equal(winner, 1);
}

static async void release_both(weft_semaphore *permits) {
    await weft_sleep(1);
    weft_semaphore_release(&permits[0], 1);
    weft_semaphore_release(&permits[1], 1);
}

static async void loser_gives_its_permit_back(void) {
    weft_semaphore permits[2] = {0};
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, release_both(permits));
    size_t winner;
    assert_int_equal(await weft_race(&winner, weft_semaphore_acquire(&permits[0]),
                                     weft_semaphore_acquire(&permits[1])),
                     0);
    assert_int_equal(weft_semaphore_available(&permits[winner]), 0);
    assert_int_equal(weft_semaphore_available(&permits[1 - winner]), 1);
}

static async int end_slowly(void) {
    defer await weft_sleep(WEFT_MS(5));
    return await weft_sleep(WEFT_FOREVER);
}

static async void rival_waits_for_an_inner_race_that_has_been_won(void) {
    two chans = open_two(1);
    defer free_two(chans);
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, send_to_both(chans));
    int item;
    size_t winner;
    assert_int_equal(
        await weft_race(&winner, weft_chan_recv(chans.right, &item),
                        weft_race(NULL, weft_chan_recv(chans.left, &item), end_slowly())),
        0);
    assert_int_equal(winner, 1);
    assert_int_equal(item, 1);
    expect_item(chans.right, 2);
}

static async int count_up(void) {
    int error = 0;
    for (int i = 0; error == 0; i++)
        error = await weft_emit(&i);
    return error;
}

static async void losing_generator_keeps_its_item(void) {
    WEFT_GENERATOR(left, int, count_up());
    WEFT_GENERATOR(right, int, count_up());
    int next[2] = {0};
    for (int round = 0; round < 20; round++) {
        int item;
        size_t winner;
        assert_int_equal(await weft_race(&winner, weft_generator_next(left, &item),
                                         weft_generator_next(right, &item)),
                         0);
        assert_int_equal(item, next[winner]++);
    }
}

static async int finish_regardless(int result) {
    WEFT_SHIELD(shield, WEFT_FOREVER);
    await weft_sleep(WEFT_MS(2));
    return result;
}

static async void every_result_can_be_reported(void) {
    long results[4];
    size_t winner;
    assert_int_equal(await weft_race_into(&winner, results, finish_regardless(7),
                                          weft_sleep(WEFT_MS(1)), weft_sleep(WEFT_FOREVER),
                                          finish_regardless(-EIO)),
                     0);
    assert_int_equal(winner, 1);
    assert_memory_equal(results, ((long[]){7, 0, -ECANCELED, -EIO}), sizeof results);
}

static async int end_at_once(void) {
    return 0;
}

static async void set(weft_event *event) {
    weft_event_set(event);
}

static async void races_that_never_wait_starve_nobody(void) {
    weft_event ran = {0};
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, set(&ran));
    for (int i = 0; i < 1000 && !weft_event_is_set(&ran); i++)
        await weft_race(NULL, end_at_once(), end_at_once());
    assert_true(weft_event_is_set(&ran));
}

static async void produce(weft_chan *chan) {
    while (await weft_chan_send(chan, &(int){0}) == 0)
        spend_time(WEFT_US(10));
}

static async void consume(weft_chan *chan) {
    for (int item; await weft_chan_recv(chan, &item) == 0;)
        continue;
}

static async void racer_that_is_always_served_does_not_starve_its_rival(void) {
    two chans = open_two(0);
    defer free_two(chans);
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, produce(chans.left));
    size_t winner;
    await weft_race(&winner, consume(chans.left), weft_sleep(WEFT_MS(5)));
    assert_int_equal(winner, 1);
    assert_in_range(elapsed(), WEFT_MS(5), WEFT_MS(6));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(receive_that_was_ready_in_the_same_turn_takes_nothing),
        ASYNC_TEST(only_one_of_two_sends_is_made),
        ASYNC_TEST(loser_gives_its_permit_back),
        ASYNC_TEST(rival_waits_for_an_inner_race_that_has_been_won),
        ASYNC_TEST(losing_generator_keeps_its_item),
        ASYNC_TEST(every_result_can_be_reported),
        ASYNC_TEST(races_that_never_wait_starve_nobody),
        ASYNC_TEST(racer_that_is_always_served_does_not_starve_its_rival),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
