/* Parks one task after another until the block is full, and prints what each one takes. */
#include "check.h"

static async int wait_for(weft_event *event) {
    return await weft_event_wait(event);
}

async int main(void) {
    static weft_event never;
    WEFT_GROUP(tasks);
    for (;;) {
        size_t before = weft_platform_memory_used();
        weft_spawn(&tasks, wait_for(&never));
        await weft_yield();
        board_print_number(weft_platform_memory_used() - before);
        board_print(" ");
    }
}
