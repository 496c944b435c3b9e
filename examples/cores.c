/* An echo server with a loop on each core: `cores 127.0.0.1:7000`. SIGINT or SIGTERM stops it. */
#include <stdio.h>
#include <string.h>
#include <weft.h>

static async void echo(weft_stream *peer) {
    defer weft_close(peer);
    char buffer[512];
    ssize_t count;
    while ((count = await weft_read(peer, buffer, sizeof buffer)) > 0)
        if (await weft_write(peer, buffer, (size_t)count) < 0)
            break;
}

/* Runs on every thread. A listener belongs to one thread, so each makes its own from main's. */
static async int serve(size_t index, void *original) {
    (void)index;
    weft_listener *listener;
    int error = weft_listener_clone(&listener, original);
    if (error < 0)
        return error;
    defer weft_listener_close(listener);

    WEFT_GROUP(clients);
    weft_stream *peer;
    while ((error = await weft_accept(listener, &peer)) == 0)
        weft_spawn(&clients, echo(peer));
    return error;
}

/* Shows the port that was really bound, since the address may have asked for any. */
static void announce(const char *address, int port) {
    if (port < 0)
        printf("listening on %s\n", address);
    else
        printf("listening on %.*s:%d\n", (int)(strrchr(address, ':') - address), address, port);
    fflush(stdout);
}

async int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s HOST:PORT | unix:PATH\n", argv[0]);
        return 2;
    }
    weft_signals *stop;
    int error = weft_signals_open(&stop, SIGINT, SIGTERM);
    if (error < 0) {
        fprintf(stderr, "cannot catch signals: %s\n", weft_strerror(error));
        return 1;
    }
    defer weft_signals_close(stop);

    weft_listener *listener;
    error = await weft_listen(&listener, argv[1], NULL);
    if (error < 0) {
        fprintf(stderr, "cannot listen on %s: %s\n", argv[1],
                weft_address_strerror(argv[1], error));
        return 1;
    }
    defer weft_listener_close(listener);
    announce(argv[1], weft_listener_port(listener));

    /* A signal wins the race, which cancels every thread's `serve` and waits for them. */
    error = (int)await weft_race(NULL, weft_run_threads(0, serve, listener, NULL),
                                 weft_signals_next(stop));
    if (error < 0) {
        fprintf(stderr, "cannot go on: %s\n", weft_strerror(error));
        return 1;
    }
    return 0;
}
