/* Who is at the other end of a Unix socket. */
#include "net.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void expect_peer(const weft_stream *stream, pid_t pid) {
    weft_credentials peer;
    assert_int_equal(weft_stream_peer_credentials(stream, &peer), 0);
    assert_int_equal(peer.pid, pid);
    assert_int_equal(peer.uid, geteuid());
    assert_int_equal(peer.gid, getegid());
}

static void expect_nobody(const weft_stream *stream, int error) {
    weft_credentials peer = {0};
    assert_int_equal(weft_stream_peer_credentials(stream, &peer), error);
    assert_true(peer.uid == (uid_t)-1 && peer.gid == (gid_t)-1);
}

static async void both_ends_know_each_other_even_after_a_close(void) {
    pid_t self = simulator ? 0 : getpid();
    server host;
    await open_server(&host, LOCAL, NULL);
    defer weft_listener_close(host.listener);
    weft_stream *ends[4];
    assert_int_equal(await weft_connect(&ends[0], LOCAL, NULL), 0);
    assert_int_equal(await weft_accept(host.listener, &ends[1]), 0);
    assert_int_equal(weft_socket_pair(&ends[2], &ends[3]), 0);
    for (size_t i = 0; i < COUNT(ends); i++) {
        expect_peer(ends[i], self);
        weft_close(ends[i]);
    }
}

static async void server_learns_of_a_client_that_has_ended(void) {
    server host;
    await open_server(&host, LOCAL, NULL);
    defer weft_listener_close(host.listener);
    weft_address address = address_of(LOCAL);
    size_t size;
    const struct sockaddr *path = weft_address_sockaddr(&address, &size);
    pid_t child = fork();
    if (child == 0)
        _exit(connect(socket(AF_UNIX, SOCK_STREAM, 0), path, size) < 0);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    weft_stream *client;
    assert_int_equal(await weft_accept(host.listener, &client), 0);
    defer weft_close(client);
    expect_peer(client, child);
}

static async void tcp_and_pipes_have_nobody(void) {
    pair tcp;
    await open_pair(&tcp, IPV4);
    defer close_pair(&tcp);
    expect_nobody(tcp.stream, -EAFNOSUPPORT);
    weft_stream *ends[2];
    assert_int_equal(weft_pipe(&ends[0], &ends[1]), 0);
    expect_nobody(ends[0], -ENOTSOCK);
    weft_close(ends[0]);
    weft_close(ends[1]);
}

static async void socket_that_was_never_connected_has_nobody(void) {
    weft_stream *stream;
    assert_int_equal(weft_stream_from_fd(&stream, socket(AF_UNIX, SOCK_STREAM, 0)), 0);
    defer weft_close(stream);
    expect_nobody(stream, -ENOTCONN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(both_ends_know_each_other_even_after_a_close),
        REAL_ONLY(FORKS, ASYNC_TEST(server_learns_of_a_client_that_has_ended)),
        ASYNC_TEST(tcp_and_pipes_have_nobody),
        REAL_ONLY(DESCRIPTORS, ASYNC_TEST(socket_that_was_never_connected_has_nobody)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
