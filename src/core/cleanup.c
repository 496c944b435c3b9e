#include "core/cleanup.h"

#include "core/pool.h"
#include "core/scope.h"

/* It comes from the pool, so that a function does not pay for it in every frame. */
typedef struct cleanup {
    weft__scope scope;
    weft__timer timer;
    weft__task *task;
} cleanup;

static void grace_over(weft__timer *timer) {
    cleanup *self = WEFT__CONTAINER(timer, cleanup, timer);
    self->task->grace_end = timer->deadline;
    weft__scope_cancel(&self->scope);
}

static bool hold_off(weft__scope *scope) {
    cleanup *self = WEFT__CONTAINER(scope, cleanup, scope);
    weft__task *task = self->task;
    int64_t now = weft__loop_now(scope->loop);
    if (task->grace_end == 0)
        task->grace_end = weft__time_after(now, scope->loop->cleanup_grace);
    if (task->grace_end <= now)
        return false;
    weft__timer_start(&scope->loop->timers, &self->timer, task->grace_end, grace_over);
    return true;
}

void weft__cleanup_begin(void) {
    cleanup *self = WEFT__NEW(cleanup);
    weft__scope_enter(&self->scope, "defer");
    self->scope.holds_off = hold_off;
    self->timer.order = 0;
    self->task = weft__current.task;
    if (self->scope.cancelled)
        self->scope.cancelled = !hold_off(&self->scope);
}

void weft__cleanup_end(void) {
    weft__task *task = weft__current.task;
    if (task->scope->holds_off != hold_off)
        weft__port_fatal("WEFT_CLEANUP", "began a scope or group and did not end it", "");
    cleanup *self = WEFT__CONTAINER(task->scope, cleanup, scope);
    if (weft__timer_running(&self->timer)) {
        /* A timeout inside the defer may have reset the task's grace. */
        task->grace_end = self->timer.deadline;
        weft__timer_stop(&self->scope.loop->timers, &self->timer);
    }
    weft__scope_leave(&self->scope, "defer");
    WEFT__DELETE(cleanup, self);
}

bool weft__cleanup_lift(void) {
    const weft__task *task = weft__current.task;
    if (!task || task->scope->holds_off != hold_off)
        return false;
    weft__cleanup_end();
    return true;
}

void weft__cleanup_leave(weft__scope *scope, const char *caller) {
    bool lifted = weft__cleanup_lift();
    weft__scope_leave(scope, caller);
    if (lifted)
        weft__cleanup_begin();
}
