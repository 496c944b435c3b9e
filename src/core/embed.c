/* A loop that a host loop steps. The host is not told when its own code readies a task, which would
 * cost every wake a test: it asks `weft_loop_timeout` before it waits. */
#include <weft/embed.h>

#include "core/scheduler.h"
#include "core/turn.h"
#include <limits.h>
#include <stdatomic.h>

static bool has_unsent(const weft_loop *loop) {
    const weft__attachment *reactor = weft__attachment_that_polls(loop);
    return reactor && reactor->kind->has_unsent && reactor->kind->has_unsent(reactor);
}

static bool clock_can_jump(const weft_loop *loop) {
    return weft__owns_clock(loop) && weft__has_timer(loop) && !weft__clock_is_held(loop);
}

/* In firmware all loops share one wake-up flag, so another may have cleared this loop's signal. */
static bool has_unheard_waker(const weft_loop *loop) {
    return !WEFT__HOSTED && atomic_load(&loop->set_wakers);
}

int64_t weft_loop_timeout(const weft_loop *loop) {
    weft__check_thread(loop, "weft_loop_timeout");
    if (loop->first_ready || has_unsent(loop) || has_unheard_waker(loop) || clock_can_jump(loop))
        return 0;
    const weft__timer *next = loop->timers.earliest;
    if (!next || next->deadline == WEFT_FOREVER)
        return WEFT_FOREVER;
    int64_t wake = loop->clock ? next->deadline : weft__timers_wake_time(&loop->timers);
    int64_t left = wake - weft__loop_now(loop);
    if (left <= 0)
        return 0;
    return weft__owns_clock(loop) ? WEFT_FOREVER : left;
}

int weft_loop_timeout_ms(const weft_loop *loop) {
    int64_t timeout = weft_loop_timeout(loop);
    if (timeout == WEFT_FOREVER)
        return -1;
    /* Rounding down would spin through the last millisecond. */
    return timeout > WEFT_MS(INT_MAX) ? INT_MAX : (int)((timeout + WEFT_MS(1) - 1) / WEFT_MS(1));
}

bool weft_loop_step(weft_loop *loop) {
    weft__outer_state outer;
    weft__loop_enter(loop, &outer, "weft_loop_step");
    if (!WEFT__HOSTED)
        weft__wakeup_clear(&loop->wakeup);
    weft__look(loop, 0);
    if (!loop->first_ready && clock_can_jump(loop))
        weft__jump_to_timer(loop);
    weft__run_tasks(loop);
    /* This saves the host a step that would only hand the requests to the kernel. */
    if (!loop->first_ready && has_unsent(loop))
        weft__look(loop, 0);
    weft__loop_leave(loop, &outer);
    return loop->task_count > 0;
}

void weft_loop_wake(weft_loop *loop) {
    weft__count_signaller(loop, 1);
    if (!WEFT__HOSTED || atomic_load(&loop->has_host))
        weft__wakeup_signal(&loop->wakeup);
    weft__count_signaller(loop, -1);
}
