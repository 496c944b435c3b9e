/* What a loop does between two turns: it takes finished I/O, messages and due timers. */
#include "core/fork.h"
#include "core/turn.h"

/* The most that ready tasks can hold up a due timer, beyond two slices each. */
#define LONGEST_CATCH_UP WEFT_MS(100)
/* A seeded loop cuts slices short, so its tasks need many more. */
#define SHORTEST_SEEDED_CATCH_UP WEFT_MS(10)

enum {
    MOST_EXCUSED = 16
};

/* A host's loop polls even with no operation under way, or its descriptor would stay readable. */
static void take_events(weft_loop *loop, int64_t timeout) {
    if (WEFT__HOSTED && loop->poller && (loop->poller->pending > 0 || loop->has_host))
        loop->poller->poll(loop->poller, timeout);
    else if (timeout > 0)
        weft__port_idle(&loop->bell, timeout);
    weft__answer_bell(loop);
}

static bool is_behind(weft_loop *loop) {
    weft__catch_up *self = &loop->catch_up;
    if (!loop->first_ready || self->last)
        return loop->first_ready != NULL;
    if (loop->clock)
        return false;
    int64_t now = weft__port_rough_now();
    long preemptions = weft__port_preemptions();
    if (!self->is_extended && self->end - now < now - self->start)
        self->end = now + (now - self->start);
    else if (preemptions != self->preemptions && self->excused++ < MOST_EXCUSED)
        self->end += now - self->looked;
    self->is_extended = true;
    self->looked = now;
    self->preemptions = preemptions;
    return now < self->end;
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
    int64_t least = loop->shuffles ? SHORTEST_SEEDED_CATCH_UP : loop->last_turn_length;
    lost = lost < least ? least : lost;
    /* The process may have been stopped since the last poll, or during it. */
    take_events(loop, 0);
    if (!loop->first_ready || is_only_overrunning(loop))
        return false;
    int64_t start = weft__port_rough_now();
    loop->catch_up =
        (weft__catch_up){.is_under_way = true,
                         .due = now,
                         .last = loop->last_ready,
                         .end = start + (lost < LONGEST_CATCH_UP ? lost : LONGEST_CATCH_UP),
                         .looked = start,
                         .start = start,
                         .preemptions = weft__port_preemptions()};
    return true;
}

static void expire_after_input(weft_loop *loop) {
    if (loop->catch_up.is_under_way) {
        if (is_behind(loop))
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
