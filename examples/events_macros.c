/* events.c in the macro form, which any C11 compiler builds without weftc. */
#include <stdio.h>
#include <weft.h>

enum {
    DATA_READY = 1
};

WEFT_FRAME(void, reader) {
    const char *name;
    int error;
};

static async void reader(const char *name) {
    WEFT_START(reader, name);
}

WEFT_BEGIN(reader, f)
    printf("%s waits for event %d\n", f->name, DATA_READY);
    WEFT_AWAIT_TO(f->error, weft_wait(DATA_READY));
    if (f->error < 0)
        printf("%s gives up: %s\n", f->name, weft_strerror(f->error));
    else
        printf("%s finishes\n", f->name);
WEFT_END

int main(void) {
    weft_loop *loop = weft_loop_new(NULL);
    if (!loop) {
        fputs("events: out of memory\n", stderr);
        return 1;
    }

    weft_loop_spawn(loop, reader("first reader"));
    weft_loop_spawn(loop, reader("second reader"));
    weft_loop_run_ready(loop);

    printf("main wakes %zu readers\n", weft_notify(loop, DATA_READY));
    int error = weft_loop_run(loop);
    weft_loop_free(loop);
    return error == 0 ? 0 : 1;
}
