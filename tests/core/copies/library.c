/* A shared library that uses more of Weft than program.c does. */
#include "library.h"

static async int nap(void) {
    return await weft_sleep(1);
}

static async int exchange(void) {
    WEFT_DEADLINE(limit, WEFT_SEC(60));
    weft_stream *near, *far;
    int error = weft_socket_pair(&near, &far);
    if (error < 0)
        return error;
    defer weft_close(near);
    defer weft_close(far);
    WEFT_GROUP(senders);
    weft_spawn(&senders, weft_write(far, "ping", 4));
    char text[4];
    return await weft_read_exact(near, text, sizeof text) < 0 || text[3] != 'g';
}

static async int call_later(int (*callback)(void)) {
    await nap();
    int result = callback();
    await nap();
    return result;
}

static async int await_later(step *callback) {
    await nap();
    return await callback();
}

static int work(void) {
    return weft_run(exchange());
}

static int call(int (*callback)(void)) {
    return weft_run(call_later(callback));
}

static int run(step *callback) {
    return weft_run(await_later(callback));
}

static void set(weft_event *event) {
    weft_event_set(event);
}

const interface library = {.work = work, .call = call, .run = run, .set = set, .nap = nap};
