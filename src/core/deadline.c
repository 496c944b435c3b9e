/* Scopes that a timer cancels. */
#include <weft/scope.h>

#include "core/frame.h"
#include "core/scope.h"
#include "core/wait.h"
#include <weft/time.h>

typedef struct deadline {
    weft__scope scope;
    weft__timer timer;
    bool expired;
} deadline;

static void expire(weft__timer *timer) {
    deadline *self = WEFT__CONTAINER(timer, deadline, timer);
    self->expired = true;
    weft__scope_cancel(&self->scope);
}

static void begin(deadline *self, int64_t duration) {
    weft__scope_enter(&self->scope, "weft_timeout");
    weft__timer_start(&self->scope.loop->timers, &self->timer,
                      weft__time_after(weft_now(), duration), expire);
}

static long end_timeout(deadline *self, long result, bool is_void) {
    if (is_void && self->scope.cancelled)
        result = -ECANCELED;
    weft__timer_stop(&self->scope.loop->timers, &self->timer);
    weft__scope_leave(&self->scope, "weft_timeout");
    return result == -ECANCELED && self->expired && !weft__cancelled() ? -ETIMEDOUT : result;
}

/* The two differ in the width of the result, which a parent reads straight from the frame. */
#define DEFINE_TIMEOUT(type)                                                                       \
    WEFT_FRAME(type, weft_timeout_##type) {                                                        \
        int64_t duration;                                                                          \
        weft__frame *call;                                                                         \
        deadline limit;                                                                            \
        bool is_void;                                                                              \
    };                                                                                             \
    type weft__timeout_##type(int64_t duration, weft__frame *call) {                               \
        return WEFT_START(weft_timeout_##type, duration, call);                                    \
    }                                                                                              \
    WEFT_BEGIN(weft_timeout_##type, f)                                                             \
        long result;                                                                               \
        f->is_void = f->call->site->function->result_size == 0;                                    \
        begin(&f->limit, f->duration);                                                             \
        WEFT_AWAIT_TO(result, weft__call(f->call));                                                \
        WEFT_RETURN((type)end_timeout(&f->limit, result, f->is_void));                             \
    WEFT_END

DEFINE_TIMEOUT(int)
DEFINE_TIMEOUT(long)
