/* The floor for readiness: edge-triggered epoll, with one recv and one send a round trip. */
#include "server.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    EVENTS = 256
};

struct connection {
    int socket;
    bool watches_room;
    size_t sent;
    size_t received;
    char buffer[];
};

const char server_version[] = BENCH_COMPILER;

static void watch(int poller, int operation, struct connection *connection) {
    struct epoll_event event = {
        .events = EPOLLIN | EPOLLRDHUP | EPOLLET | (connection->watches_room ? EPOLLOUT : 0),
        .data.ptr = connection,
    };
    bench_require(epoll_ctl(poller, operation, connection->socket, &event), "epoll_ctl");
}

/* The listener is level-triggered. Taking one connection a turn saves the accept that would fail,
 * for which the kernel makes and frees a whole socket. */
static void accept_one(int poller, int listener, size_t buffer_bytes) {
    int socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
    if (socket < 0 && (errno == EAGAIN || errno == ECONNABORTED))
        return;
    bench_require(socket, "accept4");
    struct connection *connection = malloc(sizeof *connection + buffer_bytes);
    bench_check(connection != NULL, "out of memory");
    *connection = (struct connection){.socket = socket};
    watch(poller, EPOLL_CTL_ADD, connection);
} /* NOLINT(clang-analyzer-unix.Malloc): the kernel keeps the pointer. */

/* Returns false, with errno set, if some of the buffer is still unsent. */
static bool flush(struct connection *connection) {
    while (connection->sent < connection->received) {
        ssize_t size = send(connection->socket, connection->buffer + connection->sent,
                            connection->received - connection->sent, MSG_NOSIGNAL);
        if (size < 0)
            return false;
        connection->sent += (size_t)size;
    }
    return true;
}

/* Returns whether the connection goes on. */
static bool echo(int poller, struct connection *connection, uint32_t events, size_t buffer_bytes) {
    /* A short read empties the socket, except that an end behind the data brings no new event. */
    bool ending = events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR);
    bool emptied = false;
    while (flush(connection)) {
        if (emptied)
            return true;
        ssize_t size = recv(connection->socket, connection->buffer, buffer_bytes, 0);
        if (size <= 0)
            return size < 0 && errno == EAGAIN;
        connection->sent = 0;
        connection->received = (size_t)size;
        emptied = connection->received < buffer_bytes && !ending;
    }
    if (errno != EAGAIN)
        return false;
    if (!connection->watches_room) {
        connection->watches_room = true;
        watch(poller, EPOLL_CTL_MOD, connection);
    }
    return true;
}

_Noreturn void serve(int listener, size_t buffer_bytes) {
    int poller = bench_require(epoll_create1(0), "epoll_create1");
    struct epoll_event arrivals = {.events = EPOLLIN, .data.ptr = NULL};
    bench_require(fcntl(listener, F_SETFL, O_NONBLOCK), "fcntl");
    bench_require(epoll_ctl(poller, EPOLL_CTL_ADD, listener, &arrivals), "epoll_ctl");

    for (;;) {
        struct epoll_event events[EVENTS];
        int count = epoll_wait(poller, events, EVENTS, -1);
        if (count < 0 && errno != EINTR)
            bench_require(count, "epoll_wait");
        for (int i = 0; i < count; i++) {
            struct connection *connection = events[i].data.ptr;
            if (!connection) {
                accept_one(poller, listener, buffer_bytes);
            } else if (!echo(poller, connection, events[i].events, buffer_bytes)) {
                close(connection->socket);
                free(connection);
            }
        }
    }
}
