/*
 * A TCP proxy: `proxy 127.0.0.1:8000 localhost:7000 [IDLE_SECONDS [GRACE_SECONDS]]`.
 *
 * A connection ends once both directions have, or once no byte has moved for 60 s. After SIGINT or
 * SIGTERM no more are accepted, and the open ones have 10 s to finish, or until a second signal.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

typedef struct settings {
    const char *target;
    int64_t idle;
    int64_t grace;
} settings;

static async void relay(weft_stream *client, const settings *config) {
    defer weft_close(client);
    weft_stream *server;
    int error = await weft_timeout(config->idle, weft_connect(&server, config->target, NULL));
    if (error < 0) {
        if (error != -ECANCELED)
            fprintf(stderr, "cannot connect to %s: %s\n", config->target, weft_strerror(error));
        weft_tcp_set_reset_on_close(client, true);
        return;
    }
    defer weft_close(server);

    if (await weft_relay(client, server, config->idle, NULL) < 0) {
        /* A plain close would pass off what was cut short as complete. */
        weft_tcp_set_reset_on_close(client, true);
        weft_tcp_set_reset_on_close(server, true);
    }
}

static async int serve(weft_listener *listener, weft_group *relays, const settings *config) {
    weft_stream *client;
    int error;
    while ((error = await weft_accept(listener, &client)) == 0)
        weft_spawn(relays, relay(client, config));
    return error;
}

/* Returns -1 unless `text` is a number of seconds. */
static int64_t duration_of(const char *text) {
    char *end;
    double seconds = strtod(text, &end);
    bool is_valid = end != text && *end == '\0' && seconds >= 0 && seconds <= 1e9;
    return is_valid ? (int64_t)(seconds * 1e9) : -1;
}

/* Shows the port that was really bound, since the address may have asked for any. */
static void announce(const char *address, int port) {
    if (port < 0)
        printf("listening on %s\n", address);
    else
        printf("listening on %.*s:%d\n", (int)(strrchr(address, ':') - address), address, port);
    fflush(stdout);
}

static int fail(const char *what, int error) {
    fprintf(stderr, "cannot %s: %s\n", what, weft_strerror(error));
    return 1;
}

async int main(int argc, char **argv) {
    settings config = {.target = argc > 2 ? argv[2] : NULL,
                       .idle = argc > 3 ? duration_of(argv[3]) : WEFT_SEC(60),
                       .grace = argc > 4 ? duration_of(argv[4]) : WEFT_SEC(10)};
    if (argc < 3 || argc > 5 || config.idle <= 0 || config.grace < 0) {
        fprintf(stderr, "usage: %s LISTEN TARGET [IDLE_SECONDS [GRACE_SECONDS]]\n", argv[0]);
        return 2;
    }
    weft_signals *stop;
    int error = weft_signals_open(&stop, SIGINT, SIGTERM);
    if (error < 0)
        return fail("catch signals", error);
    defer weft_signals_close(stop);

    weft_listener *listener;
    error = await weft_listen(&listener, argv[1], NULL);
    if (error < 0) {
        fprintf(stderr, "cannot listen: %s\n", weft_address_strerror(argv[1], error));
        return 1;
    }
    announce(argv[1], weft_listener_port(listener));

    /* The group is outside the race, so that the signal stops only the accepting. */
    WEFT_GROUP(relays);
    error = (int)await weft_race(NULL, serve(listener, &relays, &config), weft_signals_next(stop));
    weft_listener_close(listener);
    if (error < 0)
        return fail("go on", error);
    printf("stopping\n");
    fflush(stdout);
    await weft_race(NULL, weft_timeout(config.grace, weft_join(&relays)), weft_signals_next(stop));
    return 0;
}
