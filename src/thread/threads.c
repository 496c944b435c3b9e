/*
 * A member whose loop has nothing left to wait for but the team's cancel is stuck. Once all are,
 * the caller's loop stops counting on them, and reports a deadlock unless it can still cancel them.
 */
#include <weft/thread.h>

#include "core/fork.h"
#include "core/loop.h"
#include "core/scope.h"
#include "core/simulation.h"
#include "core/wait.h"
#include "os/thread.h"
#include "thread/inbox.h"
#include "thread/token.h"
#include <stdlib.h>

typedef struct member {
    struct team *team;
    weft__thread_id thread;
} member;

typedef struct team {
    size_t count;
    weft_thread_function *function;
    void *argument;
    weft_threads_options options;
    weft__signal_mask mask;
    unsigned generation;
    member *members;
    size_t started;
    weft_token *token;
    /* Guards the fields below. It is also held while the threads start, so that either all run the
     * function or none does. */
    weft__os_lock lock;
    weft__condition was_cancelled;
    bool cancelled;
    int start_error;
    size_t running;
    size_t stuck;
    int result;
    /* `all_ended` is passive, so only expecting `all_stuck` keeps the caller's loop waiting. */
    weft__message all_ended;
    weft__message all_stuck;
    weft__waiter *waiter;
} team;

static void cancel_members(team *self) {
    weft_token_cancel(self->token);
    self->cancelled = true;
    weft__condition_broadcast(&self->was_cancelled);
}

/* The first failure stands, unless it is a mere -ECANCELED. */
static void fail(team *self, int error) {
    weft__os_lock_take(&self->lock);
    if (self->result == 0 || self->result == -ECANCELED)
        self->result = error;
    cancel_members(self);
    weft__os_lock_drop(&self->lock);
}

static void report_progress(team *self) {
    if (self->running == 0)
        weft__message_post(&self->all_ended);
    else if (self->stuck == self->running && !self->cancelled)
        weft__message_post(&self->all_stuck);
}

/* In a child that a member has forked, nobody is left to take its result. */
static void check_process(const team *self) {
    if (self->generation != weft__generation)
        weft__fatal("weft_run_threads", "a thread's function returned in the child of a fork",
                    ": call _exit there");
}

WEFT_FRAME(void, run_member) {
    team *team;
    size_t index;
    size_t *unfinished;
};

/* The other members hear of a failure at once, not when this loop has drained. */
WEFT_BEGIN(run_member, f)
    int result = weft__inbox_open(weft__current.loop);
    if (result == 0)
        WEFT_AWAIT_TO(result, weft_with_token(f->team->token,
                                              f->team->function(f->index, f->team->argument)));
    check_process(f->team);
    if (result < 0)
        fail(f->team, result);
    *f->unfinished = 0;
    weft__scope_cancel(&weft__current.loop->root.scope);
WEFT_END

static void wait_for_cancel(team *self) {
    if (self->generation != weft__generation)
        weft__fatal("weft_run_threads", "a thread is deadlocked in the child of a fork", "");
    weft__os_lock_take(&self->lock);
    self->stuck++;
    report_progress(self);
    while (!self->cancelled)
        weft__condition_wait(&self->was_cancelled, &self->lock);
    weft__os_lock_drop(&self->lock);
}

/* As `weft_run`, but it is a deadlock only once the team's cancel has not helped either. */
static void run_loop(team *self, size_t index) {
    static const char caller[] = "weft_run_threads";
    weft_loop loop;
    size_t unfinished = 1;
    weft__loop_open(&loop, self->options.loop);
    weft_loop_spawn(&loop, WEFT_START(run_member, self, index, &unfinished));
    if (weft__loop_run_while(&loop, &unfinished, caller) < 0) {
        wait_for_cancel(self);
        weft__loop_run_ready(&loop, caller);
        if (weft__loop_finish(&loop, &unfinished, caller) < 0)
            fail(self, -EDEADLK);
    }
    weft__loop_close(&loop, caller);
}

static void *run_thread(void *argument) {
    member *own = argument;
    team *self = own->team;
    weft__os_lock_take(&self->lock);
    weft__os_lock_drop(&self->lock);
    if (self->start_error == 0) {
        weft__signal_mask blocked;
        weft__thread_set_mask(&self->mask, &blocked);
        run_loop(self, (size_t)(own - self->members));
        weft__thread_set_mask(&blocked, NULL);
    }
    weft__os_lock_take(&self->lock);
    self->running--;
    report_progress(self);
    weft__os_lock_drop(&self->lock);
    return NULL;
}

static int start_members(team *self) {
    for (size_t i = 0; i < self->count; i++) {
        member *next = &self->members[i];
        next->team = self;
        int error = weft__thread_start(&next->thread, run_thread, next);
        if (error < 0)
            return error;
        self->started++;
        if (self->options.pin && (error = weft__pin_thread(next->thread, i)) < 0)
            return error;
    }
    return 0;
}

static void team_ended(weft__message *message) {
    weft__wake(WEFT__CONTAINER(message, team, all_ended)->waiter, 0);
}

static void team_stuck(weft__message *message) {
    (void)message;
}

static void cancel_team(weft__waiter *waiter) {
    team *self = waiter->data;
    if (self->generation != weft__generation)
        weft__fatal("weft_run_threads", "the threads were started before a fork", "");
    weft__os_lock_take(&self->lock);
    cancel_members(self);
    weft__os_lock_drop(&self->lock);
    /* The cancel sets the members going again, so a posted `all_stuck` is out of date. */
    weft__message_withdraw(&self->all_stuck);
    weft__message_expect(&self->all_stuck, weft__task_of(waiter)->scope->loop, team_stuck);
}

size_t weft_core_count(void) {
    return weft__simulated ? 1 : weft__os_core_count();
}

static int prepare(team *self) {
    int error = weft__simulated && !weft__cancelled() ? -ENOTSUP : weft__loop_wait_error();
    if (error < 0)
        return error;
    if (self->count == 0)
        self->count = weft_core_count();
    if (self->count > WEFT__MOST_CORES)
        return -EINVAL;
    self->members = calloc(self->count, sizeof *self->members);
    self->token = weft__token_new_passive();
    if (!self->members || !self->token)
        return -ENOMEM;
    self->generation = weft__generation;
    weft__thread_program_mask(&self->mask);
    self->waiter = &weft__running()->waiter;
    self->all_ended.is_passive = true;
    error = weft__message_expect(&self->all_ended, weft__current.loop, team_ended);
    return error < 0 ? error
                     : weft__message_expect(&self->all_stuck, weft__current.loop, team_stuck);
}

static int start_and_wait(team *self) {
    static const weft__wait_kind waiting = {.name = "weft_run_threads", .cancel = cancel_team};
    int error = prepare(self);
    if (error < 0)
        return weft__finish(error);
    weft__os_lock_take(&self->lock);
    self->start_error = start_members(self);
    self->running = self->started;
    self->result = self->start_error;
    weft__os_lock_drop(&self->lock);
    if (self->started > 0)
        return weft__park(NULL, &waiting, self);
    weft__message_withdraw(&self->all_ended);
    return weft__finish(self->start_error);
}

WEFT_FRAME(int, weft_run_threads) {
    team team;
};

int weft_run_threads(size_t count, weft_thread_function *function, void *argument,
                     const weft_threads_options *options) {
    return WEFT_START(weft_run_threads, {.count = count,
                                         .function = function,
                                         .argument = argument,
                                         .options = options ? *options : (weft_threads_options){0},
                                         .lock = WEFT__LOCK_INITIALIZER,
                                         .was_cancelled = WEFT__CONDITION_INITIALIZER});
}

WEFT_BEGIN(weft_run_threads, f)
    int error;
    WEFT_AWAIT_TO(error, start_and_wait(&f->team));
    /* The threads have nothing left to do but return. */
    for (size_t i = 0; i < f->team.started; i++)
        weft__thread_join(f->team.members[i].thread);
    weft__message_withdraw(&f->team.all_stuck);
    weft__condition_destroy(&f->team.was_cancelled);
    weft__os_lock_destroy(&f->team.lock);
    weft_token_free(f->team.token);
    free(f->team.members);
    if (error == 0)
        error = f->team.result;
    WEFT_RETURN(error == 0 && weft__cancelled() ? -ECANCELED : error);
WEFT_END
