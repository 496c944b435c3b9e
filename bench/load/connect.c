/* Short connections: connect, one round trip, an orderly close. */
#include "load.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    OPEN_AT_ONCE = 32,
    WARM_UP_CONNECTIONS = 256
};

static int begin(const struct server *server, uint64_t serial) {
    char message[MESSAGE_BYTES];
    message_fill(message, serial);
    int descriptor = dial(server);
    bench_check(send(descriptor, message, sizeof message, 0) == MESSAGE_BYTES, "cannot send");
    return descriptor;
}

static void finish(int descriptor, uint64_t serial) {
    char message[MESSAGE_BYTES];
    char reply[MESSAGE_BYTES];
    message_fill(message, serial);
    bench_check(recv(descriptor, reply, sizeof reply, MSG_WAITALL) == MESSAGE_BYTES,
                "the server ended a connection early");
    bench_check(memcmp(reply, message, sizeof reply) == 0, "a reply differs from its message");
    close(descriptor);
}

static void churn(const struct server *server, uint64_t connections) {
    int descriptors[OPEN_AT_ONCE];
    uint64_t begun = 0;
    for (uint64_t finished = 0; finished < connections; finished++) {
        for (; begun < connections && begun - finished < OPEN_AT_ONCE; begun++)
            descriptors[begun % OPEN_AT_ONCE] = begin(server, begun);
        finish(descriptors[finished % OPEN_AT_ONCE], finished);
    }
}

void load_connect(const struct server *server, uint64_t connections) {
    churn(server, WARM_UP_CONNECTIONS);
    struct meter meter = meter_start(server);
    churn(server, connections);
    meter_stop(&meter, server);
    meter_report(&meter, connections);
}
