#include <weft/coroutine.h>

#include "core/allocator.h"
#include "core/loop.h"
#include "sync/generator.h"
#include <weft/time.h>

struct weft_coroutine {
    union {
        weft__stepped_loop stepped;
        weft_loop loop;
    };
    weft_generator generator;
    /* During a step, the driver stands among the consumers as if it were a task. */
    weft__waiter driver;
    int step_result;
};

weft_coroutine *weft__coroutine_new(size_t item_size, weft__frame *call) {
    weft_coroutine *self = WEFT__NEW(weft_coroutine);
    weft__loop_open(&self->loop, NULL);
    self->loop.by_hand = true;
    self->loop.clock = NULL;
    self->stepped.yielded = (weft__list){0};
    self->generator = (weft_generator){.call = call, .item_size = item_size};
    return self;
}

static void driver_woken(weft__waiter *waiter, int result) {
    WEFT__CONTAINER(waiter, weft_coroutine, driver)->step_result = result;
}

static void check_not_running(const weft_coroutine *self, const char *caller) {
    if (self->loop.running)
        weft__fatal(caller, "was called from inside the same coroutine", "");
}

static int step(weft_coroutine *self, void *item, const char *caller) {
    static const weft__wait_kind driving = {.name = "weft_coroutine_next", .wake = driver_woken};
    check_not_running(self, caller);
    weft__generator_start(&self->generator, &self->loop);
    self->stepped.driver = weft__current.loop;
    /* The step replaces the thread's current loop, so the coroutine borrows that loop's clock. */
    self->loop.clock = weft__current.loop ? weft__current.loop->clock : NULL;
    /* A deadline that passed between the steps comes before the wakes of this one. */
    if (self->loop.timers.earliest)
        weft__timers_expire(&self->loop.timers, weft__loop_now(&self->loop));

    self->step_result = weft__generator_poll(&self->generator, NULL, item);
    if (self->step_result == -EAGAIN) {
        self->driver = (weft__waiter){.kind = &driving, .data = item};
        weft__list_append(&self->generator.consumers, &self->driver.node);
        weft__wake_all(&self->stepped.yielded, 0);
        weft__loop_run_ready(&self->loop, caller);
        if (self->driver.kind)
            weft__list_remove(&self->driver.node);
    }
    self->loop.clock = NULL;
    return self->step_result;
}

int weft__coroutine_next(weft_coroutine *self, void *item, size_t size) {
    return size == self->generator.item_size ? step(self, item, "weft_coroutine_next") : -EINVAL;
}

bool weft_coroutine_resume(weft_coroutine *self) {
    step(self, NULL, "weft_coroutine_resume");
    return !self->generator.has_ended;
}

bool weft_coroutine_done(const weft_coroutine *self) {
    return self->generator.has_ended;
}

long weft_coroutine_result(const weft_coroutine *self) {
    return self->generator.result;
}

void weft_coroutine_free(weft_coroutine *self) {
    if (!self)
        return;
    check_not_running(self, "weft_coroutine_free");
    weft_loop *loop = &self->loop;
    self->stepped.driver = weft__current.loop;
    loop->virtual_now = weft__loop_now(weft__current.loop);
    loop->clock = &loop->virtual_now;
    weft__generator_start(&self->generator, loop);
    weft__loop_cancel_owned(loop);
    /* Cleanup that yields gets its steps, and each counts as a millisecond of its grace. */
    while (loop->first_ready || !weft__list_empty(&self->stepped.yielded) ||
           (loop->timers.earliest && loop->timers.earliest->deadline != WEFT_FOREVER)) {
        if (!loop->first_ready && weft__list_empty(&self->stepped.yielded))
            loop->virtual_now = loop->timers.earliest->deadline;
        weft__wake_all(&self->stepped.yielded, 0);
        weft__loop_run_ready(loop, "weft_coroutine_free");
        loop->virtual_now = weft__time_after(loop->virtual_now, WEFT_MS(1));
    }
    weft__loop_close(loop, "weft_coroutine_free");
    WEFT__DELETE(weft_coroutine, self);
    weft__allocator_trim();
}
