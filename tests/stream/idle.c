/* What a connection costs in resident memory while it waits for a borrowed buffer. The clients are
 * in another process. WEFT_CONNECTIONS says how many there are. */
#include "backend/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <netinet/in.h>

enum {
    MOST_BYTES_EACH = 512,
    /* These come before the first measurement, and pay for what a loop needs only once. */
    FIRST_CONNECTIONS = 8,
};

static int connections = 900;
static int serving;

static void require(bool condition) {
    if (!condition)
        _exit(1);
}

static void exchange(int fd) {
    char answer[4];
    require(write(fd, "ping", 4) == 4);
    require(recv(fd, answer, 4, MSG_WAITALL) == 4 && memcmp(answer, "ping", 4) == 0);
}

/* Each order is a port and a number of connections to add, each of which is used once. The
 * resets at the exit leave no port in TIME_WAIT. */
static void run_clients(int control) {
    static const struct linger at_once = {.l_onoff = 1};
    int order[2];
    while (read(control, order, sizeof order) == sizeof order) {
        struct sockaddr_in address = {.sin_family = AF_INET,
                                      .sin_port = htons((uint16_t)order[0]),
                                      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
        for (int i = 0; i < order[1]; i++) {
            int fd = socket(AF_INET, SOCK_STREAM, 0);
            require(setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once) == 0);
            require(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
            exchange(fd);
        }
        require(write(control, "", 1) == 1);
    }
    _exit(0);
}

static async void echo(weft_stream *peer) {
    defer weft_close(peer);
    serving++;
    defer serving--;
    char *bytes;
    ssize_t count;
    while ((count = await weft_read_borrowed(peer, &bytes)) > 0) {
        defer weft_give_back(bytes);
        if (await weft_write(peer, bytes, (size_t)count) < 0)
            break;
    }
}

static async void serve(weft_listener *listener) {
    WEFT_GROUP(clients);
    weft_stream *peer;
    while (await weft_accept(listener, &peer) == 0)
        weft_spawn(&clients, echo(peer));
}

static async void add_clients(int control, int port, int count) {
    int order[] = {port, count};
    assert_int_equal(write(control, order, sizeof order), sizeof order);
    assert_int_equal(await weft_wait_readable(control), 0);
    char done;
    assert_int_equal(read(control, &done, 1), 1);
    await poll_once();
}

/* This file walks the page tables, where /proc/self/statm gives an estimate. Pages of code are
 * left out, since they come and go with the system's cache. */
static long resident_bytes(void) {
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    assert_non_null(file);
    long size = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, "Anonymous:", 10) == 0)
            size = strtol(line + 10, NULL, 10) * 1024;
    fclose(file);
    assert_true(size > 0);
    return size;
}

static async void measure(int control) {
    server host;
    await open_server(&host, IPV4, NULL);
    defer weft_listener_close(host.listener);
    int port = weft_listener_port(host.listener);
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, serve(host.listener));
    await add_clients(control, port, FIRST_CONNECTIONS);

    long before = resident_bytes();
    await add_clients(control, port, connections);
    long each = (resident_bytes() - before) / connections;
    print_message("%d idle connections on %s: %ld bytes each\n", connections,
                  weft_loop_backend(weft_loop_current()), each);
    assert_int_equal(serving, FIRST_CONNECTIONS + connections);
    assert_in_range(each, 1, MOST_BYTES_EACH - 1);
}

static void idle_connection_costs_under_512_bytes(void **state) {
    (void)state;
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    if (limit.rlim_max < (rlim_t)connections + 64)
        fail_msg("the hard limit on open files must be %d or more", connections + 64);
    limit.rlim_cur = (rlim_t)connections + 64;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    /* A huge page would count whole from its first byte. */
    assert_int_equal(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0), 0);

    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        close(ends[0]);
        run_clients(ends[1]);
    }
    close(ends[1]);
    assert_int_equal(weft_run(measure(ends[0])), 0);
    close(ends[0]);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void) {
    const char *wanted = getenv("WEFT_CONNECTIONS");
    if (wanted)
        connections = (int)strtol(wanted, NULL, 10);
    const struct CMUnitTest tests[] = {
        REAL_ONLY(FORKS, PLAIN_TEST(idle_connection_costs_under_512_bytes)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
