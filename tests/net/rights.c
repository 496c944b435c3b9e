/* Passing descriptors over Unix sockets. */
#include "net.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct conduit {
    weft_stream *from;
    weft_stream *to;
    /* Two different files, to be passed. */
    int files[2];
} conduit;

typedef struct delivery {
    ssize_t result;
    char bytes[8];
    int fds[WEFT_FDS_MAX];
    size_t count;
} delivery;

static conduit open_conduit(void) {
    conduit self = {.files = {open("/dev/null", O_RDONLY), open("/dev/zero", O_RDONLY)}};
    assert_int_equal(weft_socket_pair(&self.from, &self.to), 0);
    return self;
}

static void close_conduit(const conduit *self) {
    weft_close(self->from);
    weft_close(self->to);
    assert_int_equal(close(self->files[0]), 0);
    assert_int_equal(close(self->files[1]), 0);
}

static async void pass(const conduit *self, const char *text, size_t count) {
    assert_int_equal(await weft_write_fds(self->from, text, strlen(text), self->files, count),
                     strlen(text));
}

static async void take_into(delivery *got, weft_stream *stream, size_t room) {
    *got = (delivery){.result = PENDING, .count = SIZE_MAX};
    got->result =
        await weft_read_fds(stream, got->bytes, sizeof got->bytes - 1, got->fds, room, &got->count);
}

static void expect_delivery(const conduit *self, const delivery *got, const char *text,
                            size_t count) {
    assert_int_equal(got->result, strlen(text));
    assert_string_equal(got->bytes, text);
    assert_int_equal(got->count, count);
    for (size_t i = 0; i < count; i++) {
        struct stat sent;
        struct stat received;
        assert_int_equal(fstat(self->files[i % 2], &sent), 0);
        assert_int_equal(fstat(got->fds[i], &received), 0);
        assert_int_equal(received.st_rdev, sent.st_rdev);
        assert_int_equal(fcntl(got->fds[i], F_GETFD), FD_CLOEXEC);
        close(got->fds[i]);
    }
}

static async void expect_next(const conduit *self, const char *text, size_t count) {
    delivery got;
    await take_into(&got, self->to, WEFT_FDS_MAX);
    expect_delivery(self, &got, text, count);
}

static void expect_failure(const delivery *got, int error) {
    assert_int_equal(got->result, error);
    assert_int_equal(got->count, 0);
}

/* All of it comes with one event, and each read stops short. */
static async void each_write_arrives_with_its_own_descriptors_and_then_the_end(void) {
    conduit self = open_conduit();
    defer close_conduit(&self);
    delivery got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, take_into(&got, self.to, 2));
    await poll_once();
    await pass(&self, "two", 2);
    await pass(&self, "one", 1);
    await pass(&self, "none", 0);
    assert_int_equal(await weft_shutdown(self.from), 0);
    await weft_join(&tasks);
    expect_delivery(&self, &got, "two", 2);
    await expect_next(&self, "one", 1);
    await expect_next(&self, "none", 0);
    await expect_next(&self, "", 0);
}

static async void most_descriptors_pass_beside_credentials(void) {
    conduit self = open_conduit();
    defer close_conduit(&self);
    int on = 1;
    assert_int_equal(setsockopt(weft_stream_fd(self.to), SOL_SOCKET, SO_PASSCRED, &on, sizeof on),
                     0);
    int fds[WEFT_FDS_MAX + 1];
    for (size_t i = 0; i < COUNT(fds); i++)
        fds[i] = self.files[i % 2];
    assert_int_equal(await weft_write_fds(self.from, "x", 1, fds, COUNT(fds)), -EINVAL);
    assert_int_equal(await weft_write_fds(self.from, "x", 1, fds, SIZE_MAX), -EINVAL);
    assert_int_equal(await weft_write_fds(self.from, "x", 1, fds, WEFT_FDS_MAX), 1);
    await expect_next(&self, "x", WEFT_FDS_MAX);
}

static async void passed_listener_serves(void) {
    conduit self = open_conduit();
    defer close_conduit(&self);
    server host;
    await open_server(&host, IPV4, NULL);
    int fd = weft_listener_fd(host.listener);
    assert_int_equal(await weft_write_fds(self.from, "x", 1, &fd, 1), 1);
    weft_listener_close(host.listener);
    close(dial(&host));

    delivery got;
    await take_into(&got, self.to, 1);
    assert_int_equal(weft_listener_from_fd(&host.listener, got.fds[0]), 0);
    defer weft_listener_close(host.listener);
    weft_stream *stream;
    assert_int_equal(await weft_accept(host.listener, &stream), 0);
    weft_close(stream);
}

static async void descriptors_that_do_not_fit_are_reported_and_closed(void) {
    conduit self = open_conduit();
    defer close_conduit(&self);
    delivery got;
    await pass(&self, "lost", 2);
    await take_into(&got, self.to, 1);
    expect_failure(&got, -EBADMSG);

    await pass(&self, "lost", 2);
    limit_descriptors(1);
    await take_into(&got, self.to, 2);
    lift_limit();
    expect_failure(&got, -EBADMSG);
    await pass(&self, "kept", 2);
    await expect_next(&self, "kept", 2);
}

static async void buffered_bytes_keep_their_place(void) {
    conduit self = open_conduit();
    defer close_conduit(&self);
    assert_int_equal(await weft_write(self.from, "a\nb", 3), 0);
    char line[8];
    assert_true(await weft_read_line(self.to, line, sizeof line) > 0);
    assert_int_equal(weft_append(self.from, "c", 1), 0);
    await pass(&self, "d", 1);
    await expect_next(&self, "b", 0);
    await expect_next(&self, "cd", 1);
}

static async void expect_both_refuse(weft_stream *stream, int error) {
    delivery got;
    await take_into(&got, stream, 1);
    expect_failure(&got, error);
    assert_int_equal(await weft_write_fds(stream, "x", 1, NULL, 0), error);
    weft_close(stream);
}

static async void only_unix_sockets_pass_descriptors(void) {
    pair tcp;
    await open_pair(&tcp, IPV4);
    defer close_peer(&tcp);
    await expect_both_refuse(tcp.stream, -EAFNOSUPPORT);
    static const weft_stream_methods none;
    weft_stream *others[3] = {weft_stream_new(&none, NULL)};
    assert_int_equal(weft_pipe(&others[1], &others[2]), 0);
    for (size_t i = 0; i < COUNT(others); i++)
        await expect_both_refuse(others[i], -ENOTSOCK);
}

static async void invalid_call_leaves_the_stream_as_it_was(void) {
    conduit self = open_conduit();
    defer close_conduit(&self);
    int fds[] = {self.files[0], -1};
    size_t count;
    assert_int_equal(await weft_write_fds(self.from, "x", 1, fds, 2), -EINVAL);
    assert_int_equal(await weft_write_fds(self.from, "", 0, fds, 1), -EINVAL);
    await pass(&self, "y", 1);
    assert_int_equal(await weft_read_fds(self.to, NULL, 0, fds, 2, &count), -EINVAL);
    await expect_next(&self, "y", 1);
}

static async void write_waits_for_room_and_sends_nothing_if_cancelled(void) {
    conduit self = open_conduit();
    defer close_conduit(&self);
    size_t queued = 0;
    const char *bytes = pattern();
    for (ssize_t n; (n = send(weft_stream_fd(self.from), bytes, LARGE, 0)) > 0;)
        queued += (size_t)n;
    assert_int_equal(await weft_timeout(0, weft_write_fds(self.from, "lost", 4, self.files, 2)),
                     -ETIMEDOUT);
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, pass(&self, "x", 1));
    await poll_once();
    static char filler[LARGE];
    assert_in_range(queued, 1, LARGE);
    assert_int_equal(await weft_read_exact(self.to, filler, queued), 0);
    await weft_join(&tasks);
    await expect_next(&self, "x", 1);
}

static async void reset_is_no_clean_end_and_raises_no_signal(void) {
    conduit self = open_conduit();
    defer close_conduit(&self);
    await pass(&self, "unread", 1);
    weft_close(self.to);
    self.to = NULL;
    delivery got;
    await take_into(&got, self.from, 1);
    expect_failure(&got, -ECONNRESET);
    assert_int_equal(await weft_read(self.from, got.bytes, 1), -ECONNRESET);
    assert_int_equal(await weft_write_fds(self.from, "x", 1, self.files, 1), -ECONNRESET);
}

static async void close_wakes_the_readers_and_leaks_nothing(void) {
    for (int step = 0; step < 3; step++) {
        conduit self = open_conduit();
        defer close_conduit(&self);
        delivery got[2];
        WEFT_GROUP(tasks);
        for (int i = 0; i < 2; i++)
            weft_spawn(&tasks, take_into(&got[i], self.to, 2));
        await poll_once();
        if (step > 0)
            await pass(&self, "x", 2);
        if (step > 1)
            await poll_once();
        weft_close(self.to);
        self.to = NULL;
        await weft_join(&tasks);
        if (step > 1 && got[0].result > 0)
            expect_delivery(&self, &got[0], "x", 2);
        else
            expect_failure(&got[0], -EBADF);
        expect_failure(&got[1], -EBADF);
    }
}

static async void cancelled_task_passes_nothing(void) {
    conduit self = open_conduit();
    defer close_conduit(&self);
    await pass(&self, "x", 1);
    {
        WEFT_SCOPE(scope);
        weft_scope_cancel(&scope);
        delivery got;
        await take_into(&got, self.to, 1);
        expect_failure(&got, -ECANCELED);
        assert_int_equal(await weft_write_fds(self.from, "y", 1, self.files, 1), -ECANCELED);
    }
    assert_int_equal(await weft_shutdown(self.from), 0);
    await expect_next(&self, "x", 1);
    await expect_next(&self, "", 0);
}

static async void cancelled_reads_lose_no_descriptor(void) {
    conduit self = open_conduit();
    defer close_conduit(&self);
    int cancelled = 0;
    for (int tie = 0; tie < tie_count(); tie++) {
        delivery got;
        WEFT_GROUP(readers);
        weft_spawn(&readers, take_into(&got, self.to, 2));
        await let_start(tie);
        await pass(&self, "x", 2);
        await cancel_at_step(&readers, tie);
        if (got.result == -ECANCELED) {
            cancelled++;
            await weft_timeout(WEFT_SEC(30), take_into(&got, self.to, 2));
        }
        expect_delivery(&self, &got, "x", 2);
    }
    assert_in_range(cancelled, 1, tie_count() - 1);
}

static async void descriptors_that_follow_a_line_are_delivered(void) {
    weft_stream *sender, *receiver;
    assert_int_equal(weft_socket_pair(&sender, &receiver), 0);
    defer weft_close(sender);
    defer weft_close(receiver);
    const int passed = STDERR_FILENO;
    char text[16];
    for (int is_wanted = 0; is_wanted < 2; is_wanted++) {
        assert_int_equal(await weft_write(sender, "TAKE\n", 5), 0);
        assert_int_equal(await weft_write_fds(sender, "x", 1, &passed, 1), 1);
        assert_int_equal(await weft_read_line(receiver, text, sizeof text), 4);
        if (!is_wanted)
            assert_int_equal(await weft_read(receiver, text, 1), 1);
    }
    int fds[2];
    size_t count;
    assert_int_equal(await weft_read_fds(receiver, text, sizeof text, fds, 2, &count), 1);
    assert_int_equal(count, 1);
    assert_int_equal(close(fds[0]), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        REAL_ONLY(DESCRIPTORS,
                  ASYNC_TEST(each_write_arrives_with_its_own_descriptors_and_then_the_end)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(most_descriptors_pass_beside_credentials)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(passed_listener_serves)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(descriptors_that_do_not_fit_are_reported_and_closed)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(buffered_bytes_keep_their_place)),
        ASYNC_TEST(only_unix_sockets_pass_descriptors),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(invalid_call_leaves_the_stream_as_it_was)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(write_waits_for_room_and_sends_nothing_if_cancelled)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(reset_is_no_clean_end_and_raises_no_signal)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(close_wakes_the_readers_and_leaks_nothing)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(cancelled_task_passes_nothing)),
        REAL_ONLY(DESCRIPTORS, TIE_TEST(cancelled_reads_lose_no_descriptor)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(descriptors_that_follow_a_line_are_delivered)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
