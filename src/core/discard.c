/* Frees a captured call that a C++ exception has left with nobody to make it. Functions are told
 * apart by name, so that their `weft__function` is no larger in programs that never need this. */
#include "core/frame.h"
#include "core/locals.h"
#include <weft/race.h>

/* The async functions that take captured calls. Each has them as its first locals, some NULL. */
static const struct holder {
    const char *name;
    size_t calls;
} holders[] = {
    {"weft_race", sizeof(weft__calls) / sizeof(weft__frame *)},
    {"weft_spawn_limited", 1},
    {"weft_spawn_now", 1},
    {"weft_timeout", 1},
    {"weft_with_token", 1},
};

static size_t calls_held_by(const weft__frame *call) {
    for (size_t i = 0; i < sizeof holders / sizeof *holders; i++)
        if (weft__is_call_of(call, holders[i].name))
            return holders[i].calls;
    return 0;
}

void weft__discard(weft__frame *call) {
    size_t count = calls_held_by(call);
    for (size_t i = 0; i < count; i++) {
        weft__frame *held = ((weft__frame *const *)weft__locals_of(call))[i];
        if (held)
            weft__discard(held);
    }
    if (weft__is_call_of(call, "weft::start")) {
        weft__foreign_frame *foreign = (weft__foreign_frame *)call;
        foreign->discard(foreign);
    }
    weft__frame_release(call);
}
