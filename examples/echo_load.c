/*
 * Drives an echo server with many clients at once, and checks every byte that comes back:
 * `echo_load ADDRESS CLIENTS ROUNDS [SERVER_PID]`. With the pid, it also weighs the server.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

enum {
    MESSAGE_SIZE = 64,
    PATIENCE_SECONDS = 30
};

typedef struct client {
    weft_stream *stream;
    /* Each client has its own sequence, so bytes that reach the wrong one show. */
    uint64_t random;
} client;

typedef struct load {
    const char *address;
    long client_count;
    long rounds;
    long server_pid;
} load;

static unsigned char next_byte(client *self) {
    self->random = self->random * UINT64_C(6364136223846793005) + 1;
    return (unsigned char)(self->random >> 56);
}

static async int round_trip(client *self) {
    unsigned char sent[MESSAGE_SIZE];
    unsigned char received[MESSAGE_SIZE];
    for (size_t i = 0; i < sizeof sent; i++)
        sent[i] = next_byte(self);
    int error = await weft_write(self->stream, sent, sizeof sent);
    if (error < 0)
        return error;
    size_t filled = 0;
    while (filled < sizeof received) {
        ssize_t count = await weft_read(self->stream, received + filled, sizeof received - filled);
        if (count <= 0)
            return count < 0 ? (int)count : -EBADMSG;
        filled += (size_t)count;
    }
    return memcmp(sent, received, sizeof sent) == 0 ? 0 : -EBADMSG;
}

/* The round trip shows that the server has taken the connection on. */
static async int open_client(client *self, const load *plan) {
    int error = await weft_connect(&self->stream, plan->address, NULL);
    if (error < 0)
        return error;
    return await weft_timeout(WEFT_SEC(PATIENCE_SECONDS), round_trip(self));
}

static async int talk(client *self, const load *plan) {
    int error = 0;
    for (long round = 0; round < plan->rounds && error == 0; round++)
        error = await weft_timeout(WEFT_SEC(PATIENCE_SECONDS), round_trip(self));
    return error;
}

static async int hang_up(client *self, const load *plan) {
    (void)plan;
    int error = await weft_shutdown(self->stream);
    if (error < 0)
        return error;
    char extra;
    ssize_t count =
        await weft_timeout(WEFT_SEC(PATIENCE_SECONDS), weft_read(self->stream, &extra, 1));
    return count > 0 ? -EBADMSG : (int)count;
}

typedef async int client_step(client *self, const load *plan);

/* Takes all the clients through `step` at once. The first failure stops the others. */
static async int run_step(client *clients, const load *plan, client_step *step) {
    WEFT_GROUP_FAILFAST(tasks);
    for (long i = 0; i < plan->client_count; i++)
        weft_spawn(&tasks, step(&clients[i], plan));
    return await weft_join(&tasks);
}

/* The bytes that a process has resident for its own data, or -1 if the system does not tell. */
static long resident_bytes(long pid) {
    static const char field[] = "Anonymous:";
    char line[256];
    snprintf(line, sizeof line, "/proc/%ld/smaps_rollup", pid);
    FILE *file = fopen(line, "r");
    if (!file)
        return -1;
    defer fclose(file);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, field, strlen(field)) == 0)
            return strtol(line + strlen(field), NULL, 10) * 1024;
    return -1;
}

static async int measure(client *clients, const load *plan) {
    long memory_before = resident_bytes(plan->server_pid);
    int error = await run_step(clients, plan, open_client);
    if (error < 0)
        return error;
    long memory_after = resident_bytes(plan->server_pid);

    int64_t start = weft_now();
    error = await run_step(clients, plan, talk);
    if (error < 0)
        return error;
    double seconds = (double)(weft_now() - start) / (double)WEFT_SEC(1);
    error = await run_step(clients, plan, hang_up);
    if (error < 0)
        return error;

    double trips = (double)plan->client_count * (double)plan->rounds;
    printf("connections:          %ld\n", plan->client_count);
    printf("round trips:          %.0f of %d bytes, every byte checked\n", trips, MESSAGE_SIZE);
    printf("round trips a second: %.0f\n", trips / seconds);
    if (memory_before >= 0 && memory_after >= 0)
        printf("memory a connection:  %ld bytes in the server\n",
               (memory_after - memory_before) / plan->client_count);
    return 0;
}

/* Returns -1 unless `text` is a positive number. */
static long parse_count(const char *text) {
    char *end;
    long count = strtol(text, &end, 10);
    return *end == '\0' && count > 0 && count <= INT_MAX ? count : -1;
}

static bool parse_arguments(load *plan, int argc, char **argv) {
    if (argc != 4 && argc != 5)
        return false;
    plan->address = argv[1];
    plan->client_count = parse_count(argv[2]);
    plan->rounds = parse_count(argv[3]);
    plan->server_pid = argc == 5 ? parse_count(argv[4]) : 0;
    return plan->client_count > 0 && plan->rounds > 0 && plan->server_pid >= 0;
}

async int main(int argc, char **argv) {
    load plan;
    if (!parse_arguments(&plan, argc, argv)) {
        fprintf(stderr, "usage: %s ADDRESS CLIENTS ROUNDS [SERVER_PID]\n", argv[0]);
        return 2;
    }
    client *clients = calloc((size_t)plan.client_count, sizeof *clients);
    if (!clients) {
        fprintf(stderr, "%s\n", weft_strerror(-ENOMEM));
        return 1;
    }
    defer free(clients);
    for (long i = 0; i < plan.client_count; i++)
        clients[i].random = (uint64_t)i;

    int error = await measure(clients, &plan);
    for (long i = 0; i < plan.client_count; i++)
        weft_close(clients[i].stream);
    if (error < 0) {
        fprintf(stderr, "%s: %s\n", plan.address,
                error == -EBADMSG ? "the echo differs from what was sent" : weft_strerror(error));
        return 1;
    }
    return 0;
}
