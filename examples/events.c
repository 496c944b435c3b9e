/* Two tasks wait for an event that plain code sends. events_macros.c does it without weftc. */
#include <stdio.h>
#include <weft.h>

enum {
    DATA_READY = 1
};

static async void reader(const char *name) {
    printf("%s waits for event %d\n", name, DATA_READY);
    int error = await weft_wait(DATA_READY);
    if (error < 0)
        printf("%s gives up: %s\n", name, weft_strerror(error));
    else
        printf("%s finishes\n", name);
}

int main(void) {
    weft_loop *loop = weft_loop_new(NULL);
    if (!loop) {
        fputs("events: out of memory\n", stderr);
        return 1;
    }
    defer weft_loop_free(loop);

    weft_loop_spawn(loop, reader("first reader"));
    weft_loop_spawn(loop, reader("second reader"));
    weft_loop_run_ready(loop);

    printf("main wakes %zu readers\n", weft_notify(loop, DATA_READY));
    return weft_loop_run(loop) == 0 ? 0 : 1;
}
