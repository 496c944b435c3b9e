/* An echo server for the load client. */
#include "workloads.h"
#include <limits.h>
#include <signal.h>

typedef struct connection {
    uv_tcp_t socket;
    uv_write_t write;
    char buffer[];
} connection;

static size_t capacity;

static void on_close(uv_handle_t *handle) {
    free(handle->data);
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    (void)suggested;
    connection *self = handle->data;
    *buffer = (uv_buf_t){.base = self->buffer, .len = capacity};
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer);

static void on_written(uv_write_t *write, int status) {
    if (status < 0 || uv_read_start(write->handle, lend_buffer, on_read) < 0)
        uv_close((uv_handle_t *)write->handle, on_close);
}

/* uv_try_write saves a request and a callback whenever the socket takes everything. */
static int send_back(uv_stream_t *stream, uv_buf_t data) {
    int sent = uv_try_write(stream, &data, 1);
    if (sent == UV_EAGAIN)
        sent = 0;
    if (sent < 0 || (size_t)sent == data.len)
        return sent;
    data.base += sent;
    data.len -= (size_t)sent;
    /* The rest stays in the buffer, so nothing may be read into it until that is written. */
    uv_read_stop(stream);
    connection *self = stream->data;
    return uv_write(&self->write, stream, &data, 1, on_written);
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer) {
    if (count == 0)
        return;
    if (count < 0 || send_back(stream, uv_buf_init(buffer->base, (unsigned)count)) < 0)
        uv_close((uv_handle_t *)stream, on_close);
}

static void on_connection(uv_stream_t *listener, int status) {
    check_result(status);
    connection *self = malloc(sizeof *self + capacity);
    if (!self)
        bench_fail("out of memory");
    check_result(uv_tcp_init(listener->loop, &self->socket));
    self->socket.data = self;
    check_result(uv_accept(listener, (uv_stream_t *)&self->socket));
    check_result(uv_read_start((uv_stream_t *)&self->socket, lend_buffer, on_read));
}

void serve(size_t buffer_size) {
    bench_check(buffer_size <= INT_MAX, "the buffer is too large");
    capacity = buffer_size;
    /* libuv sends with write(), which raises it once the peer has gone. */
    signal(SIGPIPE, SIG_IGN);

    uv_tcp_t listener;
    struct sockaddr_in address;
    int length = sizeof address;
    check_result(uv_tcp_init(uv_default_loop(), &listener));
    check_result(uv_ip4_addr("127.0.0.1", 0, &address));
    check_result(uv_tcp_bind(&listener, (struct sockaddr *)&address, 0));
    /* Connections inherit it, which saves each a system call. */
    check_result(uv_tcp_nodelay(&listener, 1));
    /* The kernel lowers the backlog to its own limit. */
    check_result(uv_listen((uv_stream_t *)&listener, INT_MAX, on_connection));
    check_result(uv_tcp_getsockname(&listener, (struct sockaddr *)&address, &length));
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
