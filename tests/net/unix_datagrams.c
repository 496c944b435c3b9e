/* Unix datagram sockets. A network of its own gives the test its own abstract names. */
#include "net.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define NAMELESS "unix:"

enum {
    /* More than a receiver's queue or a sender's buffer holds. */
    MANY = 600,
    CROWD = 5
};

static async void named_sender_can_be_answered_and_a_nameless_one_cannot(void) {
    static const char *const names[][2] = {{LOCAL, "unix:@client"}, {"unix:@server", LOCAL}};
    for (size_t i = 0; i < COUNT(names); i++) {
        weft_udp *server = open_udp(names[i][0], NULL);
        defer weft_udp_close(server);
        weft_address to = address_of(names[i][0]);
        for (int is_named = 0; is_named < 2; is_named++) {
            weft_udp *client = open_udp(is_named ? names[i][1] : NAMELESS, NULL);
            defer weft_udp_close(client);
            await send_text(client, "ping", &to);
            char bytes[2];
            weft_datagram request;
            assert_int_equal(await weft_udp_recv(server, bytes, sizeof bytes, &request), 2);
            assert_true(request.truncated);
            weft_address sender = local_of(client);
            assert_true(weft_address_equal(&request.from, &sender));
            assert_int_equal(await weft_udp_send_to(server, "pong", 4, &request.from),
                             is_named ? 0 : -EINVAL);
            if (is_named)
                await expect_text(client, "pong");
        }
    }
}

static async void wrong_destination_says_why(void) {
    weft_udp *udp = open_udp(NAMELESS, NULL);
    defer weft_udp_close(udp);
    weft_listener *listeners[2];
    assert_int_equal(await weft_listen(&listeners[0], "unix:listener", NULL), 0);
    defer weft_listener_close(listeners[0]);
    assert_int_equal(await weft_listen(&listeners[1], "unix:@listener", NULL), 0);
    defer weft_listener_close(listeners[1]);
    weft_udp *taken = open_udp(LOCAL, NULL);
    defer weft_udp_close(taken);
    weft_address address = address_of(LOCAL);
    assert_int_equal(weft_udp_connect(taken, &address), 0);
    static const struct {
        const char *to;
        int error;
    } cases[] = {{"unix:missing", -ENOENT},
                 {"unix:listener", -EPROTOTYPE},
                 {"unix:@listener", -ECONNREFUSED},
                 {LOCAL, -EPERM},
                 {"127.0.0.1:7000", -EAFNOSUPPORT}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        address = address_of(cases[i].to);
        assert_int_equal(await weft_udp_send_to(udp, "", 0, &address), cases[i].error);
        assert_int_equal(weft_udp_connect(udp, &address), cases[i].error);
    }
    assert_int_equal(await weft_udp_send(udp, "", 0), -EDESTADDRREQ);
    assert_int_equal(await weft_udp_send(taken, pattern(), LARGE), -EMSGSIZE);
    assert_int_equal(weft_udp_set_ttl(udp, 1), -EAFNOSUPPORT);
    weft_stream *stream;
    assert_int_equal(await weft_connect(&stream, LOCAL, NULL), -EPROTOTYPE);
}

static async void path_is_kept_from_rivals_and_removed_by_the_close(void) {
    weft_udp *first = open_udp(LOCAL, NULL);
    weft_udp *second;
    weft_listener *listener;
    assert_int_equal(weft_udp_open(&second, LOCAL, NULL), -EADDRINUSE);
    assert_int_equal(await weft_listen(&listener, LOCAL, NULL), -EADDRINUSE);
    assert_int_equal(await weft_timeout(0, weft_udp_recv(first, NULL, 0, NULL)), -ETIMEDOUT);
    weft_udp_close(first);
    assert_int_equal(await weft_path_remove("socket"), -ENOENT);
}

typedef struct flood {
    weft_udp *sender;
    /* NULL if `sender` is connected. */
    const weft_address *to;
    int id;
    int sent;
    int result;
} flood;

/* Each datagram is the sender's id and its own index. */
static async void send_numbers(flood *self) {
    self->result = PENDING;
    int error = 0;
    while (self->sent < MANY && error == 0) {
        int numbers[] = {self->id, self->sent};
        weft_udp_message message = {.buffer = numbers, .size = sizeof numbers, .to = self->to};
        if (self->sent % 2) {
            await weft_udp_send_many(self->sender, &message, 1);
            error = message.error;
        } else {
            error = await weft_udp_send_to(self->sender, numbers, sizeof numbers, self->to);
        }
        self->sent += error == 0;
    }
    self->result = error;
}

static flood open_flood(const weft_address *to, bool connects) {
    flood self = {.sender = open_udp(NAMELESS, NULL), .to = connects ? NULL : to};
    if (connects)
        assert_int_equal(weft_udp_connect(self.sender, to), 0);
    return self;
}

static async void crowd_waits_for_room_and_loses_nothing(void) {
    weft_udp *receiver = open_udp(LOCAL, NULL);
    defer weft_udp_close(receiver);
    weft_address to = address_of(LOCAL);
    flood floods[CROWD];
    WEFT_GROUP(tasks);
    for (int i = 0; i < CROWD; i++) {
        floods[i] = open_flood(&to, i % 2);
        floods[i].id = i;
        weft_spawn(&tasks, send_numbers(&floods[i]));
    }
    int received[CROWD] = {0};
    for (int i = 0; i < CROWD * MANY; i++) {
        int numbers[2];
        weft_udp_slot slot = {.buffer = numbers, .size = sizeof numbers};
        assert_int_equal(await weft_udp_recv_many(receiver, &slot, 1), 1);
        assert_int_equal(numbers[1], received[numbers[0]]++);
    }
    await weft_join(&tasks);
    for (int i = 0; i < CROWD; i++)
        weft_udp_close(floods[i].sender);
}

static async void wait_for_stall(const flood *self) {
    for (int before = -1; before != self->sent;) {
        before = self->sent;
        for (int i = 0; i < 4; i++)
            await poll_once();
    }
    assert_int_equal(self->result, PENDING);
}

static async void stalled_send_that_loses_a_race_sends_nothing_and_blocks_no_other(void) {
    for (int connects = 0; connects < 2; connects++) {
        weft_udp *receiver = open_udp(LOCAL, NULL);
        defer weft_udp_close(receiver);
        weft_udp *other = open_udp("unix:@other", NULL);
        defer weft_udp_close(other);
        weft_address to = address_of(LOCAL);
        flood self = open_flood(&to, connects);
        defer weft_udp_close(self.sender);
        await weft_race(NULL, send_numbers(&self), wait_for_stall(&self));
        assert_int_equal(self.result, -ECANCELED);

        weft_address elsewhere = local_of(other);
        await send_text(self.sender, "free", &elsewhere);
        await expect_text(other, "free");
        for (int i = 0; i < self.sent; i++)
            assert_int_equal(await weft_udp_recv(receiver, NULL, 0, NULL), 0);
        await send_text(self.sender, "next", self.to);
        await expect_text(receiver, "next");
    }
}

static async void close_of_either_end_wakes_a_stalled_send(void) {
    for (int i = 0; i < 4; i++) {
        bool closes_sender = i / 2;
        weft_udp *receiver = open_udp("unix:@receiver", NULL);
        weft_address to = local_of(receiver);
        flood self = open_flood(&to, i % 2);
        WEFT_GROUP(tasks);
        weft_spawn(&tasks, send_numbers(&self));
        await wait_for_stall(&self);
        weft_udp_close(closes_sender ? self.sender : receiver);
        await weft_join(&tasks);
        assert_int_equal(self.result, closes_sender ? -EBADF : -ECONNREFUSED);
        if (!closes_sender)
            assert_int_equal(await weft_udp_send(self.sender, "", 0), -EDESTADDRREQ);
        weft_udp_close(closes_sender ? receiver : self.sender);
    }
}

static async void dead_path_is_replaced(void) {
    int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
    weft_address address = address_of(LOCAL);
    size_t size;
    const struct sockaddr *path = weft_address_sockaddr(&address, &size);
    assert_int_equal(bind(fd, path, size), 0);
    close(fd);
    weft_udp_close(open_udp(LOCAL, NULL));
    assert_int_equal(access("socket", F_OK), -1);
}

/* The fixture would find a descriptor that had come in. */
static async void adopted_socket_takes_the_bytes_and_no_descriptors(void) {
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends), 0);
    weft_udp *udp;
    assert_int_equal(weft_udp_from_fd(&udp, ends[0]), 0);
    defer weft_udp_close(udp);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct cmsghdr part = {
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(control, &part, sizeof part);
    memcpy(control + CMSG_LEN(0), &ends[1], sizeof(int));
    struct iovec bytes = {"x", 1};
    struct msghdr message = {.msg_iov = &bytes,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    assert_int_equal(sendmsg(ends[1], &message, 0), 1);
    close(ends[1]);
    await expect_text(udp, "x");
}

int main(void) {
    enter_namespace();
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(named_sender_can_be_answered_and_a_nameless_one_cannot),
        ASYNC_TEST(wrong_destination_says_why),
        ASYNC_TEST(path_is_kept_from_rivals_and_removed_by_the_close),
        ASYNC_TEST(crowd_waits_for_room_and_loses_nothing),
        ASYNC_TEST(stalled_send_that_loses_a_race_sends_nothing_and_blocks_no_other),
        ASYNC_TEST(close_of_either_end_wakes_a_stalled_send),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(dead_path_is_replaced)),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(adopted_socket_takes_the_bytes_and_no_descriptors)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
