/* Each system call and allocation of a scenario fails in its turn. The fixture and the sanitiser
 * look for what that leaks. */
#include "faults.h"
#include "net.h"

#include <stdio.h>
#include <unistd.h>

/* Gives 0 or its first error. */
typedef async int scenario(void);

static async void fail_each_call(scenario *run) {
    int failed = 0;
    for (int call = 1;; call++) {
        faults = (fault_plan){.countdown = call};
        int error = await run();
        bool was_spared = faults.countdown > 0;
        faults = (fault_plan){0};
        assert_int_equal(error, was_spared || error == 0 ? 0 : -ENOMEM);
        assert_int_equal(access("socket", F_OK), -1);
        failed += error < 0;
        if (was_spared)
            break;
    }
    assert_true(failed >= 5);
}

static async int connect_through_a_clone(const char *text) {
    static const weft_listen_options listening = {
        .reuse_port = true, .keep_alive = {1, 1, 1}, .receive_buffer = 9000, .send_buffer = 9000};
    static const weft_connect_options connecting = {
        .local_address = IPV6, .keep_alive = {1, 1, 1}, .receive_buffer = 9000};
    weft_listener *listeners[3] = {NULL};
    weft_stream *ends[2] = {NULL};
    weft_address address;
    int error = await weft_listen(&listeners[0], text, &listening);
    if (error == 0)
        error = weft_listener_clone(&listeners[1], listeners[0]);
    if (error == 0) {
        int fd = dup(weft_listener_fd(listeners[1]));
        error = weft_listener_from_fd(&listeners[2], fd);
        if (error < 0)
            assert_int_equal(close(fd), 0);
    }
    if (error == 0)
        error = weft_listener_address(listeners[2], &address);
    if (error == 0)
        error = await weft_connect_address(&ends[0], &address, &connecting);
    if (error == 0)
        assert_int_equal(await weft_accept(listeners[1], &ends[1]), 0);

    /* A close has nobody to tell of a failure. */
    int countdown = faults.countdown;
    faults.countdown = 0;
    for (size_t i = COUNT(listeners); i-- > 0;)
        weft_listener_close(listeners[i]);
    weft_close(ends[0]);
    weft_close(ends[1]);
    faults.countdown = countdown;
    return error;
}

static async int connect_over_tcp(void) {
    return await connect_through_a_clone(IPV6);
}

static async int connect_over_unix(void) {
    return await connect_through_a_clone(LOCAL);
}

static async void listening_and_connecting_survive_any_failure(void) {
    await fail_each_call(connect_over_tcp);
    await fail_each_call(connect_over_unix);
}

static async int pass_a_descriptor(void) {
    weft_stream *ends[2];
    int error = weft_socket_pair(&ends[0], &ends[1]);
    if (error < 0) {
        assert_true(!ends[0] && !ends[1]);
        return error;
    }
    defer weft_close(ends[0]);
    defer weft_close(ends[1]);
    int fd = STDERR_FILENO;
    char byte = 0;
    size_t count = 0;
    ssize_t result = await weft_write_fds(ends[0], &byte, 1, &fd, 1);
    if (result > 0)
        result = await weft_read_fds(ends[1], &byte, 1, &fd, 1, &count);
    if (count > 0)
        close(fd);
    return result < 0 ? (int)result : 0;
}

static async void passing_descriptors_survives_any_failure(void) {
    await fail_each_call(pass_a_descriptor);
}

static async int send_to_itself(const char *text) {
    static const weft_udp_options options = {.receive_buffer = 9000, .send_buffer = 9000};
    weft_udp *udp;
    int error = weft_udp_open(&udp, text, &options);
    if (error < 0)
        return error;
    int fd = dup(weft_udp_fd(udp));
    weft_udp_close(udp);
    error = weft_udp_from_fd(&udp, fd);
    if (error < 0) {
        assert_int_equal(close(fd), 0);
        return error;
    }
    defer weft_udp_close(udp);
    weft_address address;
    error = weft_udp_local_address(udp, &address);
    if (error == 0)
        error = weft_udp_connect(udp, &address);
    if (error == 0)
        error = await weft_udp_send(udp, NULL, 0);
    if (error == 0)
        error = (int)await weft_udp_recv(udp, NULL, 0, NULL);
    return error < 0 ? error : weft_udp_connect(udp, NULL);
}

static async int send_over_udp(void) {
    return await send_to_itself(IPV6);
}

static async int send_over_unix(void) {
    char text[WEFT_ADDRESS_TEXT_SIZE];
    snprintf(text, sizeof text, "unix:@weft-test-%d", getpid());
    return await send_to_itself(text);
}

static async void datagrams_survive_any_failure(void) {
    await fail_each_call(send_over_udp);
    await fail_each_call(send_over_unix);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        REAL_ONLY(SYSTEM_CALLS, ASYNC_TEST(listening_and_connecting_survive_any_failure)),
        REAL_ONLY(SYSTEM_CALLS, ASYNC_TEST(passing_descriptors_survives_any_failure)),
        REAL_ONLY(SYSTEM_CALLS, ASYNC_TEST(datagrams_survive_any_failure)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
