/* Plain calls on simulated sockets and pipes. They make attempts, with no loop or task. */
#include "on_sim.h"

#include "backend/op.h"
#include "backend/sim/flow.h"
#include "stream/stream.h"
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

static int attempt(descriptor *self, weft__op op, bool blocks) {
    const weft__simulation *outer = act_as(self->host);
    op.handle = &self->handle;
    int result;
    do
        result = weft__sim_system.attempt(&op);
    while (weft__op_must_wait(&op, result) && blocks && take_next_event());
    weft__simulated = outer;
    return result;
}

/* Only Weft's own reads and writes are to be cut short, so this goes on for as long as it can. */
static ssize_t transfer(descriptor *self, weft__op op, int flags) {
    bool blocks = self->blocks && !(flags & MSG_DONTWAIT);
    ssize_t total = 0;
    int count;
    while ((count = attempt(self, op, blocks)) > 0) {
        total += count;
        op.into = (char *)op.into + count;
        op.size -= (size_t)count;
        blocks &= op.kind == WEFT__WRITE;
        if (op.size == 0)
            break;
    }
    return total > 0 ? total : with_errno(count);
}

static ssize_t peek(const weft__sim_end *end, void *buffer, size_t size) {
    const weft__sim_packet *first = end->unread.first;
    if (!first)
        return with_errno(-EAGAIN);
    size = size < first->size - first->start ? size : first->size - first->start;
    memcpy(buffer, first->bytes + first->start, size);
    return (ssize_t)size;
}

static ssize_t receive(int fd, void *buffer, size_t size, int flags) {
    descriptor *self = find_descriptor(fd);
    if (!self)
        return -1;
    if (weft__handle_is(&self->handle, WEFT__DISK_FILE))
        return read_file(self, buffer, size);
    if (flags & MSG_PEEK)
        return peek(self->handle.object, buffer, size);
    return transfer(self, (weft__op){.kind = WEFT__READ, .into = buffer, .size = size}, flags);
}

static ssize_t send_bytes(int fd, const void *bytes, size_t size, int flags) {
    descriptor *self = find_descriptor(fd);
    if (!self)
        return -1;
    if (weft__handle_is(&self->handle, WEFT__DISK_FILE))
        return write_file(self, bytes, size);
    return transfer(self, (weft__op){.kind = WEFT__WRITE, .from = bytes, .size = size}, flags);
}

static ssize_t read_bytes(int fd, void *buffer, size_t size) {
    return receive(fd, buffer, size, 0);
}

static ssize_t write_bytes(int fd, const void *bytes, size_t size) {
    return send_bytes(fd, bytes, size, 0);
}

static ssize_t send_to(int fd, const void *bytes, size_t size, const weft_address *to) {
    descriptor *self = find_descriptor(fd);
    weft__op op = {.kind = WEFT__SEND_DATAGRAM, .from = bytes, .size = size, .address = to};
    return self ? with_errno(attempt(self, op, false)) : -1;
}

static int accept_any(int fd) {
    descriptor *self = find_descriptor(fd);
    weft__handle accepted = {0};
    weft__op op = {.kind = WEFT__ACCEPT, .accepted = &accepted};
    if (!self || with_errno(attempt(self, op, false)) < 0)
        return -1;
    return add_descriptor(accepted, self->host, false);
}

static int shut(int fd, int how) {
    descriptor *self = find_descriptor(fd);
    if (!self || how != SHUT_WR)
        return with_errno(self ? -ENOTSUP : -EBADF);
    const weft__simulation *outer = act_as(self->host);
    int result = weft__sim_system.shutdown(&self->handle);
    weft__simulated = outer;
    return with_errno(result);
}

static int set_option(int fd, int level, int name, const void *value, socklen_t size) {
    (void)size;
    descriptor *self = find_descriptor(fd);
    if (!self)
        return -1;
    if (level != SOL_SOCKET || (name != SO_LINGER && name != SO_RCVBUF && name != SO_SNDBUF))
        return with_errno(-ENOPROTOOPT);
    weft__option option = {.setting = name == SO_LINGER ? WEFT__RESET_ON_CLOSE : WEFT__BUFFERS};
    *(name == SO_SNDBUF ? &option.second : &option.value) =
        name == SO_LINGER ? ((const struct linger *)value)->l_onoff : *(const int *)value;
    const weft__simulation *outer = act_as(self->host);
    int result = weft__sim_system.set(&self->handle, &option);
    weft__simulated = outer;
    return with_errno(result);
}

static bool has_event(const weft__handle *handle, short events) {
    if (events == POLLOUT)
        return weft__sim_system.ask(handle, WEFT__IS_WRITABLE);
    if (events == POLLIN || weft__handle_is(handle, WEFT__DATAGRAMS))
        return weft__sim_system.ask(handle, WEFT__IS_READABLE);
    const weft__sim_end *end = handle->object;
    return end->error != 0 || (events == POLLRDHUP && end->has_got_fin);
}

static int poll_one(int fd, short events, int milliseconds) {
    const descriptor *self = find_descriptor(fd);
    if (!self)
        return -1;
    const weft__simulation *outer = act_as(self->host);
    int64_t end = self->host->sim->now + WEFT_MS(milliseconds);
    bool is_ready;
    do
        is_ready = has_event(&self->handle, events);
    while (!is_ready && self->host->sim->now < end && take_next_event());
    weft__simulated = outer;
    return is_ready;
}

static void wait_for_packets(int fd) {
    const weft__sim_end *end = find_descriptor(fd)->handle.object;
    while ((end->in_flight.first || end->peer->in_flight.first) && take_next_event())
        continue;
}

/* NULL for loopback and for a Unix name. */
static weft__sim_host *owner_of(const weft_address *address) {
    weft__address_parts parts = weft__address_parts_of(address);
    return parts.family == WEFT__IPV4 ? weft__sim_owner_of(near_host->sim, parts.host) : NULL;
}

static int connect_to(const weft_address *to) {
    descriptor self = {.host = owner_of(to) ? far_host : near_host};
    const weft__simulation *outer = act_as(self.host);
    int error = weft__sim_system.open_client(&self.handle, to, NULL, &(weft_connect_options){0});
    weft__simulated = outer;
    if (error < 0)
        return with_errno(error);
    weft__op op = {.kind = WEFT__CONNECT, .address = to};
    /* Within a host, the answer comes with no event. */
    if ((error = attempt(&self, op, false)) == -EINPROGRESS)
        error = attempt(&self, op, true);
    if (error == 0)
        return add_descriptor(self.handle, self.host, true);
    weft__sim_system.close(&self.handle);
    return with_errno(error);
}

static int listen_at(weft_address *at) {
    const weft__sim_host *host = owner_of(at) ? owner_of(at) : near_host;
    const weft__simulation *outer = act_as(host);
    weft__handle handle;
    int error = weft__sim_system.listen(&handle, at, &(weft_listen_options){0});
    if (error == 0)
        weft__sim_system.address(&handle, false, at);
    weft__simulated = outer;
    return error < 0 ? with_errno(error) : add_descriptor(handle, host, false);
}

/* No stream can be made of a simulated descriptor, so this makes two and takes one apart. */
static int open_pair(bool is_pipe, bool near_reads, weft_stream **near) {
    weft_stream *ends[2];
    int error = is_pipe ? weft_pipe(&ends[0], &ends[1]) : weft_socket_pair(&ends[0], &ends[1]);
    if (error < 0)
        return with_errno(error);
    *near = ends[!near_reads];
    weft_stream *far = ends[near_reads];
    int fd = add_descriptor(*far->handle, near_host, false);
    far->handle->is_open = false;
    weft_close(far);
    return fd;
}

void simulate_sockets(plain_calls *calls, simulator_calls *others) {
    calls->read = read_bytes;
    calls->write = write_bytes;
    calls->recv = receive;
    calls->send = send_bytes;
    calls->sendto = send_to;
    calls->accept = accept_any;
    calls->shutdown = shut;
    calls->setsockopt = set_option;
    calls->poll = poll_one;
    others->connect = connect_to;
    others->listen = listen_at;
    others->open_pair = open_pair;
    others->wait_for_packets = wait_for_packets;
}
