#include "spy.h"

#include "backend/reactor.h"
#include <sys/socket.h>

struct epoll_event;
struct io_uring_sqe;

spy_state spy;
static void (*real_poll)(weft__poller *poller, int64_t timeout);

/* A request that was kept from the kernel, and the result that it is to have. */
static const weft__op *replaced;
static int replacement;

int __real_accept4(int fd, struct sockaddr *address, socklen_t *size, int flags);
int __real_enter_test(void **state);
int __real_epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event);
void *__real_malloc(size_t size);
ssize_t __real_recv(int fd, void *buffer, size_t size, int flags);
ssize_t __real_send(int fd, const void *buffer, size_t size, int flags);
int __real_socket(int family, int type, int protocol);
long __real_syscall(long number, ...);
void *__real_weft__frame_new(const void *site);
void __real_weft__handle_report(weft__reactor *reactor, int fd, weft__direction direction);
__attribute__((weak)) void __real_weft__io_uring_prepare(struct io_uring_sqe *, const weft__op *);
void __real_weft__op_end(weft__op *op, int result);
int __real_weft__reactor_open(weft_loop *loop);

int __wrap_enter_test(void **state) {
    spy = (spy_state){0};
    return __real_enter_test(state);
}

void spy_fail(spy_call *call, int failures, int error) {
    call->failures = failures;
    call->error = error;
}

static bool fails(spy_call *call) {
    call->count++;
    if (call->failures == 0)
        return false;
    call->failures--;
    errno = call->error;
    return true;
}

int __wrap_accept4(int fd, struct sockaddr *address, socklen_t *size, int flags) {
    return fails(&spy.accept) ? -1 : __real_accept4(fd, address, size, flags);
}

int __wrap_epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event) {
    return event && fails(&spy.registration) ? -1 : __real_epoll_ctl(epoll, operation, fd, event);
}

void *__wrap_malloc(size_t size) {
    return fails(&spy.malloc) ? NULL : __real_malloc(size);
}

ssize_t __wrap_recv(int fd, void *buffer, size_t size, int flags) {
    return fails(&spy.recv) ? -1 : __real_recv(fd, buffer, size, flags);
}

ssize_t __wrap_send(int fd, const void *buffer, size_t size, int flags) {
    if (spy.trickles)
        return 1;
    return fails(&spy.send) ? -1 : __real_send(fd, buffer, size, flags);
}

int __wrap_socket(int family, int type, int protocol) {
    spy.last_socket = __real_socket(family, type, protocol);
    return spy.last_socket;
}

/* The only raw system call that sockets lead to is epoll_pwait2. */
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
    return fails(&spy.precise_wait) ? -1 : __real_syscall(number, a, b, c, d, e, f);
}

void *__wrap_weft__frame_new(const void *site) {
    spy.frames++;
    return __real_weft__frame_new(site);
}

static bool is_replaced(const weft__op *op) {
    spy_call *calls[] = {[WEFT__RECEIVE] = &spy.recv, [WEFT__SEND] = &spy.send};
    if (op->kind == WEFT__SEND && spy.trickles)
        replacement = 1;
    else if (op->kind <= WEFT__SEND && fails(calls[op->kind]))
        replacement = -errno;
    else
        return false;
    return true;
}

/* In place of a request goes one that fails at once. */
void __wrap_weft__io_uring_prepare(struct io_uring_sqe *request, const weft__op *op) {
    static weft__handle no_descriptor = {.fd = -1};
    static const weft__op harmless = {.kind = WEFT__RECEIVE, .handle = &no_descriptor};
    if (is_replaced(op))
        replaced = op;
    __real_weft__io_uring_prepare(request, op == replaced ? &harmless : op);
}

void __wrap_weft__op_end(weft__op *op, int result) {
    spy.events++;
    if (op == replaced) {
        result = replacement;
        replaced = NULL;
    }
    __real_weft__op_end(op, result);
}

void __wrap_weft__handle_report(weft__reactor *reactor, int fd, weft__direction direction) {
    spy.events++;
    __real_weft__handle_report(reactor, fd, direction);
}

static void counted_poll(weft__poller *poller, int64_t timeout) {
    spy.polls++;
    if (spy.cries_wolf)
        weft__handle_report((weft__reactor *)poller, spy.last_socket, WEFT__OUTPUT);
    else
        real_poll(poller, timeout);
    spy.cries_wolf = false;
}

int __wrap_weft__reactor_open(weft_loop *loop) {
    int error = __real_weft__reactor_open(loop);
    if (error == 0 && loop->poller->poll != counted_poll) {
        real_poll = loop->poller->poll;
        loop->poller->poll = counted_poll;
    }
    return error;
}
