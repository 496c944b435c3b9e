#include "random/waits.h"

#include "core/wait.h"
#include <stdlib.h>
#include <string.h>

static waiting *waits;

/* Whether it gives -ECANCELED if and only if its caller is cancelled before it is decided. */
static bool is_primitive(operation awaited) {
    return awaited != JOIN && awaited != GROUP_END && awaited != GROUP_FREE &&
           awaited != GENERATOR_FREE;
}

waiting *begin_wait(scope *here, operation awaited) {
    waiting *wait = malloc(sizeof *wait);
    require(wait, "out of memory");
    *wait = (waiting){.operation = awaited,
                      .scope = here,
                      .runner = weft__running(),
                      .ticket = next_ticket(),
                      .began_cancelled = is_cancelled(here),
                      .until = WEFT_FOREVER,
                      .next = waits};
    waits = wait;
    return wait;
}

void add_reason(waiting *wait, reason *holds, const void *object) {
    wait->reasons[wait->reason_count].holds = holds;
    wait->reasons[wait->reason_count++].object = object;
}

waiting *begin_wait_for(scope *here, operation awaited, reason *holds, const void *object) {
    waiting *wait = begin_wait(here, awaited);
    add_reason(wait, holds, object);
    return wait;
}

void end_wait(waiting *wait, int result) {
    const char *name = name_of(wait->operation);
    bool cancelled = is_cancelled(wait->scope);
    record(wait->scope->task->id, wait->operation,
           result == 0 && cancelled ? DONE_THOUGH_CANCELLED : outcome_of(result));
    if (is_primitive(wait->operation)) {
        require(!wait->began_cancelled || result == -ECANCELED, "%s ignored a cancel", name);
        /* Freeing a generator ends its shielded emits too. */
        require(cancelled || result != -ECANCELED || wait->operation == EMIT,
                "%s was cancelled, but its caller is not", name);
    }
    waiting **link = &waits;
    while (*link != wait)
        link = &(*link)->next;
    *link = wait->next;
    free(wait);
}

bool another_waits(const waiting *except, reason *holds, const void *object) {
    for (const waiting *wait = waits; wait; wait = wait->next) {
        for (size_t i = 0; wait != except && i < wait->reason_count; i++) {
            if (wait->reasons[i].holds == holds && wait->reasons[i].object == object)
                return true;
        }
    }
    return false;
}

static bool could_end(const waiting *wait) {
    for (size_t i = 0; i < wait->reason_count; i++) {
        if (wait->reasons[i].holds(wait, wait->reasons[i].object))
            return true;
    }
    /* A cancelled condition wait may still be queuing for its mutex, and an emit rests once its
     * item has gone. Their reasons know. */
    bool heeds_cancel = is_primitive(wait->operation) && wait->operation != CONDITION_WAIT &&
                        wait->operation != EMIT;
    return wait->until < weft_now() || (heeds_cancel && must_be_cancelled(wait->scope));
}

bool is_on_time(int64_t due) {
    return weft__running()->is_racer ? weft_now() >= due : weft_now() == due;
}

bool is_a_racer_held(void) {
    for (const waiting *wait = waits; wait; wait = wait->next) {
        const weft__wait_kind *kind = wait->runner->waiter.kind;
        if (kind && strcmp(kind->name, "weft_race") == 0)
            return true;
    }
    return false;
}

void check_no_wait_could_end(void) {
    for (const waiting *wait = waits; wait; wait = wait->next) {
        require(!could_end(wait), "lost wake-up: %s still waits in task %zu",
                name_of(wait->operation), wait->scope->task->id);
    }
}
