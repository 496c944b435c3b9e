/* A shared channel, and the loop at its other end, go away as soon as one item has passed. */
#include "thread/fixture.h"

enum {
    ROUNDS = 300
};

static async int receive_and_free(weft_shared_chan *chan) {
    int item;
    int error = await weft_shared_chan_recv(chan, &item);
    weft_shared_chan_free(chan);
    return error < 0 ? error : item;
}

static void *run_receiver(void *chan) {
    return weft_run(receive_and_free(chan)) == PASSED ? chan : NULL;
}

static async void receiver_may_free_the_channel_and_end_its_loop_at_once(void) {
    for (size_t round = 0; round < ROUNDS; round++) {
        weft_shared_chan *chan = weft_shared_chan_new(sizeof(int), round % 2);
        pthread_t receiver = start_thread(run_receiver, chan);
        /* Either side may come first. */
        for (size_t i = 0; i < round; i++)
            await weft_yield();
        assert_int_equal(await weft_shared_chan_send(chan, &(int){PASSED}), 0);
        assert_non_null(join_thread(receiver));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        THREAD_TEST(receiver_may_free_the_channel_and_end_its_loop_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
