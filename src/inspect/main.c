/* The loop of an `async int main`, where there is somewhere to print a dump. */
#include "core/loop.h"
#include <weft/dump.h>

static void print_dump(weft_loop *loop) {
    weft_dump(loop, stderr);
}

int weft__main(weft__frame *call) {
    return weft__run_main(&(weft_loop_options){.on_deadlock = print_dump}, call);
}
