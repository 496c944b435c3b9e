/* A cancel of a job that is blocked on a shared channel. */
#include "thread/fixture.h"

#include <sched.h>

typedef struct line {
    weft_shared_chan *chan;
    _Atomic int started;
    /* Items are the numbers from 0, and this is how many the job has moved. */
    _Atomic int moved;
} line;

static long produce(void *argument) {
    line *self = argument;
    self->started++;
    int error = 0;
    for (int item = 0; (error = weft_shared_chan_blocking_send(self->chan, &item)) == 0; item++)
        self->moved++;
    return error;
}

static long consume(void *argument) {
    line *self = argument;
    self->started++;
    int error = 0;
    for (int item; (error = weft_shared_chan_blocking_recv(self->chan, &item)) == 0;)
        self->moved++;
    return error;
}

static int take_all(weft_shared_chan *chan) {
    int count = 0;
    for (int item; weft_shared_chan_try_recv(chan, &item) == 0;)
        count++;
    return count;
}

/* With no pause, the cancel races with the job's next call. */
static async void cancel_after(int count, size_t capacity, bool job_sends, bool pauses) {
    line self = {.chan = weft_shared_chan_new(sizeof(int), capacity)};
    defer weft_shared_chan_free(self.chan);
    long result = PENDING;
    WEFT_GROUP(job);
    weft_spawn_into(&job, &result, weft_blocking(job_sends ? produce : consume, &self));
    for (int i = 0; i < count; i++) {
        int item = i;
        assert_int_equal(job_sends ? await weft_shared_chan_recv(self.chan, &item)
                                   : await weft_shared_chan_send(self.chan, &item),
                         0);
        assert_int_equal(item, i);
    }
    await reach(&self.started, 1);
    if (pauses)
        await reach(&self.moved, job_sends ? count + (int)capacity : count);
    weft_group_cancel(&job);
    await weft_join(&job);
    assert_int_equal(result, -ECANCELED);
    int left = take_all(self.chan);
    assert_int_equal(self.moved, job_sends ? count + left : count - left);
}

static async void cancel_ends_a_blocked_send_with_nothing_sent(void) {
    for (int round = 0; round < 100; round++)
        await cancel_after(round % 7, (size_t)round % 3, true, round % 2);
}

static async void cancel_ends_a_blocked_receive_with_nothing_taken(void) {
    for (int round = 0; round < 100; round++)
        await cancel_after(round % 7, (size_t)round % 3, false, round % 2);
}

static long consume_once_cancelled(void *argument) {
    ((line *)argument)->started++;
    while (!weft_blocking_cancelled())
        sched_yield();
    return consume(argument);
}

static async void cancelled_job_leaves_an_item_that_is_there(void) {
    line self = {.chan = weft_shared_chan_new(sizeof(int), 1)};
    defer weft_shared_chan_free(self.chan);
    assert_int_equal(weft_shared_chan_try_send(self.chan, &(int){0}), 0);
    WEFT_GROUP(job);
    weft_spawn(&job, weft_blocking(consume_once_cancelled, &self));
    await reach(&self.started, 1);
    weft_group_cancel(&job);
    assert_int_equal(await weft_join(&job), -ECANCELED);
    assert_int_equal(take_all(self.chan), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        THREAD_TEST(cancel_ends_a_blocked_send_with_nothing_sent),
        THREAD_TEST(cancel_ends_a_blocked_receive_with_nothing_taken),
        THREAD_TEST(cancelled_job_leaves_an_item_that_is_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
