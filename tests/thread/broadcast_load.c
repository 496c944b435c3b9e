/* Broadcasts and watches between threads. */
#include "thread/fixture.h"

#include <sched.h>

enum {
    THREADS = 3,
    /* One for each way to wait. */
    READERS = 4,
    SENDERS = 2,
    ITEMS = 2000
};

/* Large enough for a torn copy to show. */
typedef struct item {
    int sender;
    int numbers[15];
} item;

typedef struct audience {
    weft_broadcast *broadcast;
    weft_watch *watch;
    weft_subscriber *subscribers[THREADS][READERS];
    _Atomic int next_sender;
    _Atomic int received;
    _Atomic int missed;
} audience;

static item item_of(int sender, int number) {
    item made = {.sender = sender};
    for (size_t i = 0; i < sizeof made.numbers / sizeof *made.numbers; i++)
        made.numbers[i] = number;
    return made;
}

static async int give_up_soon(void) {
    await weft_yield();
    return -ETIMEDOUT;
}

static async int receive_in_style(weft_subscriber *subscriber, item *got, int style) {
    if (style == 0)
        return await weft_subscriber_recv(subscriber, got);
    if (style == 1)
        return await weft_timeout(WEFT_US(20), weft_subscriber_recv(subscriber, got));
    if (style == 2)
        return (int)await weft_race(NULL, weft_subscriber_recv(subscriber, got), give_up_soon());
    weft_arm arm = weft_on_subscriber_recv(subscriber, got);
    return await weft_select(NULL, &arm, 1);
}

static async int read_to_the_end(audience *self, weft_subscriber *subscriber, int style) {
    defer weft_subscriber_free(subscriber);
    int last[SENDERS] = {0};
    item got;
    for (int error; (error = await receive_in_style(subscriber, &got, style)) != -EPIPE;) {
        if (error == -ETIMEDOUT || (error == -EOVERFLOW && !self->watch))
            continue;
        if (error < 0)
            return error;
        if (got.numbers[0] != got.numbers[14] || got.numbers[0] <= last[got.sender])
            return -EILSEQ;
        last[got.sender] = got.numbers[0];
        self->received++;
    }
    self->missed += (int)weft_subscriber_missed(subscriber);
    return self->watch && last[0] != ITEMS ? -EILSEQ : 0;
}

static async int run_readers(size_t index, void *argument) {
    audience *self = argument;
    imitate_test_loop();
    WEFT_GROUP(readers);
    for (int style = 0; style < READERS; style++)
        weft_spawn(&readers, read_to_the_end(self, self->subscribers[index][style], style));
    return await weft_join(&readers);
}

static long send_all(void *argument) {
    audience *self = argument;
    int sender = self->next_sender++;
    for (int number = 1; number <= ITEMS; number++) {
        item next = item_of(sender, number);
        int error = weft_broadcast_send(self->broadcast, &next);
        if (error < 0)
            return error;
        if (number % 64 == 0)
            sched_yield();
    }
    return 0;
}

static void subscribe_all(audience *self) {
    for (int thread = 0; thread < THREADS; thread++)
        for (int style = 0; style < READERS; style++)
            self->subscribers[thread][style] = self->watch
                                                   ? weft_watch_subscribe(self->watch)
                                                   : weft_broadcast_subscribe(self->broadcast);
}

/* Returns how many items the subscribers missed. */
static async int flood(size_t capacity) {
    audience self = {.broadcast = weft_broadcast_new(sizeof(item), capacity)};
    subscribe_all(&self);
    WEFT_GROUP(readers);
    weft_spawn(&readers, weft_run_threads(THREADS, run_readers, &self, NULL));
    WEFT_GROUP(senders);
    for (int i = 0; i < SENDERS; i++)
        weft_spawn(&senders, weft_blocking(send_all, &self));
    assert_int_equal(await weft_join(&senders), 0);
    weft_broadcast_free(self.broadcast);
    assert_int_equal(await weft_join(&readers), 0);
    assert_int_equal(self.received + self.missed, THREADS * READERS * SENDERS * ITEMS);
    return self.missed;
}

static async void every_item_is_received_or_counted_as_missed(void) {
    await flood(4);
    assert_int_equal(await flood((size_t)SENDERS * ITEMS), 0);
}

/* The pauses need every subscriber to wake, with no later send to hide a lost wake-up. */
static async void every_subscriber_of_a_watch_comes_to_the_last_value(void) {
    item value = item_of(0, 1);
    audience self = {.watch = weft_watch_new(&value)};
    subscribe_all(&self);
    WEFT_GROUP(readers);
    weft_spawn(&readers, weft_run_threads(THREADS, run_readers, &self, NULL));
    for (int number = 2; number <= ITEMS; number++) {
        if (number < ITEMS / 50)
            await reach(&self.received, (number - 1) * THREADS * READERS);
        value = item_of(0, number);
        assert_int_equal(weft_watch_set(self.watch, &value), 0);
    }
    weft_watch_free(self.watch);
    assert_int_equal(await weft_join(&readers), 0);
    assert_int_equal(self.received + self.missed, THREADS * READERS * ITEMS);
}

static void *send_one(void *broadcast) {
    weft_broadcast_send((weft_broadcast *)broadcast, &(int){PASSED});
    return NULL;
}

static async void receiver_may_free_everything_before_the_send_returns(void) {
    for (int round = 0; round < 200; round++) {
        weft_broadcast *broadcast = weft_broadcast_new(sizeof(int), 1);
        weft_subscriber *subscriber = weft_broadcast_subscribe(broadcast);
        pthread_t sender = start_thread(send_one, broadcast);
        int got = 0;
        assert_int_equal(await weft_subscriber_recv(subscriber, &got), 0);
        assert_int_equal(got, PASSED);
        weft_subscriber_free(subscriber);
        weft_broadcast_free(broadcast);
        join_thread(sender);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        THREAD_TEST(every_item_is_received_or_counted_as_missed),
        THREAD_TEST(every_subscriber_of_a_watch_comes_to_the_last_value),
        THREAD_TEST(receiver_may_free_everything_before_the_send_returns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
