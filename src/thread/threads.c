#include <weft/thread.h>

#include "core/wait.h"
#include "thread/cores.h"
#include "thread/inbox.h"
#include "thread/lineage.h"
#include "thread/start.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <weft/token.h>

typedef struct member {
    struct team *team;
    pthread_t thread;
} member;

typedef struct team {
    size_t count;
    weft_thread_function *function;
    void *argument;
    weft_threads_options options;
    sigset_t mask;
    unsigned lineage;
    member *members;
    size_t started;
    weft_token *token;
    /* It is held while the threads start, so that either all run the function or none does. */
    pthread_mutex_t gate;
    int start_error;
    _Atomic size_t running;
    _Atomic int result;
    weft__message all_ended;
    weft__waiter *waiter;
} team;

/* The first failure stands, unless it is a mere -ECANCELED. */
static void fail(team *self, int error) {
    int earlier = 0;
    while (!atomic_compare_exchange_strong(&self->result, &earlier, error)) {
        if (earlier != -ECANCELED)
            return;
    }
    weft_token_cancel(self->token);
}

/* In a child that a member has forked, nobody is left to take its result. */
static void check_process(const team *self) {
    if (self->lineage != weft__lineage())
        weft__port_fatal("weft_run_threads", "a thread's function returned in the child of a fork",
                         ": call _exit there");
}

WEFT_FRAME(void, run_member) {
    team *team;
    size_t index;
};

/* The others hear of a failure at once, not when this loop has drained. */
WEFT_BEGIN(run_member, f)
    int result = weft__inbox_open(weft__current.loop);
    if (result == 0)
        WEFT_AWAIT_TO(result, weft_with_token(f->team->token,
                                              f->team->function(f->index, f->team->argument)));
    check_process(f->team);
    if (result < 0)
        fail(f->team, result);
WEFT_END

static void run_loop(team *self, size_t index) {
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, &self->mask, &blocked);
    int error = weft_run_with(self->options.loop, WEFT_START(run_member, self, index));
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    if (error < 0)
        fail(self, error);
}

static void *run_thread(void *argument) {
    member *own = argument;
    team *self = own->team;
    pthread_mutex_lock(&self->gate);
    pthread_mutex_unlock(&self->gate);
    if (self->start_error == 0)
        run_loop(self, (size_t)(own - self->members));
    if (atomic_fetch_sub(&self->running, 1) == 1)
        weft__message_post(&self->all_ended);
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

static void cancel_team(weft__waiter *waiter) {
    weft_token_cancel(((team *)waiter->data)->token);
}

static int prepare(team *self) {
    int error = weft__loop_wait_error();
    if (error < 0)
        return error;
    if (self->count == 0)
        self->count = weft_core_count();
    if (self->count > WEFT__MOST_CORES)
        return -EINVAL;
    self->members = calloc(self->count, sizeof *self->members);
    self->token = weft_token_new();
    if (!self->members || !self->token)
        return -ENOMEM;
    self->lineage = weft__lineage();
    weft__thread_program_mask(&self->mask);
    self->waiter = &weft__running()->waiter;
    return weft__message_expect(&self->all_ended, weft__current.loop, team_ended);
}

static int start_and_wait(team *self) {
    static const weft__wait_kind waiting = {.name = "weft_run_threads", .cancel = cancel_team};
    int error = prepare(self);
    if (error < 0)
        return weft__finish(error);
    pthread_mutex_lock(&self->gate);
    self->start_error = start_members(self);
    atomic_store(&self->running, self->started);
    atomic_store(&self->result, self->start_error);
    pthread_mutex_unlock(&self->gate);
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
                                         .gate = PTHREAD_MUTEX_INITIALIZER});
}

WEFT_BEGIN(weft_run_threads, f)
    int error;
    WEFT_AWAIT_TO(error, start_and_wait(&f->team));
    /* The threads have nothing left to do but return. */
    for (size_t i = 0; i < f->team.started; i++)
        pthread_join(f->team.members[i].thread, NULL);
    pthread_mutex_destroy(&f->team.gate);
    weft_token_free(f->team.token);
    free(f->team.members);
    if (error == 0)
        error = atomic_load(&f->team.result);
    WEFT_RETURN(error == 0 && weft__cancelled() ? -ECANCELED : error);
WEFT_END
