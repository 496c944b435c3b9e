/* Steps that make generators, and that emit to and take from the nearest one. */
#include "random/items.h"
#include "random/steps.h"

typedef struct generator {
    weft_generator *handle;
    scope *task;
    bool is_stopped;
    bool has_ended;
    int result;
} generator;

static bool can_emit(const waiting *wait, const void *object);

static bool has_ended(const waiting *wait, const void *object) {
    (void)wait;
    return ((const generator *)object)->has_ended;
}

static bool can_take(const waiting *wait, const void *object) {
    return has_ended(wait, object) || another_waits(wait, can_emit, object);
}

static bool can_emit(const waiting *wait, const void *object) {
    return ((const generator *)object)->is_stopped || another_waits(wait, can_take, object);
}

static bool can_withdraw(const waiting *wait, const void *item) {
    return must_be_cancelled(wait->scope) && !was_received(*(const size_t *)item);
}

async void emit_item(scope *here) {
    generator *self = here->emits_to;
    if (!self)
        return;
    size_t item = new_item(self);
    waiting *wait = begin_wait_for(here, EMIT, can_emit, self);
    add_reason(wait, can_withdraw, &item);
    int result = await weft_emit(&item);
    end_wait(wait, result);
    if (result == 0)
        mark_sent(item);
    else
        require(self->is_stopped || is_cancelled(here), "weft_emit failed without cause");
}

async void take_next_item(scope *here) {
    generator *self = here->takes_from;
    if (!self)
        return;
    size_t item = 0;
    waiting *wait = begin_wait_for(here, NEXT, can_take, self);
    int result = await weft_generator_next(self->handle, &item);
    if (result == 0) {
        mark_received(self, item, wait->ticket);
        weft_generator_release(self->handle);
    }
    end_wait(wait, result);
    require(result == 0 || item == 0, "a failed weft_generator_next took an item");
    if (result < 0 && result != -ECANCELED)
        require(self->has_ended && result == -EPIPE &&
                    weft_generator_result(self->handle) == self->result,
                "weft_generator_next gave the wrong end");
}

static async int generate(generator *self) {
    for (size_t left = below(4); left > 0; left--) {
        await emit_item(self->task);
        if (one_in(2))
            self->result = await take_steps(self->task);
    }
    self->has_ended = true;
    return self->result;
}

static async void consume(scope *here, generator *self) {
    scope *block = open_scope(here);
    defer close_scope(block);
    block->takes_from = self;
    for (size_t left = below(4); left > 0; left--) {
        await take_next_item(block);
        if (one_in(2))
            await take_steps(block);
    }
}

async void with_generator(scope *here) {
    generator self = {.task = open_owned(here)};
    defer close_scope(self.task);
    self.task->emits_to = &self;
    waiting *wait = NULL;
    {
        WEFT_GENERATOR(handle, size_t, generate(&self));
        self.handle = handle;
        await consume(here, &self);
        self.is_stopped = true;
        mark_cancelled(self.task);
        wait = begin_wait_for(here, GENERATOR_FREE, has_ended, &self);
    }
    end_wait(wait, 0);
    require(self.has_ended, "a generator was freed before its call had ended");
    settle_items(&self);
}
