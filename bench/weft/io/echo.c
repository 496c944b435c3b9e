/* An echo server for the load client, and one that runs beside its clients on each core. */
#include "io.h"
#include <stdlib.h>

enum {
    CLIENTS = 100,
    MESSAGE_WORDS = 8,
    SMALL_BUFFER = 512,
};

static async void echo(weft_stream *peer, size_t size) {
    defer weft_close(peer);
    char *buffer = malloc(size);
    bench_check(buffer != NULL, "no memory for a buffer");
    defer free(buffer);
    ssize_t count;
    while ((count = await weft_read(peer, buffer, size)) > 0)
        if (await weft_write(peer, buffer, (size_t)count) < 0)
            break;
}

static async int accept_all(weft_listener *listener, size_t buffer_size) {
    WEFT_GROUP(peers);
    weft_stream *peer;
    int error;
    while ((error = await weft_accept(listener, &peer)) == 0)
        weft_spawn(&peers, echo(peer, buffer_size));
    return error;
}

async double serve(const job *job) {
    weft_listener *listener;
    check_result(await weft_listen(&listener, "127.0.0.1:0", NULL));
    defer weft_listener_close(listener);
    printf("%d\n", weft_listener_port(listener));
    fflush(stdout);
    bench_fail(weft_strerror(await accept_all(listener, job->count)));
}

static async void converse(const char *address, uint64_t rounds) {
    weft_stream *server;
    check_result(await weft_connect(&server, address, NULL));
    defer weft_close(server);
    for (uint64_t round = 0; round < rounds; round++) {
        uint64_t message[MESSAGE_WORDS] = {round, [MESSAGE_WORDS - 1] = ~round};
        uint64_t reply[MESSAGE_WORDS];
        check_result(await weft_write(server, message, sizeof message));
        for (size_t got = 0; got < sizeof reply;) {
            ssize_t count = await weft_read(server, (char *)reply + got, sizeof reply - got);
            bench_check(count > 0, "a reply was cut short");
            got += (size_t)count;
        }
        bench_check(memcmp(message, reply, sizeof reply) == 0, "a reply is wrong");
    }
}

static uint64_t rounds_for(const job *job) {
    return job->count > CLIENTS ? job->count / CLIENTS : 1;
}

static async int run_share(size_t index, void *argument) {
    const job *job = argument;
    weft_listener *listener;
    check_result(await weft_listen(&listener, "127.0.0.1:0", NULL));
    defer weft_listener_close(listener);
    char address[32];
    snprintf(address, sizeof address, "127.0.0.1:%d", weft_listener_port(listener));
    WEFT_GROUP(server);
    weft_spawn(&server, accept_all(listener, SMALL_BUFFER));
    WEFT_GROUP(clients);
    for (size_t client = index; client < CLIENTS; client += job->size)
        weft_spawn(&clients, converse(address, rounds_for(job)));
    return await weft_join(&clients);
}

async double time_cores(const job *job) {
    int64_t start = bench_now();
    check_result(await weft_run_threads(job->size, run_share, (void *)job, NULL));
    return time_each(start, rounds_for(job) * CLIENTS);
}
