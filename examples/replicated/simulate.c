/*
 * Runs the store of store.c through crashes, stops, partitions and disk errors, and checks that
 * both servers keep every write that was acknowledged.
 *
 *     replicated_simulate [SEEDS]
 *     WEFT_SIM_SEED=7 WEFT_SIM_EVENTS=1 replicated_simulate
 */
#include "store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEYS = 4,
    /* Each seed goes on until this many writes have been acknowledged. */
    WANTED = 10,
    MAX_WRITES = 200,
    FAULTS = 6,
    LINE_SIZE = 256
};

static const char *const hosts[] = {"primary", "replica", "client"};

/* Write number N sets a key to N. There is no write 0. */
struct history {
    int count;
    int acknowledged;
    int key_of[MAX_WRITES + 1];
    /* A request with no reply may still be on its way, and take effect at any time. */
    bool was_answered[MAX_WRITES + 1];
    int last_acknowledged[KEYS];
};

/* Like a service manager, it tries again after an I/O error. */
static async int run_server(const char *replica) {
    weft_listener *listener;
    int error = await weft_listen(&listener, "0.0.0.0:7000", NULL);
    if (error < 0)
        return error;
    defer weft_listener_close(listener);
    while ((error = await store_serve(listener, "/", replica)) == -EIO)
        continue;
    return error;
}

static void start(weft_sim *sim, int server) {
    weft_sim_spawn_daemon(sim, hosts[server], run_server(server == 0 ? "replica:7000" : NULL));
}

static async int ask(const char *host, const char *request, char *reply) {
    char address[32];
    snprintf(address, sizeof address, "%s:7000", host);
    weft_stream *server;
    int error = await weft_connect(&server, address, NULL);
    defer weft_close(server);
    if (error == 0)
        error = await weft_write(server, request, strlen(request));
    return error < 0 ? error : (int)await weft_read_line(server, reply, LINE_SIZE);
}

static async int write_values(weft_sim *sim, struct history *history) {
    while (history->acknowledged < WANTED) {
        if (history->count == MAX_WRITES)
            return -ETIMEDOUT;
        int number = ++history->count;
        int key = history->key_of[number] = (int)weft_sim_random(sim, KEYS);
        char request[LINE_SIZE], reply[LINE_SIZE];
        snprintf(request, sizeof request, "SET key%d %d\n", key, number);
        int result = await weft_timeout(WEFT_SEC(2), ask("primary", request, reply));
        weft_sim_log(sim, "SET key%d %d: %s", key, number, result < 0 ? "no reply" : reply);
        history->was_answered[number] = result >= 0;
        if (result >= 0 && strcmp(reply, "OK") == 0) {
            history->last_acknowledged[key] = number;
            history->acknowledged++;
        } else {
            await weft_sleep(WEFT_MS(20));
        }
    }
    return 0;
}

static async void partition(weft_sim *sim, const char *one, const char *other) {
    weft_sim_partition(sim, one, other);
    await weft_sleep(WEFT_MS(weft_sim_random(sim, 1500)));
    weft_sim_heal(sim, one, other);
}

static async void cause_faults(weft_sim *sim) {
    for (int i = 0; i < FAULTS; i++) {
        await weft_sleep(WEFT_US(weft_sim_random(sim, 40000)));
        int server = (int)weft_sim_random(sim, 2);
        uint32_t fault = weft_sim_random(sim, 4);
        if (fault == 0) {
            await partition(sim, "primary", hosts[1 + server]);
            continue;
        }
        (fault == 1 ? weft_sim_stop : weft_sim_crash)(sim, hosts[server]);
        await weft_sleep(WEFT_MS(10));
        start(sim, server);
    }
}

static bool may_hold(const struct history *history, int key, long number) {
    if (number < 0 || number > history->count || (number > 0 && history->key_of[number] != key))
        return false;
    return number >= history->last_acknowledged[key] ||
           (number > 0 && !history->was_answered[number]);
}

static async int check(const struct history *history, const char *host) {
    for (int key = 0; key < KEYS; key++) {
        char request[LINE_SIZE], reply[LINE_SIZE];
        snprintf(request, sizeof request, "GET key%d\n", key);
        int result = await ask(host, request, reply);
        if (result < 0)
            return result;
        if (!may_hold(history, key, strtol(reply + strcspn(reply, " "), NULL, 10))) {
            fprintf(stderr, "%s has %s for key%d, but %d was acknowledged\n", host, reply, key,
                    history->last_acknowledged[key]);
            return -ENODATA;
        }
    }
    return 0;
}

static int test(weft_sim *sim, void *total) {
    struct history history = {0};
    start(sim, 0);
    start(sim, 1);
    weft_sim_spawn(sim, "client", write_values(sim, &history));
    weft_sim_spawn(sim, "client", cause_faults(sim));
    int error = weft_sim_run(sim);
    *(long *)total += history.acknowledged;

    /* Only what is on the disks counts. */
    for (int server = 0; server < 2 && error == 0; server++) {
        weft_sim_crash(sim, hosts[server]);
        start(sim, server);
        weft_sim_spawn(sim, "client", check(&history, hosts[server]));
        error = weft_sim_run(sim);
    }
    /* The client's tasks must not outlive `history`. */
    weft_sim_crash(sim, "client");
    return error;
}

int main(int argc, char **argv) {
    char *end = "";
    long seeds = argc == 2 ? strtol(argv[1], &end, 10) : 10000;
    if (argc > 2 || *end || seeds < 1) {
        fputs("usage: replicated_simulate [SEEDS]\n", stderr);
        return 2;
    }
    weft_sim_options options = {.disk.error = 0.02, .time_limit = WEFT_SEC(600)};
    long acknowledged = 0;
    if (weft_sim_run_seeds(&options, (uint64_t)seeds, test, &acknowledged, NULL) < 0)
        return 1;
    printf("all %ld acknowledged writes were kept\n", acknowledged);
    return 0;
}
