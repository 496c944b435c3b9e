/* Simulated hosts in a ring. Each echoes for the one before it, and keeps one message in flight to
 * or from the next. A request and its answer count as two messages. */
#include "io.h"

enum {
    MESSAGE_SIZE = 64,
    NAME_SIZE = 32,
};

typedef struct member {
    char name[NAME_SIZE];
    /* The next host's. */
    char peer[NAME_SIZE];
    uint64_t rounds;
    weft_stream *stream;
    weft_udp *udp;
} member;

typedef struct protocol {
    async int (*echo)(void);
    async int (*open)(member *self);
    async int (*ask)(member *self, const void *request, void *answer);
} protocol;

static async int echo_tcp(void) {
    weft_listener *listener;
    check_result(await weft_listen(&listener, "0.0.0.0:7", NULL));
    defer weft_listener_close(listener);
    weft_stream *stream;
    check_result(await weft_accept(listener, &stream));
    defer weft_close(stream);
    char bytes[MESSAGE_SIZE];
    int error = 0;
    while (error == 0 && (error = await weft_read_exact(stream, bytes, sizeof bytes)) == 0)
        error = await weft_write(stream, bytes, sizeof bytes);
    return error;
}

static async int open_tcp(member *self) {
    return await weft_connect(&self->stream, self->peer, NULL);
}

static async int ask_tcp(member *self, const void *request, void *answer) {
    check_result(await weft_write(self->stream, request, MESSAGE_SIZE));
    return await weft_read_exact(self->stream, answer, MESSAGE_SIZE);
}

static async int echo_udp(void) {
    weft_udp *udp;
    check_result(weft_udp_open(&udp, "0.0.0.0:7", NULL));
    defer weft_udp_close(udp);
    char bytes[MESSAGE_SIZE];
    weft_datagram got;
    ssize_t result = 0;
    while (result == 0 && (result = await weft_udp_recv(udp, bytes, sizeof bytes, &got)) >= 0)
        result = await weft_udp_send_to(udp, bytes, got.size, &got.from);
    return (int)result;
}

static async int open_udp(member *self) {
    weft_address peer;
    check_result(await weft_resolve(&peer, 1, self->peer, NULL));
    check_result(weft_udp_open(&self->udp, "0.0.0.0:0", NULL));
    return weft_udp_connect(self->udp, &peer);
}

static async int ask_udp(member *self, const void *request, void *answer) {
    check_result(await weft_udp_send(self->udp, request, MESSAGE_SIZE));
    return (int)await weft_udp_recv(self->udp, answer, MESSAGE_SIZE, NULL);
}

static async void ask_often(const protocol *way, member *self) {
    uint64_t request[MESSAGE_SIZE / sizeof(uint64_t)] = {0};
    char answer[MESSAGE_SIZE];
    for (; request[0] < self->rounds; request[0]++) {
        check_result(await way->ask(self, request, answer));
        bench_check(memcmp(request, answer, sizeof answer) == 0, "an answer was wrong");
    }
}

/* The options are the defaults, so the seed varies latencies and cuts reads and writes. */
static double time_ring(const protocol *way, const job *job) {
    weft_sim *sim = weft_sim_new(NULL);
    member *members = calloc(job->size, sizeof *members);
    bench_check(members != NULL, "out of memory");
    uint64_t rounds = (rounds_of(job) + 1) / 2;
    for (size_t i = 0; i < job->size; i++) {
        members[i].rounds = rounds;
        snprintf(members[i].name, NAME_SIZE, "host%zu", i);
        snprintf(members[i].peer, NAME_SIZE, "host%zu:7", (size_t)((i + 1) % job->size));
        weft_sim_spawn_daemon(sim, members[i].name, way->echo());
    }
    /* The echoes are open by the end of this. */
    weft_sim_spawn(sim, members[0].name, weft_sleep(1));
    check_result(weft_sim_run(sim));
    for (size_t i = 0; i < job->size; i++)
        weft_sim_spawn(sim, members[i].name, way->open(&members[i]));
    check_result(weft_sim_run(sim));

    int64_t start = bench_cpu_time();
    for (size_t i = 0; i < job->size; i++)
        weft_sim_spawn(sim, members[i].name, ask_often(way, &members[i]));
    check_result(weft_sim_run(sim));
    double each = (double)(bench_cpu_time() - start) / (double)(2 * rounds * job->size);

    weft_sim_free(sim);
    for (size_t i = 0; i < job->size; i++) {
        weft_close(members[i].stream);
        weft_udp_close(members[i].udp);
    }
    free(members);
    return each;
}

async double time_simulated_tcp(const job *job) {
    return time_ring(&(protocol){echo_tcp, open_tcp, ask_tcp}, job);
}

async double time_simulated_udp(const job *job) {
    return time_ring(&(protocol){echo_udp, open_udp, ask_udp}, job);
}
