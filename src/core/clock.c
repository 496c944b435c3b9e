/* A loop's clock, as code outside its tasks reads it and a test moves it. */
#include "core/turn.h"

int64_t weft_loop_now(const weft_loop *loop) {
    return weft__loop_now(loop);
}

#ifndef WEFT_FREESTANDING
int weft_loop_pause_clock(weft_loop *loop, bool paused) {
    weft__check_thread(loop, "weft_loop_pause_clock");
    if (!weft__owns_clock(loop))
        return -ENOTSUP;
    loop->clock_is_paused = paused;
    return 0;
}

int weft_loop_advance_clock(weft_loop *loop, int64_t duration) {
    weft__check_thread(loop, "weft_loop_advance_clock");
    if (!weft__owns_clock(loop))
        return -ENOTSUP;
    /* At WEFT_FOREVER, the waits that have no deadline would end. */
    if (duration < 0 || weft__time_after(loop->virtual_now, duration) == WEFT_FOREVER)
        return -EINVAL;
    loop->virtual_now += duration;
    return 0;
}
#endif
