#include "sync/generator.h"

#include "core/binding.h"
#include "core/frame.h"
#include "core/group.h"
#include "core/scope.h"
#include "core/task.h"
#include "sync/keys.h"
#include "sync/partner.h"
#include "sync/select.h"

const weft__wait_kind weft__offering = {.name = "weft_emit", .cancel = weft__wake_cancelled};
/* The item may point into the emitter's frame, so the emitter's own deadline must not move it on.
 */
const weft__wait_kind weft__resting = {.name = "weft_emit"};

/* Ends every emit, shielded ones too. An emit whose item was taken succeeds. */
static void stop(weft__group *tasks) {
    weft_generator *self = WEFT__CONTAINER(tasks, weft_generator, tasks);
    weft__partner_part(self);
    weft__wake_all(&self->offering, -ECANCELED);
    weft__wake_all(&self->resting, 0);
}

/* The generator that the running task belongs to, or NULL. */
static weft_generator *own_generator(void) {
    weft__group *outermost = weft__outermost(weft__running()->scope);
    return outermost->stop ? WEFT__CONTAINER(outermost, weft_generator, tasks) : NULL;
}

weft_generator *weft__generator_new(size_t item_size, weft__frame *call) {
    weft_generator *self = WEFT__NEW(weft_generator);
    *self = (weft_generator){.call = call, .item_size = item_size};
    return self;
}

long weft_generator_result(const weft_generator *self) {
    return self->result;
}

WEFT_FRAME(void, weft_generator) {
    weft__frame *call;
    weft_generator *self;
    const weft__function *function;
};

WEFT_BEGIN(weft_generator, f)
    uint64_t result;
    f->function = f->call->site->function;
    WEFT_AWAIT_TO(result, weft__call(f->call));
    f->self->result = weft__nearest_long(weft__status(f->function, result));
    f->self->has_ended = true;
    weft__wake_all(&f->self->consumers, -EPIPE);
WEFT_END

void weft__generator_start(weft_generator *self, weft_loop *loop) {
    if (!self->call)
        return;
    weft__group_attach(&self->tasks, &loop->owned);
    self->tasks.stop = stop;
    weft__task_start(&self->tasks,
                     WEFT__CAPTURE_ANY("", WEFT_START(weft_generator, self->call, self)));
    self->call = NULL;
}

static void borrower_ended(weft__waiter *loan, int result);

static void end_loans(weft_loop *loop, const weft__task *task) {
    weft__key_wake(&loop->loans, (uintptr_t)task);
}

static void forget_borrower(weft_generator *self) {
    if (self->borrower)
        weft__key_remove(&self->borrower->scope->loop->loans, &self->loan);
    self->borrower = NULL;
}

/* Whether the running task is `task`, or a call of a race that it awaits. */
static bool runs_for(const weft__task *task) {
    weft__task *own = weft__running();
    while (own != task && own->is_racer)
        own = weft__racer_of(own)->rivalry->owner.task;
    return own == task;
}

void weft__generator_set_borrower(weft_generator *self, weft__task *task) {
    static const weft__wait_kind lending = {.name = "weft_emit", .wake = borrower_ended};
    if (self->borrower == task)
        return;
    forget_borrower(self);
    self->borrower = task;
    self->loan = (weft__waiter){.kind = &lending, .key = (uintptr_t)task};
    task->is_followed = true;
    task->scope->loop->task_ends = end_loans;
    weft__key_add(&task->scope->loop->loans, &self->loan);
}

static void lend(weft_generator *self, weft__task *task) {
    self->is_lent = true;
    weft__generator_set_borrower(self, task);
}

/* `task` is NULL for the driver of a coroutine. */
static void hand_over(weft_generator *self, weft__task *task, void *to, const void *item) {
    if (to)
        weft__copy_item(to, item, self->item_size);
    if (task && weft__may_point(item, self->item_size))
        lend(self, task);
}

static void take_offer(weft_generator *self, weft__task *task, void *item) {
    weft__waiter *emitter = weft__first_waiter(&self->offering);
    hand_over(self, task, item, emitter->data);
    weft__list_remove(&emitter->node);
    weft__list_append(&self->resting, &emitter->node);
    emitter->kind = &weft__resting;
}

void weft__generator_serve(weft_generator *self) {
    weft__partner_part(self);
    while (!self->is_lent && !weft__list_empty(&self->consumers)) {
        if (weft__list_empty(&self->offering)) {
            weft__wake_all(&self->resting, 0);
            return;
        }
        weft__waiter *consumer = weft__next_to_serve(&self->consumers);
        if (consumer) {
            take_offer(self, weft__task_behind(consumer), consumer->data);
            weft__wake(consumer, 0);
        }
    }
}

/* When a racer ends, its loan passes to the task that awaits the race. */
static void borrower_ended(weft__waiter *loan, int result) {
    (void)result;
    weft_generator *self = WEFT__CONTAINER(loan, weft_generator, loan);
    const weft__racer *racer = weft__racer_of(self->borrower);
    weft__partner_part(self);
    self->borrower = NULL;
    if (racer && self->is_lent)
        lend(self, racer->rivalry->owner.task);
    else
        weft_generator_release(self);
}

void weft_generator_release(weft_generator *self) {
    if (self->borrower && weft__running() && !runs_for(self->borrower))
        return;
    self->is_lent = false;
    weft__generator_serve(self);
}

int weft__generator_poll(weft_generator *self, weft__task *task, void *item) {
    if (self->has_ended)
        return -EPIPE;
    weft__generator_serve(self);
    if (self->is_lent || !weft__list_empty(&self->consumers))
        return -EAGAIN;
    if (weft__list_empty(&self->offering)) {
        weft__wake_all(&self->resting, 0);
        return -EAGAIN;
    }
    take_offer(self, task, item);
    return 0;
}

WEFT_FRAME(int, weft_emit) {
    const void *item;
    size_t size;
};

WEFT__HOT_RETRY(weft_emit, weft__emit(f->item, f->size), (const void *item, size_t size),
                (item, size))

int weft__emit(const void *item, size_t size) {
    if (weft__must_stop())
        return weft_emit_stopped(item, size);
#ifndef WEFT_FREESTANDING
    if (weft__this_thread.wanted == 1 + size) {
        weft__this_thread.item = item;
        weft__suspend_for(weft__emits);
        return 0;
    }
#endif
    weft_generator *self = own_generator();
    if (!self || size != self->item_size)
        return weft__finish(self ? -EINVAL : -EPERM);
    /* An emit may be shielded, but once the generator is cancelled no consumer will come. */
    if (weft__cancelled() || self->tasks.scope.cancelled)
        return weft__finish(-ECANCELED);

    weft__partner_part(self);
    weft__waiter *consumer = self->is_lent ? NULL : weft__next_to_serve(&self->consumers);
    if (!consumer)
        return weft__park(&self->offering, &weft__offering, (void *)item);
    hand_over(self, weft__task_behind(consumer), consumer->data, item);
    weft__wake(consumer, 0);
    if (self->is_lent || weft__list_empty(&self->consumers))
        return weft__park(&self->resting, &weft__resting, NULL);
    return weft__finish(0);
}

/* Whether `task` is waiting in `weft_join` for the running task. */
static bool is_joined_by(const weft__task *task) {
    return task->waiter.kind == &weft__joining && weft__scope_holds_caller(task->waiter.data);
}

/* Asking for an item ends the caller's loan, or that of a task which is joining the caller. */
static int ask(weft_generator *self, void *item) {
    if (self->is_lent && (runs_for(self->borrower) || is_joined_by(self->borrower)))
        self->is_lent = false;
    weft__generator_start(self, weft__current.loop);
    return weft__generator_poll(self, weft__running(), item);
}

static bool may_be_ready(const weft__arm *arm) {
    (void)arm;
    return true;
}

static int ask_for_arm(const weft__arm *arm) {
    return ask(arm->object, arm->waiter.data);
}

static weft__list *consumers_of(const weft__arm *arm) {
    return &((weft_generator *)arm->object)->consumers;
}

static __attribute__((noinline)) int next_as_racer(weft_generator *self, void *item) {
    static const weft__arm_kind kind = {
        .is_ready = may_be_ready, .perform = ask_for_arm, .queue = consumers_of};
    return weft__select_as_racer(weft__arm_new(&kind, self, item, 0));
}

WEFT_FRAME(int, weft_generator_next) {
    weft_generator *self;
    void *item;
    size_t size;
};

WEFT__HOT_RETRY(weft_generator_next, weft__generator_next(f->self, f->item, f->size),
                (weft_generator * self, void *item, size_t size), (self, item, size))

int weft__generator_wait(weft_generator *self, void *item) {
    static const weft__wait_kind consuming = {.name = "weft_generator_next",
                                              .cancel = weft__wake_cancelled};
    if (weft__cancelled())
        return weft__finish(-ECANCELED);
    return weft__finish_or_park(ask(self, item), &self->consumers, &consuming, item);
}

int weft__generator_next(weft_generator *self, void *item, size_t size) {
    if (weft__must_stop())
        return weft_generator_next_stopped(self, item, size);
    if (weft__cancelled())
        return weft__finish(-ECANCELED);
    if (size != self->item_size || own_generator() == self)
        return weft__finish(size != self->item_size ? -EINVAL : -EDEADLK);
    if (WEFT__RARELY(weft__running()->is_racer))
        return next_as_racer(self, item);
#ifndef WEFT_FREESTANDING
    if (weft__partner_find(self))
        return weft__partner_step(self, item);
#endif
    return weft__generator_wait(self, item);
}

WEFT_FRAME(void, weft_generator_free) {
    weft_generator *self;
};

void weft_generator_free(weft_generator *self) {
    WEFT_START(weft_generator_free, self);
}

WEFT_BEGIN(weft_generator_free, f)
    if (!f->self)
        WEFT_RETURN();
    weft__generator_start(f->self, weft__current.loop);
    /* The generator's loop may have been freed first. */
    if (f->self->tasks.scope.parent) {
        stop(&f->self->tasks);
        WEFT_AWAIT(weft__group_drain(&f->self->tasks, "weft_generator_free"));
    }
    forget_borrower(f->self);
    WEFT__DELETE(weft_generator, f->self);
WEFT_END
