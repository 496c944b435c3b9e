#include "core/referee.h"

enum {
    /* Rivals that keep serving each other must not starve a third. */
    MOST_DEFERRALS = 8,
    /* It bounds the stack. Races that nest deeper wait their turn. */
    DEEPEST_PRESS = 16,
};

static void unpress(weft__pressing *place) {
    if (place->node.next)
        weft__list_remove(&place->node);
    place->node.next = NULL;
}

void weft__press(weft_loop *loop, weft__pressing *place) {
    unpress(place);
    weft__list_append(&loop->pressing, &place->node);
}

static void press_racers(const weft__rivalry *rivalry, bool only_paced, int depth) {
    for (size_t i = rivalry->count; i-- > 0;) {
        weft__racer *racer = &rivalry->racers[i];
        if (!racer->has_ended && (racer->is_paced || !only_paced))
            weft__press(weft__current.loop, &racer->pressing);
        if (racer->inner && depth < DEEPEST_PRESS)
            press_racers(racer->inner, only_paced, depth + 1);
    }
}

void weft__press_racers(const weft__rivalry *rivalry) {
    press_racers(rivalry, false, 0);
}

/* Once the turn is over, they stay in the queue, or a task that races again and again would keep it
 * from ending. */
void weft__racer_has_run(weft__racer *racer) {
    if (racer->has_run)
        return;
    racer->has_run = true;
    weft__rivalry *outermost = weft__outermost_rivalry(racer->rivalry);
    if (--outermost->unstarted == 0 && weft__current.overtime == 0)
        press_racers(outermost, true, 0);
}

static bool is_ready(const weft__task *task) {
    return task->waiter.kind == NULL;
}

static weft__task *next(weft_loop *loop) {
    while (!weft__list_empty(&loop->pressing)) {
        weft__pressing *place = (weft__pressing *)loop->pressing.ends.previous;
        unpress(place);
        if (is_ready(place->task))
            return place->task;
    }
    return NULL;
}

/* The rival that has to run before `racer`, or NULL. */
static weft__racer *rival_ahead(const weft__racer *racer) {
    if (racer->deferrals == MOST_DEFERRALS)
        return NULL;
    for (const weft__rivalry *each = racer->rivalry; each && !each->is_decided;
         each = each->outer) {
        if (each->cut_off == racer)
            return NULL;
        if (each->cut_off && is_ready(&each->cut_off->task))
            return each->cut_off;
        /* A leader that never waits would give way again and again. */
        if (each->leader && each->leader != racer &&
            !(each->leader->gave_way && racer->deferrals > 0))
            return each->leader;
    }
    return NULL;
}

static bool admits(weft_loop *loop, weft__task *task) {
    weft__racer *racer = weft__racer_of(task);
    if (!racer)
        return true;
    weft__racer *rival = rival_ahead(racer);
    if (rival) {
        racer->deferrals++;
        weft__press(loop, &racer->pressing);
        weft__press(loop, &rival->pressing);
        return false;
    }
    racer->deferrals = 0;
    racer->gave_way = racer->is_paced = false;
    for (weft__rivalry *each = racer->rivalry; each; each = each->outer) {
        each->leader = each->leader == racer ? NULL : each->leader;
        each->cut_off = each->cut_off == racer ? NULL : each->cut_off;
    }
    if (racer->wait && racer->wait->undo && task->result == 0 && weft__has_lost(task)) {
        racer->wait->undo(task);
        task->result = -ECANCELED;
    }
    return true;
}

static void suspended(weft__task *task, bool gave_way) {
    weft__racer *racer = weft__racer_of(task);
    racer->wait = task->waiter.kind;
    racer->gave_way = gave_way && !racer->is_paced && weft__racer_claim(racer);
    weft__racer_has_run(racer);
}

void weft__referee_begin(weft_loop *loop) {
    static const weft__referee referee = {next, admits, suspended};
    loop->referee = &referee;
    loop->races++;
    /* Only a timed turn asks the referee. */
    weft__time_turn();
}

void weft__referee_end(weft_loop *loop) {
    if (--loop->races == 0)
        loop->referee = NULL;
}
