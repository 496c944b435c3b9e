/* Streams of the user's own. */
#include "sources.h"

#include "support/child.h"
#include <stdlib.h>
#include <string.h>

static char received[LARGE + 1];

static async void missing_methods_have_defaults(void) {
    static const weft_stream_methods none;
    weft_stream *stream = weft_stream_new(&none, NULL);
    defer weft_close(stream);
    assert_int_equal(await weft_read(stream, received, 1), -ENOTSUP);
    assert_int_equal(await weft_read_line(stream, received, 8), -ENOTSUP);
    assert_int_equal(await weft_write(stream, "x", 1), -ENOTSUP);
    assert_int_equal(await weft_flush(stream), 0);
    assert_int_equal(await weft_shutdown(stream), -ENOTSUP);
    assert_int_equal(weft_stream_fd(stream), -ENOTSUP);
}

static async void state_is_given_only_for_the_same_methods(void) {
    static const weft_stream_methods others;
    puppet state = {0};
    weft_stream *stream = open_puppet(&state);
    defer weft_close(stream);
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    assert_ptr_equal(weft_stream_state(stream, &puppet_methods), &state);
    assert_null(weft_stream_state(stream, &others));
    assert_null(weft_stream_state(ours.stream, &puppet_methods));
}

static void making_and_closing_need_no_task(void **state) {
    (void)state;
    puppet own = {0};
    fail_allocation(1);
    assert_null(weft_stream_new(&puppet_methods, &own));
    assert_int_equal(own.closes + own.frees, 0);
    weft_stream *stream = open_puppet(&own);
    assert_int_equal(weft_append(stream, "x", 1), 0);
    weft_close(stream);
    assert_int_equal(own.frees, 1);
}

static async ssize_t read_as_told(void *state, void *buffer, size_t size) {
    (void)buffer;
    (void)size;
    return *(ssize_t *)state;
}

static async ssize_t write_as_told(void *state, const void *buffer, size_t size) {
    return await read_as_told(state, (void *)buffer, size);
}

static async int shut_as_told(void *state) {
    return (int)*(ssize_t *)state;
}

static async void result_that_is_not_allowed_becomes_an_error(void) {
    static const weft_stream_methods methods = {
        .read = read_as_told, .write = write_as_told, .shutdown = shut_as_told};
    static const ssize_t wrong[] = {LARGE, -EAGAIN, -EBADF, -100000};
    ssize_t told = 0;
    weft_stream *stream = weft_stream_new(&methods, &told);
    defer weft_close(stream);
    assert_int_equal(await weft_write(stream, "x", 1), -EIO);
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        told = wrong[i];
        assert_int_equal(await weft_read(stream, received, 8), -EIO);
        assert_int_equal(await weft_read_line(stream, received, 8), -EIO);
        assert_int_equal(await weft_write(stream, "x", 1), -EIO);
        assert_int_equal(await weft_shutdown(stream), -EIO);
    }
}

static async void methods_run_one_at_a_time_and_a_close_cancels_them(void) {
    puppet state = {0};
    weft_stream *stream = open_puppet(&state);
    reading got[2];
    int results[2];
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, read_into(&got[0], stream, 1));
    weft_spawn(&tasks, read_into(&got[1], stream, 1));
    weft_spawn(&tasks, write_into(&results[0], stream, "x", 1));
    weft_spawn(&tasks, shut_into(&results[1], stream));
    await poll_once();
    assert_int_equal(state.waiting, 2);
    weft_close(stream);
    assert_int_equal(state.closes, 1);
    assert_int_equal(state.frees, 0);
    await weft_join(&tasks);
    assert_int_equal(state.frees, 1);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(got[i].result, -EBADF);
        assert_int_equal(results[i], -EBADF);
    }
}

static async int use_until_error(weft_stream *stream, bool reads) {
    ssize_t result = 0;
    while (result >= 0)
        result =
            reads ? await weft_read_exact(stream, received, 3) : await weft_write(stream, "abc", 3);
    return (int)result;
}

/* The puppet checks it. Such a task is stopped only where it gives way. */
static async void no_method_starts_after_a_close_or_a_cancel(void) {
    const char *bytes = pattern();
    for (int round = 0; round < 32; round++) {
        puppet state = {
            .input = bytes, .input_size = LARGE, .output = received, .room = LARGE, .step = 1};
        weft_stream *stream = open_puppet(&state);
        WEFT_GROUP(tasks);
        weft_spawn(&tasks, use_until_error(stream, round % 2));
        for (int i = 0; i <= round / 4; i++)
            await weft_yield();
        bool cancels = round / 2 % 2;
        if (cancels)
            weft_group_cancel(&tasks);
        else
            weft_close(stream);
        assert_int_equal(await weft_join(&tasks), cancels ? -ECANCELED : -EBADF);
        if (cancels)
            weft_close(stream);
        assert_int_equal(state.frees, 1);
    }
}

/* A layer shaped like TLS: records with a length before them, and an empty one for the end. */
typedef struct layer {
    weft_stream *below;
    unsigned char record[255];
    size_t start;
    size_t end;
    /* The length of the next record, once that has been read. */
    unsigned char length;
    bool has_length;
} layer;

static async ssize_t read_layer(void *state, void *buffer, size_t size) {
    layer *self = state;
    if (self->start == self->end) {
        int error = self->has_length ? 0 : await weft_read_exact(self->below, &self->length, 1);
        self->has_length = error == 0;
        if (error == 0)
            error = await weft_read_exact(self->below, self->record, self->length);
        if (error < 0)
            return error == -EPIPE || error == -EBADMSG ? -ECONNRESET : error;
        self->start = 0;
        self->end = self->length;
        self->has_length = self->length == 0;
    }
    size = size < self->end - self->start ? size : self->end - self->start;
    memcpy(buffer, self->record + self->start, size);
    self->start += size;
    return (ssize_t)size;
}

static async int flush_layer(void *state) {
    return await weft_flush(((layer *)state)->below);
}

static async ssize_t write_layer(void *state, const void *buffer, size_t size) {
    layer *self = state;
    int error = weft_unflushed(self->below) < 16384 ? 0 : await flush_layer(self);
    if (error < 0)
        return error;
    unsigned char length = size < 255 ? (unsigned char)size : 255;
    weft_append(self->below, &length, 1);
    error = weft_append(self->below, buffer, length);
    return error < 0 ? error : length;
}

static async int shut_layer(void *state) {
    layer *self = state;
    weft_append(self->below, "", 1);
    return await weft_shutdown(self->below);
}

static void free_layer(void *state) {
    weft_close(((layer *)state)->below);
    free(state);
}

static weft_stream *open_layer(weft_stream *below) {
    static const weft_stream_methods methods = {.read = read_layer,
                                                .write = write_layer,
                                                .flush = flush_layer,
                                                .shutdown = shut_layer,
                                                .free = free_layer};
    layer *self = calloc(1, sizeof *self);
    self->below = below;
    return weft_stream_new(&methods, self);
}

static async void write_and_shut(weft_stream *stream) {
    assert_int_equal(await weft_write(stream, pattern(), LARGE), 0);
    assert_int_equal(await weft_shutdown(stream), 0);
}

static async void echo_and_shut(weft_stream *stream) {
    assert_int_equal(await weft_copy(stream, stream), LARGE);
    assert_int_equal(await weft_shutdown(stream), 0);
}

static async void two_layers_carry_both_directions_at_once(void) {
    server host;
    await open_server(&host, LOCAL, NULL);
    defer weft_listener_close(host.listener);
    weft_stream *ends[2];
    assert_int_equal(await weft_connect(&ends[0], host.address, NULL), 0);
    assert_int_equal(await weft_accept(host.listener, &ends[1]), 0);
    weft_stream *near = open_layer(open_layer(ends[0]));
    defer weft_close(near);
    weft_stream *far = open_layer(open_layer(ends[1]));
    defer weft_close(far);
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, write_and_shut(near));
    weft_spawn(&tasks, echo_and_shut(far));
    char *all;
    assert_int_equal(await weft_read_all(near, &all, LARGE), LARGE);
    defer free(all);
    assert_memory_equal(all, pattern(), LARGE);
    await weft_join(&tasks);
}

static async void every_call_that_writes_gets_its_bytes_through_a_layer(void) {
    puppet below = {.output = received, .room = 100};
    weft_stream *stream = open_layer(open_puppet(&below));
    defer weft_close(stream);
    assert_int_equal(await weft_write(stream, "a", 1), 0);
    assert_int_equal(below.written, 2);
    assert_int_equal(await weft_write_some(stream, "b", 1), 1);
    assert_int_equal(below.written, 4);
    weft_append(stream, "c", 1);
    assert_int_equal(await weft_flush(stream), 0);
    assert_int_equal(below.written, 6);
    puppet source = {0};
    feed(&source, "d");
    weft_stream *from = open_puppet(&source);
    defer weft_close(from);
    assert_int_equal(await weft_timeout(0, weft_copy(stream, from)), -ETIMEDOUT);
    assert_int_equal(below.written, 8);
}

static async void whole_write_that_a_layer_could_not_send_is_no_success(void) {
    puppet below = {.output = received, .room = 1};
    weft_stream *stream = open_layer(open_puppet(&below));
    defer weft_close(stream);
    assert_int_equal(await weft_timeout(0, weft_write(stream, "abc", 3)), -ETIMEDOUT);
    make_room(&below, 100);
    assert_int_equal(await weft_write(stream, "other", 5), -EPIPE);
}

static async void peer_gets_just_what_cancelled_partial_writes_reported(void) {
    puppet below = {.output = received};
    weft_stream *stream = open_layer(open_puppet(&below));
    defer weft_close(stream);
    assert_int_equal(await weft_timeout(0, weft_write_some(stream, "abc", 3)), 3);
    assert_int_equal(await weft_timeout(0, weft_flush(stream)), -ETIMEDOUT);
    make_room(&below, 100);
    assert_int_equal(await weft_write(stream, "de", 2), 0);
    assert_int_equal(below.written, 7);
    assert_memory_equal(received, "\3abc\2de", 7);
}

static async void arm_sees_what_a_layer_holds_though_the_socket_is_quiet(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    ours.stream = open_layer(ours.stream);
    deliver(&ours, "\3abc");
    assert_int_equal(await weft_read(ours.stream, received, 1), 1);
    for (int i = 1; i < 3; i++) {
        size_t count;
        weft_arm arm = weft_on_read(ours.stream, received + i, 1, &count);
        assert_int_equal(await weft_select(NULL, &arm, 1), 0);
    }
    assert_memory_equal(received, "abc", 3);
}

static async void closing_a_layer_under_a_read_closes_the_socket(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    ours.stream = open_layer(ours.stream);
    reading got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, read_into(&got, ours.stream, 1));
    await poll_once();
    close_stream(&ours);
    await weft_join(&tasks);
    assert_int_equal(got.result, -EBADF);
    assert_int_equal(await drain(&ours, received, 1), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(missing_methods_have_defaults),
        ASYNC_TEST(state_is_given_only_for_the_same_methods),
        PLAIN_TEST(making_and_closing_need_no_task),
        ASYNC_TEST(result_that_is_not_allowed_becomes_an_error),
        ASYNC_TEST(methods_run_one_at_a_time_and_a_close_cancels_them),
        ASYNC_TEST(no_method_starts_after_a_close_or_a_cancel),
        ASYNC_TEST(two_layers_carry_both_directions_at_once),
        ASYNC_TEST(every_call_that_writes_gets_its_bytes_through_a_layer),
        ASYNC_TEST(whole_write_that_a_layer_could_not_send_is_no_success),
        ASYNC_TEST(peer_gets_just_what_cancelled_partial_writes_reported),
        ASYNC_TEST(arm_sees_what_a_layer_holds_though_the_socket_is_quiet),
        ASYNC_TEST(closing_a_layer_under_a_read_closes_the_socket),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
