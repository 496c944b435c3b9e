/* Senders and receivers of every kind on one shared channel, with timeouts that tie with items. */
#include "thread/fixture.h"

typedef enum style {
    CALL,
    TIMED_CALL,
    SELECT,
    TIMED_SELECT,
    BLOCKING,
    STYLES
} style;

enum {
    ITEMS_EACH = 600
};

typedef struct load {
    weft_shared_chan *chan;
    size_t capacity;
    _Atomic int finished_senders;
    _Atomic int arrivals[STYLES * ITEMS_EACH];
} load;

static async int move(weft_shared_chan *chan, bool sends, style how, int *item) {
    if (how == BLOCKING)
        return sends ? weft_shared_chan_blocking_send(chan, item)
                     : weft_shared_chan_blocking_recv(chan, item);
    if (how == CALL || how == TIMED_CALL)
        return sends ? await weft_shared_chan_send(chan, item)
                     : await weft_shared_chan_recv(chan, item);
    weft_arm arm = sends ? weft_on_shared_send(chan, item) : weft_on_shared_recv(chan, item);
    return await weft_select(NULL, &arm, 1);
}

static async int persist(weft_shared_chan *chan, bool sends, style how, int *item) {
    bool is_timed = how == TIMED_CALL || how == TIMED_SELECT;
    for (int64_t limit = 0;; limit = 2 * limit + WEFT_US(5)) {
        int error =
            await weft_timeout(is_timed ? limit : WEFT_FOREVER, move(chan, sends, how, item));
        if (error != -ETIMEDOUT)
            return error;
    }
}

static async int send_all(load *self, int sender) {
    style how = (style)sender;
    if (self->capacity == 0 && (how == SELECT || how == TIMED_SELECT))
        how = TIMED_CALL;
    int error = 0;
    for (int item = sender * ITEMS_EACH; item < (sender + 1) * ITEMS_EACH && error == 0; item++)
        error = await persist(self->chan, true, how, &item);
    if (++self->finished_senders == STYLES)
        weft_shared_chan_close(self->chan);
    return error;
}

static async int receive_all(load *self, style how) {
    int next[STYLES] = {0};
    int item;
    int error;
    while ((error = await persist(self->chan, false, how, &item)) == 0) {
        if (item < next[item / ITEMS_EACH])
            return -EILSEQ;
        next[item / ITEMS_EACH] = item + 1;
        self->arrivals[item]++;
    }
    return error == -EPIPE ? 0 : error;
}

static async int play(size_t index, void *argument) {
    load *self = argument;
    imitate_test_loop();
    int error = index < STYLES ? await send_all(self, (int)index)
                               : await receive_all(self, (style)(index - STYLES));
    if (error < 0)
        weft_shared_chan_close(self->chan);
    return error;
}

static async void each_item_arrives_once_and_in_order(void) {
    static const size_t capacities[] = {0, 1, 7};
    static load self;
    for (size_t i = 0; i < 3; i++) {
        self = (load){.chan = weft_shared_chan_new(sizeof(int), capacities[i]),
                      .capacity = capacities[i]};
        assert_int_equal(await weft_run_threads(2 * (size_t)STYLES, play, &self, NULL), 0);
        weft_shared_chan_free(self.chan);
        for (int item = 0; item < STYLES * ITEMS_EACH; item++)
            assert_int_equal(self.arrivals[item], 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {THREAD_TEST(each_item_arrives_once_and_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
