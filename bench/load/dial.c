/* Connections to the server, and the messages that go over them. */
#include "load.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

enum {
    /* Far fewer than the ephemeral ports, so that the kernel finds a free one at once. */
    CONNECTIONS_A_SOURCE = 4096
};

/* A closed connection holds its port for a minute, in TIME_WAIT. Moving through the addresses of
 * 127.1.0.0/16 keeps one run from using up the ports of the next, or those of 127.0.0.1. */
static struct sockaddr_in next_source(void) {
    static uint64_t dialled;
    static uint64_t state;
    static uint32_t host;
    if (dialled == 0)
        state = (uint64_t)bench_now();
    if (dialled++ % CONNECTIONS_A_SOURCE == 0)
        host = 0x7f010000 | (uint16_t)bench_random(&state);
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(host)};
}

static void enable(int descriptor, int level, int option) {
    int on = 1;
    bench_require(setsockopt(descriptor, level, option, &on, sizeof on), "setsockopt");
}

int dial(const struct server *server) {
    struct sockaddr_in source = next_source();
    struct sockaddr_in target = {
        .sin_family = AF_INET,
        .sin_port = htons(server->port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int descriptor = bench_require(socket(AF_INET, SOCK_STREAM, 0), "socket");
    enable(descriptor, IPPROTO_TCP, TCP_NODELAY);
    enable(descriptor, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT);
    bench_require(bind(descriptor, (struct sockaddr *)&source, sizeof source), "bind");
    bench_require(connect(descriptor, (struct sockaddr *)&target, sizeof target), "connect");
    return descriptor;
}

void message_fill(char message[MESSAGE_BYTES], uint64_t serial) {
    for (size_t offset = 0; offset < MESSAGE_BYTES; offset += sizeof(uint64_t)) {
        uint64_t word = bench_random(&serial);
        memcpy(message + offset, &word, sizeof word);
    }
}
