/* The scopes that users declare, and `weft_timeout`. */
#include <weft/scope.h>

#include "core/cleanup.h"
#include "core/frame.h"
#include "core/scope.h"
#include "core/wait.h"

typedef struct timed_scope {
    weft__scope scope;
    weft__timer timer;
    int64_t grace;
    /* The scope's address if it was cancelled before it began. A flag could be stray garbage. */
    const void *cancelled_early;
    bool expired;
} timed_scope;

_Static_assert(sizeof(timed_scope) <= sizeof(weft_scope),
               "the public type must hold the private one");
_Static_assert(offsetof(timed_scope, timer) == offsetof(weft__timed_scope, timer), "see `kind`");

static void expire(weft__timer *timer) {
    timed_scope *self = WEFT__CONTAINER(timer, timed_scope, timer);
    self->expired = !self->scope.cancelled;
    weft__scope_cancel(&self->scope);
}

static inline void start_timer(timed_scope *self, int64_t duration) {
    weft_loop *loop = self->scope.loop;
    weft__timer_start_last(&loop->timers, &self->timer, weft__deadline_after(loop, duration),
                           expire);
}

static void begin(timed_scope *self, const char *caller) {
    weft__scope_enter(&self->scope, caller);
    self->scope.kind = WEFT__DECLARED_SCOPE;
    self->timer.order = 0;
    self->expired = false;
}

static void end(timed_scope *self, const char *caller) {
    weft__timer_stop(&self->scope.loop->timers, &self->timer);
    weft__cleanup_leave(&self->scope, caller);
}

static bool hold_off(weft__scope *scope) {
    timed_scope *self = WEFT__CONTAINER(scope, timed_scope, scope);
    self->expired = self->grace <= 0;
    if (!self->expired && self->grace != INT64_MAX)
        start_timer(self, self->grace);
    return !self->expired;
}

/* Returns whether the scope was cancelled before it began. */
static bool begin_declared(timed_scope *self, const char *caller) {
    bool was_cancelled = self->cancelled_early == self;
    self->cancelled_early = NULL;
    begin(self, caller);
    return was_cancelled;
}

void weft_scope_begin(weft_scope *handle) {
    if (begin_declared((timed_scope *)handle, "weft_scope_begin"))
        weft_scope_cancel(handle);
}

void weft_deadline_begin(weft_scope *handle, int64_t duration) {
    if (begin_declared((timed_scope *)handle, "weft_deadline_begin"))
        weft_scope_cancel(handle);
    weft_deadline_reset(handle, duration);
}

void weft_deadline_begin_at(weft_scope *handle, int64_t time) {
    if (begin_declared((timed_scope *)handle, "weft_deadline_begin_at"))
        weft_scope_cancel(handle);
    weft_deadline_reset_at(handle, time);
}

void weft_shield_begin(weft_scope *handle, int64_t grace) {
    timed_scope *self = (timed_scope *)handle;
    bool was_cancelled = begin_declared(self, "weft_shield_begin");
    self->grace = grace;
    self->scope.holds_off = hold_off;
    if (self->scope.cancelled)
        self->scope.cancelled = !hold_off(&self->scope);
    if (was_cancelled)
        weft_scope_cancel(handle);
}

void weft_scope_end(weft_scope *handle) {
    timed_scope *self = (timed_scope *)handle;
    if (self->scope.parent)
        end(self, "weft_scope_end");
}

void weft_scope_cancel(weft_scope *handle) {
    timed_scope *self = (timed_scope *)handle;
    if (self->scope.parent)
        weft__scope_cancel(&self->scope);
    else if (!self->scope.loop)
        self->cancelled_early = self;
}

/* Stops the timer, unless it is too late to move the deadline. Returns whether it has. */
static inline __attribute__((always_inline)) bool clear_deadline(timed_scope *self) {
    if (self->scope.holds_off)
        weft__fatal("weft_deadline_reset", "a shield has no deadline: put one inside it", "");
    if (!self->scope.parent || self->scope.cancelled)
        return false;
    weft__timer_stop(&self->scope.loop->timers, &self->timer);
    return true;
}

void weft_deadline_reset(weft_scope *handle, int64_t duration) {
    timed_scope *self = (timed_scope *)handle;
    if (clear_deadline(self))
        start_timer(self, duration);
}

void weft_deadline_reset_at(weft_scope *handle, int64_t time) {
    timed_scope *self = (timed_scope *)handle;
    weft_loop *loop = self->scope.loop;
    if (clear_deadline(self))
        weft__timer_start_last(&loop->timers, &self->timer, weft__deadline_at(loop, time), expire);
}

bool weft_scope_expired(const weft_scope *handle) {
    return ((const timed_scope *)handle)->expired;
}

bool weft_scope_cancelled(const weft_scope *handle) {
    return ((const timed_scope *)handle)->scope.cancelled;
}

bool weft_cancelled(void) {
    return weft__running() && weft__cancelled();
}

WEFT_FRAME(int64_t, weft_timeout) {
    weft__frame *call;
    int64_t duration;
    const weft__function *function;
    /* Not a member, which the start would have to clear. */
    timed_scope *limit;
};

int64_t weft__timeout(int64_t duration, weft__frame *call) {
    return WEFT_START(weft_timeout, call, duration, call->site->function);
}

WEFT_BEGIN(weft_timeout, f)
    uint64_t result;
    f->limit = WEFT__NEW(timed_scope);
    begin(f->limit, "weft_timeout");
    start_timer(f->limit, f->duration);
    WEFT_AWAIT_TO(result, weft__call(f->call));
    end(f->limit, "weft_timeout");
    int error = f->limit->expired && !weft__cancelled() ? -ETIMEDOUT : -ECANCELED;
    bool was_cancelled = f->limit->scope.cancelled;
    WEFT__DELETE(timed_scope, f->limit);
    WEFT_RETURN(weft__pass_result(f->function, result, was_cancelled, error));
WEFT_END
