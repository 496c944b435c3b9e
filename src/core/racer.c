#include "core/racer.h"

#include "core/scheduler.h"

bool weft__has_lost(weft__task *task) {
    const weft__racer *racer = weft__racer_of(task);
    if (!racer || !task->scope->cancelled)
        return false;
    const weft__rivalry *each = racer->rivalry;
    for (int depth = 0; each && !each->is_decided;)
        each = weft__race_around(each, &depth);
    return each != NULL;
}

/* Decided races are skipped: a loser that is still served is shielded, and has no rivals. */
bool weft__racer_claim(weft__racer *racer) {
    int depth = 0;
    for (const weft__rivalry *each = racer->rivalry; each && !each->is_decided;
         each = weft__race_around(each, &depth))
        if ((each->leader && each->leader != racer) || (each->cut_off && each->cut_off != racer))
            return false;
    depth = 0;
    for (weft__rivalry *each = racer->rivalry; each && !each->is_decided;
         each = weft__race_around(each, &depth))
        each->leader = racer;
    return true;
}

void weft__racer_cut_off(weft__racer *racer) {
    int depth = 0;
    for (weft__rivalry *each = racer->rivalry; each && !each->is_decided;
         each = weft__race_around(each, &depth))
        each->cut_off = racer;
}

static void handle_closing(weft__guard *guard) {
    weft__racer *racer = WEFT__CONTAINER(guard, weft__racer, guard);
    if (racer == weft__running_racer())
        return;
    racer->missed_close = true;
    if (racer->calls > 0)
        weft__racer_cut_off(racer);
}

/* A call inside another, as on the socket under a custom stream, leaves the guard where it is. */
void weft__racer_begins_call(weft__racer *racer, weft__list *guards) {
    racer->rivalry->names_handle = true;
    if (racer->calls == 0) {
        weft__guard_remove(&racer->guard);
        weft__guard_add(guards, &racer->guard, handle_closing);
        racer->guarded = guards;
        racer->missed_close = false;
    }
    racer->calls += racer->guarded == guards;
}

void weft__racer_ends_call(weft__racer *racer, const weft__list *guards) {
    if (racer->guarded != guards || racer->calls == 0)
        return;
    racer->calls--;
    racer->missed_close = false;
}

bool weft_race_may_clear(const void *output) {
    weft__racer *racer = weft__running_racer();
    if (!racer)
        return true;
    racer->outputs.first = racer->outputs.first ? racer->outputs.first : output;
    racer->outputs.last = output;
    int depth = 0;
    for (const weft__rivalry *each = racer->rivalry; each; each = weft__race_around(each, &depth))
        if (each->outputs.first == output || each->outputs.last == output)
            return false;
    return true;
}

/* Once the turn is over, new racers give way, or a task that races again and again would keep it
 * from ending. */
int weft__pace(void) {
    weft__racer *racer = weft__running_racer();
    bool is_first = racer && !racer->has_run && weft__current.overtime > 0 && !weft__cancelled() &&
                    !weft__has_spent_budget();
    if (is_first)
        racer->is_paced = true;
    int result = is_first ? weft__give_way(0) : weft__finish(0);
    if (weft__suspended())
        weft__current.loop->pacing = weft__running();
    return result;
}
