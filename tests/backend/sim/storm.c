#include "storm.h"

#include "fixture.h"
#include <fcntl.h>

#define ANSWER "0123456789"

const weft_sim_options storm_options = {.link = {.loss = 0.1,
                                                 .repeat = 0.1,
                                                 .reorder = 0.1,
                                                 .reset = 0.01,
                                                 .partition = 0.01,
                                                 .longest_partition = WEFT_MS(20)},
                                        .socket_buffer = 4};

/* The answer does not fit the buffers, so the close has to linger. */
static async void answer(weft_stream *stream) {
    await weft_sleep(weft_sim_random(sim, WEFT_MS(3)));
    assert_ok(weft_append(stream, ANSWER, strlen(ANSWER)));
    weft_close(stream);
}

static async void serve(void) {
    weft_listener *listener;
    if (await weft_listen(&listener, "[::]:80", &(weft_listen_options){.backlog = 2}) < 0)
        return;
    defer weft_listener_close(listener);
    WEFT_GROUP(group);
    weft_stream *stream;
    while (await weft_accept(listener, &stream) == 0)
        weft_spawn(&group, answer(stream));
}

static async void fetch(const char *host) {
    static const weft_connect_options probing = {.keep_alive = {.idle = 1, .interval = 1}};
    char address[8];
    snprintf(address, sizeof address, "%s:80", host);
    weft_stream *stream;
    if (await weft_timeout(WEFT_MS(20), weft_connect(&stream, address, &probing)) < 0)
        return;
    defer weft_close(stream);
    char bytes[16];
    size_t done = 0;
    ssize_t count;
    while ((count = await weft_read(stream, bytes + done, sizeof bytes - done)) > 0)
        done += (size_t)count;
    assert_memory_equal(bytes, ANSWER, done);
    if (count < 0)
        return;
    assert_int_equal(done, strlen(ANSWER));
    weft_sim_log(sim, "fetched all");
}

static long give_seven(void *argument) {
    (void)argument;
    return 7;
}

static async int save(void) {
    weft_stream *file;
    int error = await weft_file_open(&file, "/saved", O_WRONLY | O_CREAT, 0600);
    if (error < 0)
        return error;
    defer weft_close(file);
    error = await put(file, ANSWER);
    return error < 0 ? error : await weft_file_sync(file);
}

static async void use_the_rest(void) {
    weft_udp *udp;
    if (weft_udp_open(&udp, "0.0.0.0:53", NULL) < 0)
        return;
    defer weft_udp_close(udp);
    weft_address to = address_from("10.0.0.2:53");
    char byte;
    await weft_udp_send_to(udp, "x", 1, &to);
    await weft_timeout(WEFT_MS(50), weft_udp_recv(udp, &byte, 1, NULL));
    line pipe = {0};
    if (weft_pipe(&pipe.server, &pipe.client) == 0)
        weft_append(pipe.client, ANSWER, strlen(ANSWER));
    weft_close(pipe.client);
    await weft_sleep(WEFT_MS(5));
    weft_close(pipe.server);
    char name[WEFT_HOST_NAME_SIZE];
    await weft_resolve_reverse(name, &to, NULL);
    await weft_blocking(give_seven, NULL);
    weft_sim_log(sim, "saved: %d", await save());
}

void run_storm(void) {
    const char *const names[] = {"a", "b", "c", NULL};
    for (const char *const *name = names; *name; name++)
        weft_sim_set_disk(sim, *name, NULL);
    for (int step = 0; step < 400; step++) {
        const char *one = names[weft_sim_random(sim, 3)];
        const char *other = names[weft_sim_random(sim, 4)];
        uint32_t action = weft_sim_random(sim, 20);
        if (action == 0)
            weft_sim_crash(sim, one);
        else if (action == 1)
            weft_sim_stop(sim, one);
        else if (action == 2)
            weft_sim_partition(sim, one, other);
        else if (action == 3)
            weft_sim_reset(sim, one, other);
        else if (action < 7)
            weft_sim_heal(sim, other, NULL);
        else if (action < 10)
            weft_sim_spawn_daemon(sim, one, serve());
        else if (action < 12)
            weft_sim_spawn_daemon(sim, one, use_the_rest());
        else
            weft_sim_spawn_daemon(sim, one, fetch(other ? other : one));
        pass_time(step % 100 == 99 ? WEFT_SEC(1000) : weft_sim_random(sim, WEFT_MS(4)));
    }
}
