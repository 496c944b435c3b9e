/* The loop of an `async int main`. This file alone stands above every layer. */
#include "core/loop.h"

static _Noreturn void stop_deadlocked(void) {
    weft__fatal("main", "deadlock: every task waited, and nothing could wake one", "");
}

#ifdef WEFT_FREESTANDING
#define OPTIONS NULL
#else
#include <weft/dump.h>

/* Cancels nothing, and leaves the loop current, so that a debugger or a core dump has the tasks. */
static void dump_and_stop(weft_loop *loop) {
    weft_dump(loop, stderr);
    weft__current.loop = loop;
    stop_deadlocked();
}

#define OPTIONS (&(weft_loop_options){.on_deadlock = dump_and_stop})
#endif

int weft__main(weft__frame *call) {
    int result;
    if (weft__run_alone(OPTIONS, call, &result) < 0)
        stop_deadlocked();
    return result;
}
