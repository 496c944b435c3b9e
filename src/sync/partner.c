/* A generator with one emitter and one consumer: the emitter, or partner, runs on the consumer's
 * stack, and an emit is only a return. */
#include "sync/partner.h"

#include "core/frame.h"
#include "core/scheduler.h"

#ifndef WEFT_FREESTANDING

static inline bool may_hand_over(const weft_generator *self, const weft__task *emitter) {
    return self->partner == emitter && !emitter->scope->cancelled;
}

static inline void take_from_partner(weft_generator *self, void *item, size_t size) {
    const void *emitted = weft__this_thread.item;
    self->partner->waiter.kind = &weft__resting;
    self->is_lent = weft__may_point(emitted, size);
    if (item)
        weft__copy_item(item, emitted, size);
}

/* The partner's `frame` has done something other than a plain emit. */
static __attribute__((noinline)) int
follow_partner(weft_generator *self, void *item, weft__task *emitter, weft__frame *frame, int why) {
    weft__nesting outer = weft__nest(emitter, 1 + self->item_size);
    why = weft__follow_nested(emitter, frame, why);
    weft__unnest(outer);
    if (why == weft__emits && may_hand_over(self, emitter)) {
        take_from_partner(self, item, self->item_size);
        return weft__finish(0);
    }
    /* The emitter may be gone. A consumer that it started may have taken another partner. */
    if (self->partner == emitter)
        self->partner = NULL;
    weft__partner_part(self);
    if (self->borrower == weft__running())
        self->is_lent = false;
    if (why == weft__emits && (emitter->scope->cancelled || self->tasks.scope.cancelled)) {
        weft__end_wait(&emitter->waiter, -ECANCELED);
    } else if (why == weft__emits) {
        emitter->waiter.kind = &weft__offering;
        emitter->waiter.data = (void *)weft__this_thread.item;
        weft__list_append(&self->offering, &emitter->waiter.node);
        weft__generator_serve(self);
    }
    /* The answer comes first, since the generator may be freed while the caller gives way. */
    if (weft__has_to_follow(why)) {
        int result =
            weft__cancelled() ? -ECANCELED : weft__generator_poll(self, weft__running(), item);
        if (result != -EAGAIN)
            return weft__give_way(result);
    }
    return weft__generator_wait(self, item);
}

static __attribute__((noinline)) int follow_partner_directly(weft_generator *self, void *item,
                                                             weft__task *emitter,
                                                             weft__frame *frame, int why) {
    return weft__direct(follow_partner(self, item, emitter, frame, why));
}

/* `wanted` is the caller's own. */
static inline __attribute__((always_inline)) int
step_partner(weft_generator *self, void *item, size_t size, size_t wanted, bool is_direct) {
    weft__task *emitter = self->partner;
    emitter->waiter.kind = NULL;
    weft__nesting outer = weft__nest(emitter, 1 + size);
    outer.wanted = wanted;
    /* Only the slow path needs it again, so it should cost no saved register. */
    weft__frame *volatile frame = emitter->frame;
    int why = weft__resume(emitter->frame, 0);
    weft__unnest(outer);
    if (WEFT__RARELY(why != weft__emits) || WEFT__RARELY(weft__suspended()) ||
        WEFT__RARELY(!may_hand_over(self, emitter)))
        return (is_direct ? follow_partner_directly : follow_partner)(self, item, emitter, frame,
                                                                      why);
    take_from_partner(self, item, size);
    return is_direct ? weft__finish_directly() : weft__finish(0);
}

bool weft__partner_find(weft_generator *self) {
    weft__task *task = weft__running();
    weft_loop *loop = weft__current.loop;
    /* Hooks time each task by itself. A seeded loop tries both ways. */
    if (loop->observers || (loop->shuffles && weft__random(&loop->random_state, 2)))
        return false;
    if (self->partner && self->borrower == task)
        return true;
    weft__partner_part(self);
    weft__waiter *emitter = weft__first_waiter(&self->resting);
    if (!emitter || emitter->node.next != &self->resting.ends || self->has_ended ||
        !weft__list_empty(&self->offering) || !weft__list_empty(&self->consumers) ||
        (self->is_lent && self->borrower != task) || self->tasks.scope.loop != loop ||
        self->tasks.scope.cancelled || weft__task_of(emitter)->is_racer)
        return false;
    weft__list_remove(&emitter->node);
    self->partner = weft__task_of(emitter);
    weft__generator_set_borrower(self, task);
    return true;
}

int weft__partner_step(weft_generator *self, void *item) {
    return step_partner(self, item, self->item_size, weft__this_thread.wanted, false);
}

static __attribute__((noinline)) int next_slowly(weft_generator *self, void *item, size_t size) {
    return weft__direct(weft__generator_next(self, item, size));
}

/* A generator that consumes another takes the slow path, whose gate bounds the depth. */
static inline __attribute__((always_inline)) int next_directly(weft_generator *self, void *item,
                                                               size_t size) {
    const weft__task *task = weft__running();
    if (WEFT__RARELY(self->borrower != task) || WEFT__RARELY(!self->partner) ||
        WEFT__RARELY(self->item_size != size) || WEFT__RARELY(task->scope->cancelled) ||
        WEFT__RARELY(weft__this_thread.wanted))
        return next_slowly(self, item, size);
    if (!item)
        __builtin_unreachable();
    return step_partner(self, item, size, 0, true);
}

int weft__generator_next4(weft_generator *self, void *item) {
    return next_directly(self, item, 4);
}

int weft__generator_next8(weft_generator *self, void *item) {
    return next_directly(self, item, 8);
}

#endif
