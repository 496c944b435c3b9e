/* Steps that start tasks: groups of each kind, and races. */
#include "random/steps.h"

typedef struct group {
    weft_group *handle;
    scope *tasks;
    bool fails_fast;
    size_t running;
    /* The first negative result since the last join, and what that join gave. */
    int first_error;
    int last_join;
} group;

static async int run_member(group *self, scope *task) {
    int result = await take_steps(task);
    if (result < 0 && self->first_error == 0) {
        self->first_error = result;
        if (self->fails_fast) {
            mark_cancelled(self->tasks);
            record(task->id, FAIL_FAST, outcome_of(result));
        }
    }
    close_scope(task);
    self->running--;
    return result;
}

static void spawn(group *self, size_t count) {
    for (; count > 0 && has_steps_left(); count--) {
        self->running++;
        weft_spawn(self->handle, run_member(self, open_task(self->tasks)));
    }
}

void cancel_group(scope *tasks) {
    weft_group_cancel(tasks->group->handle);
    mark_cancelled(tasks);
}

static bool is_empty(const waiting *wait, const void *object) {
    (void)wait;
    return ((const group *)object)->running == 0;
}

static async void join(scope *here, group *self) {
    /* A cancelled group does not forget its result. */
    int kept = may_be_cancelled(self->tasks) ? self->last_join : 0;
    self->tasks->joiner = here;
    self->tasks->join_began = weft_now();
    waiting *wait = begin_wait_for(here, JOIN, is_empty, self);
    int result = await weft_join(self->handle);
    require(result < 0 || !wait->began_cancelled, "weft_join ignored a cancel");
    end_wait(wait, result);
    require(self->running == 0, "weft_join returned while a task ran");
    self->tasks->joiner = NULL;

    bool cancelled = is_cancelled(here);
    if (cancelled)
        mark_perhaps_cancelled(self->tasks);
    require(result == self->first_error || (kept < 0 && result == kept) ||
                (self->first_error == 0 && cancelled && result == -ECANCELED),
            "weft_join gave %d instead of %d", result, self->first_error);
    self->first_error = 0;
    self->last_join = result;
}

static async void join_in_time(scope *here, group *self) {
    int64_t duration = some_duration();
    WEFT_DEADLINE(handle, duration);
    scope *block = open_scope(here);
    defer close_scope(block);
    set_deadline(block, duration);
    await join(block, self);
}

static async void use_group(scope *here, group *self) {
    self->tasks->group = self;
    scope *block = open_scope(here);
    defer close_scope(block);
    do {
        spawn(self, 1 + below(4));
        if (one_in(2))
            await take_steps(block);
        if (one_in(3))
            await join_in_time(block, self);
        else if (!one_in(3))
            await join(block, self);
    } while (one_in(4));
}

static waiting *begin_ending(scope *here, group *self, operation ending) {
    mark_cancelled(self->tasks);
    return begin_wait_for(here, ending, is_empty, self);
}

static void finish_ending(group *self, waiting *wait) {
    require(self->running == 0, "a task outlived its group");
    end_wait(wait, 0);
    close_scope(self->tasks);
}

async void in_group(scope *here) {
    group self = {.tasks = open_scope(here), .fails_fast = one_in(3)};
    waiting *wait = NULL;
    if (self.fails_fast) {
        WEFT_GROUP_FAILFAST(handle);
        self.handle = &handle;
        await use_group(here, &self);
        wait = begin_ending(here, &self, GROUP_END);
    } else {
        WEFT_GROUP(handle);
        self.handle = &handle;
        await use_group(here, &self);
        wait = begin_ending(here, &self, GROUP_END);
    }
    finish_ending(&self, wait);
}

async void with_owned_group(scope *here) {
    group self = {.handle = weft_group_new(), .tasks = open_owned(here)};
    require(self.handle, "out of memory");
    waiting *wait = NULL;
    {
        defer await weft_group_free(self.handle);
        await use_group(here, &self);
        wait = begin_ending(here, &self, GROUP_FREE);
    }
    finish_ending(&self, wait);
}

/* The group may be another task's, and may be in the middle of a join or of its end. */
async void spawn_somewhere(scope *here) {
    (void)here;
    scope *target = pick_scope();
    if (target && target->group)
        spawn(target->group, 1);
}

async void run_tasks(scope *here, size_t count) {
    group self = {.tasks = open_scope(here)};
    defer close_scope(self.tasks);
    WEFT_GROUP(handle);
    self.handle = &handle;
    spawn(&self, count);
    await join(here, &self);
}

enum {
    CONTESTANTS = 3
};

typedef struct race {
    scope *tasks;
    size_t ended;
    size_t winner;
    int result;
} race;

static async int contest(race *self, size_t index) {
    scope *task = open_task(self->tasks);
    defer close_scope(task);
    int result = await take_steps(task);
    if (self->winner == CONTESTANTS && result != -ECANCELED) {
        self->winner = index;
        self->result = result;
        mark_cancelled(self->tasks);
    }
    self->ended++;
    return result;
}

async void run_race(scope *here) {
    race self = {.tasks = open_scope(here), .winner = CONTESTANTS, .result = -ECANCELED};
    defer close_scope(self.tasks);
    size_t winner = 0;
    long result = await weft_race(&winner, contest(&self, 0), contest(&self, 1), contest(&self, 2));
    record(here->task->id, RACE, outcome_of((int)result));
    require(self.ended == CONTESTANTS, "a call outlived its race");
    require(winner == self.winner && result == self.result, "the wrong call won a race");
}
