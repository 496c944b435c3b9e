/* The floor for completions: io_uring, with one system call a turn of the loop. */
#include "server.h"

#include <liburing.h>
#include <unistd.h>

enum {
    SUBMISSIONS = 256,
    COMPLETIONS = 32768
};

/* It has one request in the ring at any time: a send while bytes are unsent, or else a receive. */
struct connection {
    int socket;
    size_t sent;
    size_t received;
    char buffer[];
};

const char server_version[] = BENCH_COMPILER ", liburing " LIBURING_VERSION;

static struct io_uring_sqe *next_request(struct io_uring *ring) {
    struct io_uring_sqe *request;
    while (!(request = io_uring_get_sqe(ring)))
        bench_require_code(io_uring_submit(ring), "io_uring_submit");
    return request;
}

static void start_accepting(struct io_uring *ring, int listener) {
    struct io_uring_sqe *request = next_request(ring);
    io_uring_prep_multishot_accept(request, listener, NULL, NULL, 0);
    io_uring_sqe_set_data(request, NULL);
}

static void proceed(struct io_uring *ring, struct connection *connection, size_t buffer_bytes) {
    struct io_uring_sqe *request = next_request(ring);
    if (connection->sent < connection->received)
        io_uring_prep_send(request, connection->socket, connection->buffer + connection->sent,
                           connection->received - connection->sent, MSG_NOSIGNAL);
    else
        io_uring_prep_recv(request, connection->socket, connection->buffer, buffer_bytes, 0);
    io_uring_sqe_set_data(request, connection);
}

static void accepted(struct io_uring *ring, int result, size_t buffer_bytes) {
    if (result == -ECONNABORTED)
        return;
    struct connection *connection = malloc(sizeof *connection + buffer_bytes);
    bench_check(connection != NULL, "out of memory");
    *connection = (struct connection){.socket = bench_require_code(result, "accept")};
    proceed(ring, connection, buffer_bytes);
}

static void transferred(struct io_uring *ring, struct connection *connection, int result,
                        size_t buffer_bytes) {
    if (result <= 0) {
        close(connection->socket);
        free(connection);
        return;
    }
    if (connection->sent < connection->received) {
        connection->sent += (size_t)result;
    } else {
        connection->sent = 0;
        connection->received = (size_t)result;
    }
    proceed(ring, connection, buffer_bytes);
}

_Noreturn void serve(int listener, size_t buffer_bytes) {
    struct io_uring ring;
    struct io_uring_params parameters = {
        .flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_CQSIZE,
        .cq_entries = COMPLETIONS,
    };
    bench_require_code(io_uring_queue_init_params(SUBMISSIONS, &ring, &parameters),
                       "io_uring_queue_init_params");
    bench_require_code(io_uring_register_ring_fd(&ring), "io_uring_register_ring_fd");
    start_accepting(&ring, listener);

    for (;;) {
        int result = io_uring_submit_and_wait(&ring, 1);
        if (result != -EINTR)
            bench_require_code(result, "io_uring_submit_and_wait");
        unsigned head;
        unsigned seen = 0;
        struct io_uring_cqe *completion;
        io_uring_for_each_cqe(&ring, head, completion) {
            struct connection *connection = io_uring_cqe_get_data(completion);
            if (connection) {
                transferred(&ring, connection, completion->res, buffer_bytes);
            } else {
                accepted(&ring, completion->res, buffer_bytes);
                if (!(completion->flags & IORING_CQE_F_MORE))
                    start_accepting(&ring, listener);
            }
            seen++;
        }
        io_uring_cq_advance(&ring, seen);
    }
}
