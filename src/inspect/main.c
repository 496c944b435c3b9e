/* The loop of an `async int main`, where there is somewhere to print a dump. */
#include "core/loop.h"
#include <weft/dump.h>

/* It cancels nothing, and leaves the thread in the loop, so a debugger or a core has the tasks. */
static void dump_and_abort(weft_loop *loop) {
    weft_dump(loop, stderr);
    weft__current.loop = loop;
    weft__main_deadlocked();
}

int weft__main(weft__frame *call) {
    return weft__run(&(weft_loop_options){.on_deadlock = dump_and_abort}, call);
}
