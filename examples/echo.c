/* An echo server: `echo 127.0.0.1:7000`. SIGINT or SIGTERM stops it. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <weft.h>

static weft_waker stop;

static void request_stop(int number) {
    (void)number;
    weft_waker_set(&stop);
}

static async void echo(weft_stream *peer) {
    defer weft_close(peer);
    char buffer[512];
    ssize_t count;
    while ((count = await weft_read(peer, buffer, sizeof buffer)) > 0)
        if (await weft_write(peer, buffer, (size_t)count) < 0)
            break;
}

static async int serve(weft_listener *listener) {
    WEFT_GROUP(clients);
    weft_stream *peer;
    int error;
    while ((error = await weft_accept(listener, &peer)) == 0)
        weft_spawn(&clients, echo(peer));
    return error;
}

static async int cancel_on_stop(weft_group *tasks) {
    int error = await weft_waker_wait(&stop);
    weft_group_cancel(tasks);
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
    struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    weft_listener *listener;
    int error = await weft_listen(&listener, argv[1], NULL);
    if (error < 0) {
        fprintf(stderr, "cannot listen on %s: %s\n", argv[1], weft_strerror(error));
        return 1;
    }
    defer weft_listener_close(listener);
    announce(argv[1], weft_listener_port(listener));

    WEFT_GROUP_FAILFAST(tasks);
    weft_spawn(&tasks, serve(listener));
    weft_spawn(&tasks, cancel_on_stop(&tasks));
    error = await weft_join(&tasks);
    if (error != -ECANCELED) {
        fprintf(stderr, "cannot go on: %s\n", weft_strerror(error));
        return 1;
    }
    return 0;
}
