/* What a loop does between two turns: it takes finished I/O, messages and due timers. */
#include "core/fork.h"
#include "core/turn.h"

/* The most that ready tasks can hold up a due timer, beyond one slice each. */
#define LONGEST_CATCH_UP WEFT_MS(100)

/* A host's loop polls even with no operation under way, or its descriptor would stay readable. */
static void take_events(weft_loop *loop, int64_t timeout) {
    if (WEFT__HOSTED && loop->poller && (loop->poller->pending > 0 || loop->has_host))
        loop->poller->poll(loop->poller, timeout);
    else if (timeout > 0)
        weft__port_idle(&loop->bell, timeout);
    weft__answer_bell(loop);
}

static bool is_behind(const weft_loop *loop) {
    return loop->first_ready &&
           (loop->catch_up.last || weft__port_rough_now() < loop->catch_up.end);
}

/* The only ready task has kept the timer waiting itself, and is not about to take anything. */
static bool is_only_overrunning(const weft_loop *loop) {
    const weft__task *task = loop->first_ready;
    return task == loop->overrun && task != loop->pacing && !task->next_ready;
}

/* Input that came in time may have only woken its task, which has yet to take it. So each ready
 * task gets a slice, and those that they wake get as much time as the loop has just lost. */
static bool begin_catch_up(weft_loop *loop, int64_t now) {
    int64_t lost = now - loop->timers.earliest->deadline;
    if (!loop->clock && lost < loop->last_turn_length)
        lost = loop->last_turn_length;
    /* The process may have been stopped since the last poll, or during it. */
    take_events(loop, 0);
    bool has_others = loop->first_ready && !is_only_overrunning(loop);
    loop->catch_up = (weft__catch_up){.is_under_way = has_others,
                                      .due = now,
                                      .last = has_others ? loop->last_ready : NULL,
                                      .end = weft__port_rough_now() +
                                             (lost < LONGEST_CATCH_UP ? lost : LONGEST_CATCH_UP)};
    return has_others;
}

static void expire_after_input(weft_loop *loop) {
    if (loop->catch_up.is_under_way) {
        if (is_behind(loop))
            return;
        loop->catch_up.is_under_way = false;
        weft__timers_expire(&loop->timers, loop->catch_up.due);
    }
    if (!loop->timers.earliest)
        return;
    int64_t now = weft_now();
    if (weft__timers_expire_until_cancel(&loop->timers, now) && !begin_catch_up(loop, now))
        weft__timers_expire(&loop->timers, now);
}

void weft__look(weft_loop *loop, int64_t timeout) {
    weft__check_fork(loop);
    /* A poll may have silenced the bell just before a message was posted. */
    if (timeout > 0 && weft__answer_bell(loop))
        timeout = 0;
    take_events(loop, timeout);
    /* Without a bell, nothing reaches the loop from outside. */
    if (WEFT__HOSTED && loop->bell.open)
        expire_after_input(loop);
    else if (loop->timers.earliest)
        weft__timers_expire(&loop->timers, weft_now());
}
