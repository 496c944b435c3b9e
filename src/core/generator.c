#include "core/generator.h"

#include "core/frame.h"
#include "core/group.h"
#include "core/scope.h"
#include "core/task.h"

static const weft__wait_kind offering = {.name = "weft_emit", .cancel = weft__wake_cancelled};
/* The item may point into the emitter's frame, so the emitter's own deadline must not move it on.
 */
static const weft__wait_kind resting = {.name = "weft_emit"};

/* Ends every emit, shielded ones too. One whose item has gone has succeeded. */
static void stop(weft__group *tasks) {
    weft_generator *self = WEFT__CONTAINER(tasks, weft_generator, tasks);
    weft__wake_all(&self->offering, -ECANCELED);
    weft__wake_all(&self->resting, 0);
}

/* The generator that the running task belongs to, or NULL. */
static weft_generator *own_generator(void) {
    weft__group *outermost = weft__running()->scope->outermost;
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
};

WEFT_BEGIN(weft_generator, f)
    WEFT_AWAIT(weft__call(f->call));
    f->self->result = weft__call_result();
    f->self->has_ended = true;
    weft__wake_all(&f->self->consumers, -EPIPE);
WEFT_END

void weft__generator_start(weft_generator *self, weft_loop *loop) {
    if (!self->call)
        return;
    weft__group_attach(&self->tasks, &loop->owned);
    self->tasks.stop = stop;
    weft__task_start(&self->tasks,
                     WEFT__CAPTURE_ANY(WEFT_START(weft_generator, self->call, self), ""));
    self->call = NULL;
}

static void hand_over(const weft_generator *self, void *to, const void *item) {
    if (to)
        weft__copy_item(to, item, self->item_size);
}

int weft__generator_poll(weft_generator *self, void *item) {
    weft__waiter *emitter = weft__first_waiter(&self->offering);
    if (!emitter && !self->has_ended) {
        weft__wake_all(&self->resting, 0);
        return -EAGAIN;
    }
    if (!emitter)
        return -EPIPE;
    hand_over(self, item, emitter->data);
    weft__list_remove(&emitter->node);
    weft__list_append(&self->resting, &emitter->node);
    emitter->kind = &resting;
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
    weft_generator *self = own_generator();
    if (!self || size != self->item_size)
        return weft__finish(self ? -EINVAL : -EPERM);
    /* An emit may be shielded, but once the generator is cancelled no consumer will come. */
    if (weft__cancelled() || self->tasks.scope.cancelled)
        return weft__finish(-ECANCELED);

    weft__waiter *consumer = weft__first_waiter(&self->consumers);
    if (!consumer)
        return weft__park(&self->offering, &offering, (void *)item);
    hand_over(self, consumer->data, item);
    weft__wake(consumer, 0);
    return weft__list_empty(&self->consumers) ? weft__park(&self->resting, &resting, NULL)
                                              : weft__finish(0);
}

WEFT_FRAME(int, weft_generator_next) {
    weft_generator *self;
    void *item;
    size_t size;
};

WEFT__HOT_RETRY(weft_generator_next, weft__generator_next(f->self, f->item, f->size),
                (weft_generator * self, void *item, size_t size), (self, item, size))

int weft__generator_next(weft_generator *self, void *item, size_t size) {
    static const weft__wait_kind consuming = {.name = "weft_generator_next",
                                              .cancel = weft__wake_cancelled};
    if (weft__must_stop())
        return weft_generator_next_stopped(self, item, size);
    if (weft__cancelled())
        return weft__finish(-ECANCELED);
    if (size != self->item_size || own_generator() == self)
        return weft__finish(size != self->item_size ? -EINVAL : -EDEADLK);
    weft__generator_start(self, weft__current.loop);
    int result = weft__generator_poll(self, item);
    return weft__finish_or_park(result, &self->consumers, &consuming, item);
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
    /* Its loop may have been freed first. */
    if (f->self->tasks.scope.parent) {
        stop(&f->self->tasks);
        WEFT_AWAIT(weft__group_drain(&f->self->tasks, "weft_generator_free"));
    }
    WEFT__DELETE(weft_generator, f->self);
WEFT_END
