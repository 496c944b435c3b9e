/* One connection that sends a long stream while it reads the stream back. */
#include "load.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    /* A prime, so that a lost or repeated buffer of any usual size shifts the pattern. */
    PERIOD_BYTES = 131071,
    CHUNK_BYTES = 128 * 1024,
    PATTERN_BYTES = PERIOD_BYTES + CHUNK_BYTES,
    IN_FLIGHT_BYTES = 1024 * 1024,
    WARM_UP_BYTES = 16 * 1024 * 1024
};

/* It is in a file because sendfile lends the pages to the socket, where send would copy them. */
struct pattern {
    int file;
    char *bytes;
};

static struct pattern make_pattern(void) {
    int file = bench_require(memfd_create("pattern", 0), "memfd_create");
    bench_require(ftruncate(file, PATTERN_BYTES), "ftruncate");
    char *bytes = mmap(NULL, PATTERN_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    bench_check(bytes != MAP_FAILED, "cannot map the pattern");
    for (uint64_t i = 0; i < PATTERN_BYTES; i++) {
        uint64_t state = i % PERIOD_BYTES;
        bytes[i] = (char)bench_random(&state);
    }
    return (struct pattern){file, bytes};
}

static size_t moved(ssize_t result, const char *call) {
    if (result < 0 && errno == EAGAIN)
        return 0;
    bench_check(result != 0, "the server ended the connection early");
    return (size_t)bench_require((int)result, call);
}

static size_t send_some(int peer, const struct pattern *pattern, uint64_t sent, uint64_t total) {
    off_t offset = (off_t)(sent % PERIOD_BYTES);
    size_t size = total - sent < CHUNK_BYTES ? total - sent : CHUNK_BYTES;
    return moved(sendfile(peer, pattern->file, &offset, size), "sendfile");
}

static size_t receive_some(int peer, const struct pattern *pattern, uint64_t received) {
    static char reply[CHUNK_BYTES];
    size_t size = moved(recv(peer, reply, sizeof reply, 0), "recv");
    bench_check(memcmp(reply, pattern->bytes + received % PERIOD_BYTES, size) == 0,
                "the stream came back changed");
    return size;
}

static void transfer(int peer, const struct pattern *pattern, uint64_t total) {
    uint64_t sent = 0;
    uint64_t received = 0;
    while (received < total) {
        bool may_send = sent < total && sent - received < IN_FLIGHT_BYTES;
        size_t out = may_send ? send_some(peer, pattern, sent, total) : 0;
        size_t in = receive_some(peer, pattern, received);
        sent += out;
        received += in;
        bench_check(received <= sent, "more came back than was sent");
        if (out == 0 && in == 0) {
            struct pollfd wanted = {.fd = peer, .events = may_send ? POLLIN | POLLOUT : POLLIN};
            bench_require(poll(&wanted, 1, -1), "poll");
        }
    }
}

void load_bulk(const struct server *server, uint64_t bytes) {
    struct pattern pattern = make_pattern();
    int peer = dial(server);
    bench_require(fcntl(peer, F_SETFL, O_NONBLOCK), "fcntl");

    transfer(peer, &pattern, WARM_UP_BYTES);
    struct meter meter = meter_start(server);
    transfer(peer, &pattern, bytes);
    meter_stop(&meter, server);
    meter_report(&meter, bytes);

    close(peer);
    munmap(pattern.bytes, PATTERN_BYTES);
    close(pattern.file);
}
