/* Steps on mutexes, a semaphore and a condition. */
#include "random/items.h"
#include "random/steps.h"

enum {
    MUTEXES = 2
};

typedef struct mutex {
    weft_mutex handle;
    const scope *holder;
    /* The highest ticket that has had it. A wait with a lower one was overtaken. */
    size_t served;
} mutex;

typedef struct semaphore {
    weft_semaphore handle;
    size_t total;
    size_t held;
    size_t served;
} semaphore;

/* Tokens that are handed over under a mutex. Each comes with a signal, so none may lie unused
 * while a task waits for one. */
typedef struct monitor {
    mutex guard;
    weft_condition condition;
    size_t tokens;
    /* Tickets: of the last signal of either kind, and of the last broadcast. */
    size_t signalled_at;
    size_t broadcast_at;
    /* A racer has waited. If it lost, its signal has gone to a later waiter. */
    bool was_raced;
} monitor;

static mutex mutexes[MUTEXES];
static semaphore permits;
static monitor shared;

void locks_begin(void) {
    for (size_t i = 0; i < MUTEXES; i++)
        mutexes[i] = (mutex){0};
    shared = (monitor){0};
    permits = (semaphore){.total = 1 + below(3)};
    weft_semaphore_release(&permits.handle, permits.total);
}

void check_permits(void) {
    size_t available = weft_semaphore_available(&permits.handle);
    require(available + permits.held == permits.total,
            "of %zu permits, %zu are held and %zu are available", permits.total, permits.held,
            available);
}

void locks_end(void) {
    require(permits.held == 0, "a permit was not released");
    check_permits();
}

static void serve(size_t *served, size_t ticket) {
    *served = ticket > *served ? ticket : *served;
}

static bool can_lock(const waiting *wait, const void *object) {
    const mutex *self = object;
    return !self->holder || self->served > wait->ticket;
}

static void become_holder(mutex *self, const scope *here) {
    require(!self->holder, "two tasks hold a mutex");
    self->holder = here->task;
}

static void account_lock(mutex *self, const scope *here, size_t ticket, int result) {
    if (result != -ECANCELED)
        require((result == -EDEADLK) == (self->holder == here->task), "a mutex mistook its holder");
    if (result == 0) {
        become_holder(self, here);
        serve(&self->served, ticket);
    } else if (self->holder != here->task) {
        require(weft_mutex_unlock(&self->handle) == -EPERM, "a failed lock took the mutex");
    }
}

static async int lock(scope *here, mutex *self) {
    waiting *wait = begin_wait_for(here, LOCK, can_lock, self);
    int result = await weft_mutex_lock(&self->handle);
    account_lock(self, here, wait->ticket, result);
    end_wait(wait, result);
    return result;
}

static int try_lock(const scope *here, mutex *self) {
    int result = weft_mutex_try_lock(&self->handle);
    record(here->task->id, TRY_LOCK, outcome_of(result));
    account_lock(self, here, next_ticket(), result);
    return result;
}

static void unlock(mutex *self) {
    self->holder = NULL;
    require(weft_mutex_unlock(&self->handle) == 0, "the holder of a mutex could not unlock it");
}

async void with_mutex(scope *here) {
    mutex *self = &mutexes[below(MUTEXES)];
    if ((one_in(4) ? try_lock(here, self) : await lock(here, self)) < 0)
        return;
    defer unlock(self);
    await take_steps(here);
}

static bool can_acquire(const waiting *wait, const void *object) {
    const semaphore *self = object;
    return self->held < self->total || self->served > wait->ticket;
}

static void account_acquire(size_t ticket, int result) {
    if (result < 0)
        return;
    require(++permits.held <= permits.total, "more permits are held than exist");
    serve(&permits.served, ticket);
}

static async int acquire(scope *here) {
    waiting *wait = begin_wait_for(here, ACQUIRE, can_acquire, &permits);
    int result = await weft_semaphore_acquire(&permits.handle);
    account_acquire(wait->ticket, result);
    end_wait(wait, result);
    return result;
}

static int try_acquire(const scope *here) {
    int result = weft_semaphore_try_acquire(&permits.handle);
    record(here->task->id, TRY_ACQUIRE, outcome_of(result));
    account_acquire(next_ticket(), result);
    return result;
}

static void release(size_t count) {
    permits.held -= count;
    require(weft_semaphore_release(&permits.handle, count) == 0, "a release failed");
}

async void with_permits(scope *here) {
    size_t count = 0;
    defer release(count);
    do {
        if ((one_in(4) ? try_acquire(here) : await acquire(here)) < 0)
            return;
        count++;
    } while (one_in(4));
    await take_steps(here);
}

/* Nothing cancels the relock of a condition wait, so the guard's holder only ever pauses: any
 * other wait could deadlock. */
async void give_token(scope *here) {
    if (await lock(here, &shared.guard) < 0)
        return;
    defer unlock(&shared.guard);
    shared.tokens++;
    shared.signalled_at = next_ticket();
    if (one_in(4)) {
        shared.broadcast_at = shared.signalled_at;
        weft_condition_broadcast(&shared.condition);
    } else {
        weft_condition_signal(&shared.condition);
    }
    if (one_in(2))
        await pause_briefly(here);
}

static bool can_go_on(const waiting *wait, const void *object) {
    const monitor *self = object;
    return !self->guard.holder && (self->tokens > 0 || self->broadcast_at > wait->ticket ||
                                   must_be_cancelled(wait->scope));
}

async void take_token(scope *here) {
    if (await lock(here, &shared.guard) < 0)
        return;
    defer unlock(&shared.guard);
    if (one_in(4))
        await pause_briefly(here);
    while (shared.tokens == 0) {
        waiting *wait = begin_wait_for(here, CONDITION_WAIT, can_go_on, &shared);
        shared.guard.holder = NULL;
        shared.was_raced |= is_racing();
        int result = await weft_condition_wait(&shared.condition, &shared.guard.handle);
        become_holder(&shared.guard, here);
        require(result < 0 || shared.signalled_at > wait->ticket || shared.was_raced,
                "a wait ended with no signal");
        end_wait(wait, result);
        if (result < 0)
            return;
    }
    shared.tokens--;
}
