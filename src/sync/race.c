#include <weft/race.h>

#include "core/frame.h"
#include "core/group.h"
#include "core/referee.h"
#include "core/task.h"

enum {
    /* How many tasks may run past the end of a turn before even a race on a handle gives way. */
    MOST_OVERTIME = 256
};

typedef struct race {
    weft__rivalry rivalry;
    weft_group group;
    /* The index of the call that has won, or the number of calls until one has. */
    size_t winner;
    long result;
    /* May be NULL. */
    long *results;
} race;

static void decide(race *self, size_t winner, long result) {
    self->rivalry.is_decided = true;
    self->winner = winner;
    self->result = result;
    weft__racer *owner = weft__racer_of(self->rivalry.owner.task);
    self->rivalry.outputs = self->rivalry.racers[winner].outputs;
    if (owner)
        owner->outputs = self->rivalry.outputs;
    if (owner && result == -EBADF)
        weft__racer_cut_off(owner);
    else if (owner)
        weft__racer_claim(owner);
    weft_group_cancel(&self->group);
    weft__press_racers(&self->rivalry);
    for (size_t i = 0; i < self->rivalry.count; i++) {
        weft__racer *racer = &self->rivalry.racers[i];
        /* A handle that a call has finished with may have gone to another task, to be closed. */
        if (i != winner && racer->calls == 0)
            weft__guard_remove(&racer->guard);
        racer->missed_close = false;
    }
}

static void end_call(race *self, size_t index, const weft__function *function, uint64_t packed) {
    long result = function->result_size == 0 && weft__cancelled()
                      ? -ECANCELED
                      : weft__nearest_long(weft__status(function, packed));
    if (self->results)
        self->results[index] = result;
    self->rivalry.racers[index].has_ended = true;
    /* Under a cancel from outside, a call that still succeeds must win over those that gave up. */
    if (!self->rivalry.is_decided && !(weft__cancelled() && result == -ECANCELED))
        decide(self, index, result);
    self->rivalry.racers[index].missed_close = result == -EBADF;
    if (weft__group_tasks(&self->group, "weft_race")->running == 1)
        weft__press(weft__current.loop, &self->rivalry.owner);
}

WEFT_FRAME(void, weft_race_call) {
    weft__frame *call;
    race *race;
    size_t index;
    const weft__function *function;
};

WEFT_BEGIN(weft_race_call, f)
    uint64_t result;
    f->function = f->call->site->function;
    WEFT_AWAIT_TO(result, weft__call(f->call));
    end_call(f->race, f->index, f->function, result);
WEFT_END

WEFT_FRAME(int, select_one) {
    weft_arm arm;
};

static int select_one(weft_arm arm) {
    return WEFT_START(select_one, arm);
}

WEFT__RETRY(select_one, weft_select(NULL, &f->arm, 1))

/* Starts the racers, and parks until all have ended. A cancel reaches them through their group. */
static int start(race *self, const weft__calls *calls) {
    static const weft__wait_kind racing = {.name = "weft_race"};
    weft_loop *loop = weft__current.loop;
    weft__racer *outer = weft__running_racer();
    self->rivalry = (weft__rivalry){.outer = outer ? outer->rivalry : NULL, .select = select_one};
    self->rivalry.owner.task = weft__running();
    if (outer)
        outer->inner = &self->rivalry;
    while (self->rivalry.count < sizeof calls->each / sizeof *calls->each &&
           calls->each[self->rivalry.count])
        self->rivalry.count++;
    self->winner = self->rivalry.count;
    self->result = -ECANCELED;
    self->rivalry.racers =
        weft__alloc(self->rivalry.count * sizeof *self->rivalry.racers, _Alignof(weft__racer));

    weft__referee_begin(loop);
    weft_group_begin(&self->group);
    weft__group *tasks = weft__group_tasks(&self->group, "weft_race");
    for (size_t i = 0; i < self->rivalry.count; i++) {
        weft__racer *racer = &self->rivalry.racers[i];
        *racer = (weft__racer){.rivalry = &self->rivalry, .pressing.task = &racer->task};
        weft__task_start_in(
            &racer->task, tasks,
            WEFT__CAPTURE_ANY("", WEFT_START(weft_race_call, calls->each[i], self, i)));
        racer->task.is_racer = true;
    }
    weft__press_racers(&self->rivalry);
    return weft__park(&tasks->joiners, &racing, NULL);
}

/* Races that never wait would keep the turn from ending. A race on a handle gives way as its calls
 * start instead, since a close after its winner has taken something would drop that. */
static bool has_to_give_way(const race *self) {
    bool is_free = !self->rivalry.names_handle && !self->rivalry.outer;
    return weft__current.overtime > (is_free ? 0 : MOST_OVERTIME);
}

static void finish(race *self) {
    weft__racer *racers = self->rivalry.racers;
    for (size_t i = 0; i < self->rivalry.count; i++) {
        weft__guard_remove(&racers[i].guard);
        if (racers[i].missed_close && self->result != -EBADF) {
            self->winner = self->result < 0 ? i : self->winner;
            self->result = -EBADF;
        }
    }
    for (size_t i = 0; i < self->rivalry.count; i++) {
        if (racers[i].was_served && self->result == -EBADF)
            self->winner = i;
        if (racers[i].was_served && self->rivalry.outer)
            weft__running_racer()->was_served = true;
    }
    if (self->rivalry.outer) {
        weft__running_racer()->inner = NULL;
        self->rivalry.outer->names_handle |= self->rivalry.names_handle;
    }
    weft__free(self->rivalry.racers, self->rivalry.count * sizeof *self->rivalry.racers);
    weft__referee_end(weft__current.loop);
}

WEFT_FRAME(long, weft_race) {
    /* First, for discard.c. */
    weft__calls calls;
    size_t *winner;
    race race;
};

long weft__race(size_t *winner, long *results, weft__calls calls) {
    return WEFT_START(weft_race, calls, winner, {.results = results});
}

WEFT_BEGIN(weft_race, f)
    WEFT_AWAIT(start(&f->race, &f->calls));
    if (has_to_give_way(&f->race))
        WEFT_AWAIT(weft__give_way(0));
    WEFT_AWAIT(weft_group_end(&f->race.group));
    finish(&f->race);
    if (f->winner)
        *f->winner = f->race.winner;
    WEFT_RETURN(f->race.result);
WEFT_END
