/* TCP, UDP and Unix sockets. */
#include "fixture.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>

#define TCP "127.0.0.1:0"
#define UNIX "unix:socket"

enum {
    /* More than the system buffers, so that both ends have to wait in both directions. */
    LARGE = 16 * 1024 * 1024,
    CHUNK = 16 * 1024
};

typedef struct pair {
    weft_listener *listener;
    weft_stream *client;
    weft_stream *server;
    char address[32];
} pair;

static char pattern[LARGE];

WEFT_FRAME(void, open_pair) {
    pair *ends;
    const char *address;
};

static async void open_pair(pair *ends, const char *address) {
    WEFT_START(open_pair, ends, address);
}

WEFT_BEGIN(open_pair, f)
    EXPECT(0, weft_listen(&f->ends->listener, f->address, NULL));
    int port = weft_listener_port(f->ends->listener);
    if (port < 0)
        snprintf(f->ends->address, sizeof f->ends->address, "%s", f->address);
    else
        snprintf(f->ends->address, sizeof f->ends->address, "127.0.0.1:%d", port);
    EXPECT(0, weft_connect(&f->ends->client, f->ends->address, NULL));
    EXPECT(0, weft_accept(f->ends->listener, &f->ends->server));
WEFT_END

static void close_stream(weft_stream **stream) {
    weft_close(*stream);
    *stream = NULL;
}

static void close_pair(const pair *ends) {
    weft_listener_close(ends->listener);
    weft_close(ends->client);
    weft_close(ends->server);
}

WEFT_FRAME(void, echo) {
    weft_stream *stream;
    ssize_t count;
    char chunk[CHUNK];
};

static async void echo(weft_stream *stream) {
    WEFT_START(echo, stream);
}

WEFT_BEGIN(echo, f)
    do {
        WEFT_AWAIT_TO(f->count, weft_read(f->stream, f->chunk, CHUNK));
        assert_true(f->count >= 0);
        EXPECT(0, weft_write(f->stream, f->chunk, (size_t)f->count));
    } while (f->count > 0);
    EXPECT(0, weft_shutdown(f->stream));
WEFT_END

WEFT_FRAME(void, echo_the_pattern) {
    const char *address;
    pair ends;
    weft_group tasks;
    ssize_t count;
    ssize_t total;
    char chunk[CHUNK];
};

WEFT_BEGIN(echo_the_pattern, f)
    WEFT_AWAIT(open_pair(&f->ends, f->address));
    weft_group_begin(&f->tasks);
    weft_spawn(&f->tasks, echo(f->ends.server));
    weft_spawn(&f->tasks, weft_write(f->ends.client, pattern, LARGE));
    for (; f->total < LARGE; f->total += f->count) {
        WEFT_AWAIT_TO(f->count, weft_read(f->ends.client, f->chunk, CHUNK));
        assert_true(f->count > 0 && f->total + f->count <= LARGE);
        assert_memory_equal(f->chunk, pattern + f->total, (size_t)f->count);
    }
    EXPECT(0, weft_shutdown(f->ends.client));
    EXPECT(0, weft_read(f->ends.client, f->chunk, CHUNK));
    EXPECT(0, weft_join(&f->tasks));
    WEFT_AWAIT(weft_group_end(&f->tasks));
    close_pair(&f->ends);
WEFT_END

static async void tcp_echoes_every_byte_and_then_the_end(void) {
    WEFT_START(echo_the_pattern, TCP);
}

static async void unix_socket_echoes_every_byte_and_then_the_end(void) {
    WEFT_START(echo_the_pattern, UNIX);
}

WEFT_FRAME(void, both_ends_are_nonblocking_undelayed_and_closed_on_exec) {
    pair ends;
};

WITHOUT_PARAMETERS(both_ends_are_nonblocking_undelayed_and_closed_on_exec)

WEFT_BEGIN(both_ends_are_nonblocking_undelayed_and_closed_on_exec, f)
    WEFT_AWAIT(open_pair(&f->ends, TCP));
    for (int end = 0; end < 2; end++) {
        int fd = weft_stream_fd(end ? f->ends.client : f->ends.server);
        assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
        assert_true(fcntl(fd, F_GETFL) & O_NONBLOCK);
        int undelayed = 0;
        socklen_t size = sizeof undelayed;
        assert_int_equal(getsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &undelayed, &size), 0);
        assert_true(undelayed);
    }
    close_pair(&f->ends);
WEFT_END

WEFT_FRAME(void, cancelled_read_and_accept_take_nothing) {
    pair ends;
    weft_stream *second[2];
    char byte;
};

WITHOUT_PARAMETERS(cancelled_read_and_accept_take_nothing)

WEFT_BEGIN(cancelled_read_and_accept_take_nothing, f)
    WEFT_AWAIT(open_pair(&f->ends, TCP));
    EXPECT(-ETIMEDOUT, weft_timeout(WEFT_MS(1), weft_read(f->ends.server, &f->byte, 1)));
    EXPECT(0, weft_write(f->ends.client, "x", 1));
    EXPECT(1, weft_read(f->ends.server, &f->byte, 1));
    assert_int_equal(f->byte, 'x');

    EXPECT(-ETIMEDOUT, weft_timeout(WEFT_MS(1), weft_accept(f->ends.listener, &f->second[0])));
    EXPECT(0, weft_connect(&f->second[1], f->ends.address, NULL));
    EXPECT(0, weft_accept(f->ends.listener, &f->second[0]));
    weft_close(f->second[0]);
    weft_close(f->second[1]);
    close_pair(&f->ends);
WEFT_END

WEFT_FRAME(void, closing_wakes_the_reader_the_writer_and_the_acceptor) {
    pair ends;
    weft_group tasks;
    weft_stream *accepted;
    ssize_t reading;
    int writing;
    int accepting;
    char byte;
};

WITHOUT_PARAMETERS(closing_wakes_the_reader_the_writer_and_the_acceptor)

WEFT_BEGIN(closing_wakes_the_reader_the_writer_and_the_acceptor, f)
    WEFT_AWAIT(open_pair(&f->ends, UNIX));
    weft_group_begin(&f->tasks);
    weft_spawn_into(&f->tasks, &f->reading, weft_read(f->ends.server, &f->byte, 1));
    weft_spawn_into(&f->tasks, &f->writing, weft_write(f->ends.server, pattern, LARGE));
    weft_spawn_into(&f->tasks, &f->accepting, weft_accept(f->ends.listener, &f->accepted));
    EXPECT(0, settle());
    close_pair(&f->ends);
    WEFT_AWAIT(weft_join(&f->tasks));
    WEFT_AWAIT(weft_group_end(&f->tasks));
    assert_int_equal(f->reading, -EBADF);
    assert_int_equal(f->writing, -EBADF);
    assert_int_equal(f->accepting, -EBADF);
WEFT_END

WEFT_FRAME(void, last_bytes_and_the_end_come_after_one_report) {
    pair ends;
    char bytes[8];
};

WITHOUT_PARAMETERS(last_bytes_and_the_end_come_after_one_report)

WEFT_BEGIN(last_bytes_and_the_end_come_after_one_report, f)
    WEFT_AWAIT(open_pair(&f->ends, UNIX));
    EXPECT(-ETIMEDOUT, weft_timeout(WEFT_MS(1), weft_read(f->ends.server, f->bytes, 1)));
    EXPECT(0, weft_write(f->ends.client, "last", 4));
    close_stream(&f->ends.client);
    EXPECT(4, weft_read(f->ends.server, f->bytes, sizeof f->bytes));
    EXPECT(0, weft_read(f->ends.server, f->bytes, sizeof f->bytes));
    close_pair(&f->ends);
WEFT_END

WEFT_FRAME(void, write_to_a_closed_peer_raises_no_signal) {
    pair ends;
};

WITHOUT_PARAMETERS(write_to_a_closed_peer_raises_no_signal)

WEFT_BEGIN(write_to_a_closed_peer_raises_no_signal, f)
    WEFT_AWAIT(open_pair(&f->ends, UNIX));
    close_stream(&f->ends.client);
    EXPECT(-EPIPE, weft_write(f->ends.server, "x", 1));
    close_pair(&f->ends);
WEFT_END

WEFT_FRAME(void, reset_is_not_taken_for_the_end) {
    pair ends;
    char byte;
};

WITHOUT_PARAMETERS(reset_is_not_taken_for_the_end)

WEFT_BEGIN(reset_is_not_taken_for_the_end, f)
    WEFT_AWAIT(open_pair(&f->ends, TCP));
    EXPECT(-ETIMEDOUT, weft_timeout(WEFT_MS(1), weft_read(f->ends.server, &f->byte, 1)));
    struct linger at_once = {.l_onoff = 1};
    int fd = weft_stream_fd(f->ends.client);
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once), 0);
    close_stream(&f->ends.client);
    EXPECT(-ECONNRESET, weft_read(f->ends.server, &f->byte, 1));
    close_pair(&f->ends);
WEFT_END

WEFT_FRAME(void, connect_to_a_closed_port_is_refused) {
    pair ends;
    weft_stream *stream;
};

WITHOUT_PARAMETERS(connect_to_a_closed_port_is_refused)

WEFT_BEGIN(connect_to_a_closed_port_is_refused, f)
    /* The connection keeps the port from being given to another program. */
    WEFT_AWAIT(open_pair(&f->ends, TCP));
    weft_listener_close(f->ends.listener);
    f->ends.listener = NULL;
    EXPECT(-ECONNREFUSED, weft_connect(&f->stream, f->ends.address, NULL));
    close_pair(&f->ends);
WEFT_END

WEFT_FRAME(void, long_datagram_is_cut_and_names_its_sender) {
    weft_udp *udp;
    weft_address own;
    weft_datagram datagram;
    weft_group tasks;
    char bytes[2];
};

WITHOUT_PARAMETERS(long_datagram_is_cut_and_names_its_sender)

WEFT_BEGIN(long_datagram_is_cut_and_names_its_sender, f)
    assert_int_equal(weft_udp_open(&f->udp, "127.0.0.1:0", NULL), 0);
    assert_int_equal(weft_udp_local_address(f->udp, &f->own), 0);
    weft_group_begin(&f->tasks);
    weft_spawn(&f->tasks, weft_udp_send_to(f->udp, "weft", 4, &f->own));
    EXPECT(2, weft_udp_recv(f->udp, f->bytes, sizeof f->bytes, &f->datagram));
    assert_memory_equal(f->bytes, "we", 2);
    assert_true(f->datagram.truncated);
    assert_true(weft_address_equal(&f->datagram.from, &f->own));
    EXPECT(0, weft_join(&f->tasks));
    WEFT_AWAIT(weft_group_end(&f->tasks));
    weft_udp_close(f->udp);
WEFT_END

int main(void) {
    for (uint32_t i = 0; i < LARGE; i++)
        pattern[i] = (char)(i * 2654435761U >> 24);
    const struct CMUnitTest tests[] = {
        PORTABLE_TEST(tcp_echoes_every_byte_and_then_the_end),
        PORTABLE_TEST(unix_socket_echoes_every_byte_and_then_the_end),
        PORTABLE_TEST(both_ends_are_nonblocking_undelayed_and_closed_on_exec),
        PORTABLE_TEST(cancelled_read_and_accept_take_nothing),
        PORTABLE_TEST(closing_wakes_the_reader_the_writer_and_the_acceptor),
        PORTABLE_TEST(last_bytes_and_the_end_come_after_one_report),
        PORTABLE_TEST(write_to_a_closed_peer_raises_no_signal),
        PORTABLE_TEST(reset_is_not_taken_for_the_end),
        PORTABLE_TEST(connect_to_a_closed_port_is_refused),
        PORTABLE_TEST(long_datagram_is_cut_and_names_its_sender),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
