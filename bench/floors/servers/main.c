/* The start of both hand-written echo servers. */
#include "server.h"

#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

static int listen_on_loopback(void) {
    int listener = bench_require(socket(AF_INET, SOCK_STREAM, 0), "socket");
    /* On Linux, accepted sockets inherit this. */
    int on = 1;
    bench_require(setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");

    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    bench_require(bind(listener, (struct sockaddr *)&address, size), "bind");
    bench_require(listen(listener, INT_MAX), "listen");
    bench_require(getsockname(listener, (struct sockaddr *)&address, &size), "getsockname");
    printf("%d\n", ntohs(address.sin_port));
    bench_require(fflush(stdout), "fflush");
    return listener;
}

int main(int argc, char **argv) {
    if (bench_command(argc, argv, "version", 0)) {
        puts(server_version);
        return 0;
    }
    if (!bench_command(argc, argv, "serve", 1))
        return bench_usage("epoll|io_uring serve BUFFER_BYTES | version");
    uint64_t buffer_bytes = bench_number(argv[2]);
    bench_check(buffer_bytes <= INT_MAX, "the buffer must be under 2 GiB");
    serve(listen_on_loopback(), buffer_bytes);
}
