/* Deadlocks. With an argument it also listens, and dumps on SIGUSR1; with two it raises that. */
#include <weft.h>

static async int lock(weft_mutex *mutex) {
    int error = await weft_mutex_lock(mutex);
    if (error == 0)
        weft_mutex_unlock(mutex);
    return error;
}

/* A timer fires only once the listener's task has gone on to wait. */
static async void announce(void) {
    await weft_sleep(WEFT_MS(1));
    puts("listening");
    fflush(stdout);
}

static async int listen_for_ever(void) {
    weft_listener *listener;
    int error = await weft_listen(&listener, "127.0.0.1:0", NULL);
    if (error < 0)
        return error;
    defer weft_listener_close(listener);
    weft_loop_spawn(weft_loop_current(), announce());
    weft_stream *peer;
    return await weft_accept(listener, &peer);
}

async int main(int argc, char **argv) {
    (void)argv;
    weft_mutex mutex = {0};
    if (await weft_mutex_lock(&mutex) < 0)
        return 1;
    defer weft_mutex_unlock(&mutex);
    WEFT_GROUP(group);
    weft_spawn(&group, lock(&mutex));
    if (argc > 1) {
        weft_loop_spawn(weft_loop_current(), weft_dump_on_signal(SIGUSR1, stdout));
        if (argc > 2)
            raise(SIGUSR1);
        weft_spawn(&group, listen_for_ever());
    }
    return await weft_join(&group);
}
