#include "core/cleanup.h"

#include "core/allocator.h"
#include "core/scope.h"

/* The shield of a defer. It is allocated, so that a function does not pay for it in every frame. */
typedef struct cleanup {
    weft__scope scope;
    weft__timer timer;
    weft__task *task;
} cleanup;

_Static_assert(offsetof(cleanup, timer) == offsetof(weft__timed_scope, timer), "see `kind`");

static void grace_over(weft__timer *timer) {
    cleanup *self = WEFT__CONTAINER(timer, cleanup, timer);
    self->task->grace_used = self->scope.loop->options.cleanup_grace;
    weft__scope_cancel(&self->scope);
}

static bool hold_off(weft__scope *scope) {
    cleanup *self = WEFT__CONTAINER(scope, cleanup, scope);
    weft_loop *loop = scope->loop;
    if (self->task->grace_used >= loop->options.cleanup_grace)
        return false;
    int64_t left = loop->options.cleanup_grace - self->task->grace_used;
    weft__timer_start_last(&loop->timers, &self->timer,
                           weft__time_after(weft__loop_now(loop), left), grace_over);
    return true;
}

void weft__cleanup_begin(void) {
    cleanup *self = WEFT__NEW(cleanup);
    weft__scope_enter(&self->scope, "defer");
    self->scope.holds_off = hold_off;
    self->scope.kind = WEFT__CLEANUP_SCOPE;
    self->timer.order = 0;
    self->task = weft__running();
    if (self->scope.cancelled)
        self->scope.cancelled = !hold_off(&self->scope);
}

void weft__cleanup_end(void) {
    weft__task *task = weft__running();
    if (task->scope->kind != WEFT__CLEANUP_SCOPE)
        weft__fatal("WEFT_CLEANUP", "began a scope or group and did not end it", "");
    cleanup *self = WEFT__CONTAINER(task->scope, cleanup, scope);
    weft_loop *loop = self->scope.loop;
    /* `grace_used` cannot be trusted here: a timeout inside the defer may have reset it. */
    if (weft__timer_running(&self->timer)) {
        int64_t left = self->timer.deadline - weft__loop_now(loop);
        task->grace_used = loop->options.cleanup_grace - (left > 0 ? left : 0);
        weft__timer_stop(&loop->timers, &self->timer);
    } else if (self->scope.cancelled) {
        task->grace_used = loop->options.cleanup_grace;
    }
    weft__scope_leave(&self->scope, "defer");
    WEFT__DELETE(cleanup, self);
}

bool weft__cleanup_lift(void) {
    const weft__task *task = weft__running();
    if (!task || task->scope->kind != WEFT__CLEANUP_SCOPE)
        return false;
    weft__cleanup_end();
    return true;
}

void weft__cleanup_leave(weft__scope *scope, const char *caller) {
    bool lifted = (!weft__running() || weft__running()->scope != scope) && weft__cleanup_lift();
    weft__scope_leave(scope, caller);
    if (lifted)
        weft__cleanup_begin();
}
