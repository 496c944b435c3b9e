/* The recipes of docs/embedding.md, against libuv with one thread in its pool. */
#include "fixture.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "recipes.inc"

static uv_pipe_t near;
#define NEAR ((uv_stream_t *)&near)

/* Connects `near` to the stream that it returns. */
static weft_stream *open_far(void) {
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    uv_pipe_init(&host, &near, 0);
    assert_int_equal(uv_pipe_open(&near, ends[0]), 0);
    weft_stream *far;
    assert_int_equal(weft_stream_from_fd(&far, ends[1]), 0);
    return far;
}

static void close_both(weft_stream *far) {
    uv_close((uv_handle_t *)&near, NULL);
    weft_close(far);
}

static async void cancelled_read_takes_nothing(void) {
    weft_stream *far = open_far();
    defer close_both(far);
    char bytes[8];
    assert_int_equal(await weft_timeout(WEFT_MS(2), read_some(NEAR, bytes, 8)), -ETIMEDOUT);
    assert_int_equal(await weft_write(far, "later", 5), 0);
    assert_int_equal(await weft_shutdown(far), 0);
    await weft_sleep(WEFT_MS(2));
    assert_int_equal(await read_some(NEAR, bytes, 8), 5);
    assert_memory_equal(bytes, "later", 5);
    assert_int_equal(await read_some(NEAR, bytes, 8), 0);
}

static weft_group *reader;
static int far_fd;

/* libuv polls after its timers and before Weft's step, so the task finds both. */
static void cancel_and_send(void) {
    weft_group_cancel(reader);
    assert_int_equal(write(far_fd, "tie", 3), 3);
}

static async void read_that_ties_with_a_cancel_keeps_its_bytes(void) {
    weft_stream *far = open_far();
    defer close_both(far);
    char bytes[8];
    long result = PENDING;
    WEFT_GROUP(group);
    weft_spawn_into(&group, &result, read_some(NEAR, bytes, 8));
    reader = &group;
    far_fd = weft_stream_fd(far);
    call_after(1, cancel_and_send);
    await weft_join(&group);
    assert_int_equal(result, 3);
}

/* Work that runs until the test lets it end. */
typedef struct gate {
    weft_waker entered;
    uv_sem_t opened;
    bool passed;
} gate;

static void pass_gate(uv_work_t *work) {
    gate *self = work->data;
    weft_waker_set(&self->entered);
    uv_sem_wait(&self->opened);
    self->passed = true;
}

static void mark(uv_work_t *work) {
    *(bool *)work->data = true;
}

static async void queued_work_is_cancelled_and_running_work_is_waited_for(void) {
    gate slow = {0};
    assert_int_equal(uv_sem_init(&slow.opened, 0), 0);
    defer uv_sem_destroy(&slow.opened);
    int result = PENDING;
    WEFT_GROUP(running);
    weft_spawn_into(&running, &result, run_work(&host, pass_gate, &slow));
    assert_int_equal(await weft_waker_wait(&slow.entered), 0);
    weft_group_cancel(&running);

    bool ran = false;
    assert_int_equal(await weft_timeout(WEFT_MS(2), run_work(&host, mark, &ran)), -ETIMEDOUT);
    assert_int_equal(result, PENDING);
    uv_sem_post(&slow.opened);
    await weft_join(&running);
    assert_int_equal(result, 0);
    assert_true(slow.passed);
    assert_false(ran);

    assert_int_equal(await run_work(&host, mark, &ran), 0);
    assert_true(ran);
}

static async void abandoned_write_goes_on_from_its_copy(void) {
    weft_stream *far = open_far();
    defer close_both(far);
    char *bytes = memcpy(test_malloc(LARGE), pattern(), LARGE);
    assert_int_equal(await weft_timeout(WEFT_MS(2), write_copy(NEAR, bytes, LARGE)), -ETIMEDOUT);
    memset(bytes, 0, LARGE);
    for (ssize_t total = 0, count; total < LARGE; total += count) {
        count = await weft_read(far, bytes + total, (size_t)(LARGE - total));
        assert_true(count > 0);
    }
    assert_memory_equal(bytes, pattern(), LARGE);
    test_free(bytes);
    assert_int_equal(await write_copy(NEAR, "end", 3), 0);
}

static async void abandoned_write_is_freed_when_its_stream_closes(void) {
    weft_stream *far = open_far();
    defer close_both(far);
    int result = await weft_timeout(WEFT_MS(2), write_copy(NEAR, pattern(), LARGE));
    assert_int_equal(result, -ETIMEDOUT);
}

static struct {
    void (*done)(void *context, int result);
    void *context;
} job;

void start_job(void (*done)(void *context, int result), void *context) {
    job.done = done;
    job.context = context;
}

static void end_job(void *argument) {
    (void)argument;
    job.done(job.context, 42);
}

static async void job_on_another_thread_outlasts_a_cancel(void) {
    int result = PENDING;
    int refused = PENDING;
    WEFT_GROUP(jobs);
    weft_spawn_into(&jobs, &result, run_job());
    await weft_sleep(WEFT_MS(1));
    weft_group_cancel(&jobs);
    weft_spawn_into(&jobs, &refused, run_job());
    await weft_sleep(WEFT_MS(1));
    assert_int_equal(result, PENDING);
    assert_int_equal(refused, -ECANCELED);

    uv_thread_t thread;
    assert_int_equal(uv_thread_create(&thread, end_job, NULL), 0);
    await weft_join(&jobs);
    assert_int_equal(uv_thread_join(&thread), 0);
    assert_int_equal(result, 42);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UV_TASK_TEST(cancelled_read_takes_nothing),
        UV_TASK_TEST(read_that_ties_with_a_cancel_keeps_its_bytes),
        UV_TASK_TEST(queued_work_is_cancelled_and_running_work_is_waited_for),
        UV_TASK_TEST(abandoned_write_goes_on_from_its_copy),
        UV_TASK_TEST(abandoned_write_is_freed_when_its_stream_closes),
        UV_TASK_TEST(job_on_another_thread_outlasts_a_cancel),
    };
    return cmocka_run_group_tests(tests, start_libuv, NULL);
}
