/* What a loop does between two turns: it takes finished I/O, messages and due timers. */
#include "core/allocator.h"
#include "core/fork.h"
#include "core/simulation.h"
#include "core/turn.h"

/* No pass of a catch-up after the second begins later than this. */
#define LONGEST_CATCH_UP WEFT_MS(100)

enum {
    MOST_PASSES = 16,
    /* A seeded loop cuts slices short, so it needs more passes. */
    MOST_SEEDED_PASSES = 64,
};

/* An embedded loop polls even with nothing under way, or its descriptor would stay readable. */
static void take_events(weft_loop *loop, int64_t timeout) {
    weft__attachment *reactor = weft__attachment_that_polls(loop);
    if (reactor && (reactor->expected > 0 || loop->has_host))
        reactor->kind->poll(reactor, timeout);
    else if (timeout > 0)
        weft__os_idle(&loop->wakeup, timeout);
    weft__collect(loop);
}

/* Whether the only ready task is the one that has just used a whole slice. */
static bool is_only_overrunning(const weft_loop *loop) {
    return loop->first_ready == loop->overrun && !loop->overrun->next_ready;
}

static bool begin_pass(weft_loop *loop) {
    loop->catch_up.last = loop->last_ready;
    loop->catch_up.passes++;
    loop->catch_up.preemptions = loop->clock ? 0 : weft__os_preemptions();
    return true;
}

/* A task may need more than one slice to take its input, as may those that it hands that to. A pass
 * in which the system took the processor away does not count. */
static bool goes_on_catching_up(weft_loop *loop) {
    const weft__catch_up *self = &loop->catch_up;
    if (!loop->first_ready || self->last)
        return loop->first_ready != NULL;
    if (self->passes == (loop->shuffles ? MOST_SEEDED_PASSES : MOST_PASSES))
        return false;
    bool is_due_another = loop->shuffles || (self->passes == 1 && !is_only_overrunning(loop)) ||
                          (!loop->clock && (weft__os_rough_now() < self->end ||
                                            weft__os_preemptions() != self->preemptions));
    return is_due_another && begin_pass(loop);
}

/* Input that came in time may have only woken its task, which has yet to take it. So the ready
 * tasks run first, for about as long as the loop has just lost. */
static bool begin_catch_up(weft_loop *loop, int64_t now) {
    int64_t lost = now - loop->timers.earliest->deadline;
    lost = lost < loop->last_turn_length ? loop->last_turn_length : lost;
    /* The process may have been stopped since the last poll, or during it. */
    take_events(loop, 0);
    /* A task that itself made the timer late gets no pass, unless it gave way before its input. */
    if (!loop->first_ready || (is_only_overrunning(loop) && loop->overrun != loop->pacing))
        return false;
    int64_t end = weft__os_rough_now() + (lost < LONGEST_CATCH_UP ? lost : LONGEST_CATCH_UP);
    loop->catch_up = (weft__catch_up){.is_under_way = true, .due = now, .end = end};
    return begin_pass(loop);
}

static void expire_after_input(weft_loop *loop) {
    if (loop->catch_up.is_under_way) {
        if (goes_on_catching_up(loop))
            return;
        loop->catch_up.is_under_way = false;
        loop->catch_up.last = NULL;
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
#ifndef WEFT_FREESTANDING
    if (WEFT__RARELY(weft__allocator_hoards())) {
        weft__allocator_shed();
        timeout = timeout < WEFT__SHED_PERIOD ? timeout : WEFT__SHED_PERIOD;
    }
#endif
    /* A poll may have cleared the wake-up descriptor just before a message was posted. */
    if (timeout > 0 && weft__collect(loop))
        timeout = 0;
    take_events(loop, timeout);
    /* A real loop with no wake-up descriptor gets no input, so it has nothing to catch up on. */
    if (WEFT__HOSTED && (loop->wakeup.open || weft__simulated))
        expire_after_input(loop);
    else if (loop->timers.earliest)
        weft__timers_expire(&loop->timers, weft_now());
}
